package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"path"
	"strconv"
	"strings"

	"ledger-mcp/kernel/paths"
)

// A Found is what a commit has at some names.
type Found struct {
	Commit string // its whole id
	// Entries has those of the names, and of the folders above them, that exist.
	Entries map[string]Entry
}

// An Entry is a file, link, folder or submodule. Only the first two have Data.
type Entry struct {
	Mode uint32 // in git's numbers, such as 0o100644
	Data []byte
}

// IsFolder reports whether e is a folder.
func (e Entry) IsFolder() bool { return e.Mode == folderMode }

const folderMode, submoduleMode = 0o40000, 0o160000

// Find reads names from a commit, nearly always with one process. It returns
// nil if the repository lacks the commit, or an object that is needed.
func (c Command) Find(ctx context.Context, commit string, names []string) (*Found, error) {
	// Objects are asked for by path, but looked up by id from the commit down.
	// So the result is of one commit, even if a branch moves meanwhile.
	requests, wanted := []string{commit + "^{commit}", commit + "^{tree}"}, map[string]bool{}
	for _, name := range names {
		for ; name != path.Dir(name) && !wanted[name]; name = path.Dir(name) {
			wanted[name] = true
			if paths.Check(name) == nil && !strings.ContainsAny(name, "\r\n") {
				requests = append(requests, commit+":"+name)
			}
		}
	}
	w := walk{wanted: wanted, objects: map[string][]byte{}}
	ids, err := c.readObjects(ctx, requests, w.objects)
	if err != nil || ids[0] == "" {
		return nil, err
	}
	w.Commit = ids[0]
	root, _, _ := strings.Cut(strings.TrimPrefix(string(w.objects[w.Commit]), "tree "), "\n")
	for {
		w.Entries, w.lacking = map[string]Entry{}, nil
		w.folder("", root)
		if len(w.lacking) == 0 {
			return &w.Found, nil
		}
		known := len(w.objects)
		if _, err := c.readObjects(ctx, w.lacking, w.objects); err != nil || len(w.objects) == known {
			return nil, err
		}
	}
}

// walk finds the wanted names in the objects that have been read.
type walk struct {
	Found
	wanted  map[string]bool
	objects map[string][]byte // by id
	lacking []string
}

func (w *walk) object(id string) []byte {
	data, ok := w.objects[id]
	if !ok {
		w.lacking = append(w.lacking, id)
	}
	return data
}

// folder reads a tree, each of whose records is a mode, a space, a name, a NUL and a binary id.
func (w *walk) folder(prefix, id string) {
	for rest, size := w.object(id), len(id)/2; ; {
		head, tail, _ := bytes.Cut(rest, []byte{0})
		if len(tail) < size {
			return
		}
		rest = tail[size:]
		octal, base, _ := strings.Cut(string(head), " ")
		name := prefix + base
		if !w.wanted[name] || strings.Contains(base, "/") {
			continue
		}
		mode, _ := strconv.ParseUint(octal, 8, 32)
		entry, child := Entry{Mode: uint32(mode)}, hex.EncodeToString(tail[:size])
		switch {
		case mode == folderMode:
			w.folder(name+"/", child)
		case mode != submoduleMode:
			entry.Data = w.object(child)
		}
		if mode&^0o777 == 0o100000 { // Old trees have such modes as 100664, which git reads as 100644.
			entry.Mode = 0o100644
			if mode&0o100 != 0 {
				entry.Mode = 0o100755
			}
		}
		w.Entries[name] = entry
	}
}

// readObjects adds the named objects to those known by id. It returns each one's id, or "" if there is none.
func (c Command) readObjects(ctx context.Context, names []string, known map[string][]byte) ([]string, error) {
	ids := make([]string, len(names))
	return ids, c.catFiles(ctx, names, func(i int, id, _ string, data []byte) { ids[i], known[id] = id, data })
}
