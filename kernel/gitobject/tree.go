package gitobject

import (
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A Mode is the kind of a tree's entry, in git's numbers.
type Mode uint32

// The modes that git writes.
const (
	Folder     Mode = 0o40000
	Regular    Mode = 0o100644
	Executable Mode = 0o100755
	Link       Mode = 0o120000
	Submodule  Mode = 0o160000
)

// IsFile reports whether m is that of a file or a link, whose object is a blob.
func (m Mode) IsFile() bool { return m == Regular || m == Executable || m == Link }

// readMode reads a mode as git does, which takes an old tree's 100664 for 100644, and what it does not know for a submodule.
func readMode(octal string) Mode {
	const kindBits, ownerRuns = 0o170000, 0o100
	number, _ := strconv.ParseUint(octal, 8, 32)
	switch kind := Mode(number) & kindBits; {
	case kind == Folder || kind == Link:
		return kind
	case kind != Regular&kindBits:
		return Submodule
	case number&ownerRuns != 0:
		return Executable
	}
	return Regular
}

// An Entry is a name in a tree.
type Entry struct {
	Name string
	Mode Mode
	ID   string
}

// Entries returns those of a tree, and whether they are all that it holds. Each is stored as a mode, a space, a name, a zero and a binary id.
func (o Object) Entries() (entries []Entry, whole bool) {
	for rest, size := o.Data, len(o.ID)/2; ; {
		head, tail, found := strings.Cut(rest, "\x00")
		if !found || len(tail) < size {
			return entries, rest == ""
		}
		octal, name, _ := strings.Cut(head, " ")
		entries, rest = append(entries, Entry{name, readMode(octal), hex.EncodeToString([]byte(tail[:size]))}), tail[size:]
	}
}

// sortKey orders a tree's entries: a folder sorts as if a slash followed its name.
func (e Entry) sortKey() string {
	if e.Mode == Folder {
		return e.Name + "/"
	}
	return e.Name
}

func (f Format) newTree(entries []Entry) Object {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.sortKey(), b.sortKey()) })
	var data []byte
	for _, e := range entries {
		data = append(append(append(strconv.AppendUint(data, uint64(e.Mode), 8), ' '), e.Name...), 0)
		data, _ = hex.AppendDecode(data, []byte(e.ID)) // Every id is one that was encoded here.
	}
	return f.New(Tree, string(data))
}

// Folders has the entries of some of a tree's folders, by their paths. The top is ".".
type Folders map[string][]Entry

// A File is the content of a file, or the target of a link.
type File struct {
	Data string
	Mode Mode
}

// Edited is a tree with some files changed.
type Edited struct {
	Tree string
	// Objects are all in the tree that changed, and last the tree itself.
	Objects []Object
	// InTheWay names the folders, files, links and submodules that a new file would displace. With any, the tree is of no use.
	InTheWay []string
}

// Edit returns a tree with files added, replaced or, where one is nil, removed. Folders
// has each folder of the tree that lies above one of them. An emptied folder is removed.
func (f Format) Edit(folders Folders, files map[string]*File) Edited {
	e := editor{format: f, folders: folders, files: files, touched: map[string]map[string]bool{}}
	for name := range files {
		for ; name != "."; name = path.Dir(name) {
			dir := path.Dir(name)
			if e.touched[dir] == nil {
				e.touched[dir] = map[string]bool{}
			}
			e.touched[dir][path.Base(name)] = true
		}
	}
	e.Tree = e.keep(f.newTree(e.folder(".")))
	return e.Edited
}

type editor struct {
	Edited
	format  Format
	folders Folders
	files   map[string]*File
	touched map[string]map[string]bool // for each folder, its names that are among the files or above one
}

func (e *editor) keep(o Object) (id string) {
	e.Objects = append(e.Objects, o)
	return o.ID
}

// folder returns the entries that dir is left with.
func (e *editor) folder(dir string) (entries []Entry) {
	touched, old := e.touched[dir], map[string]Entry{}
	for _, entry := range e.folders[dir] {
		if touched[entry.Name] {
			old[entry.Name] = entry
		} else {
			entries = append(entries, entry)
		}
	}
	for _, base := range slices.Sorted(maps.Keys(touched)) {
		if entry := e.entry(path.Join(dir, base), old[base]); entry.Mode != 0 {
			entries = append(entries, Entry{base, entry.Mode, entry.ID})
		}
	}
	return entries
}

// entry returns what becomes of the entry at name, which is zero where there is none.
// Removals come first, since a folder may take a file's place, or a file a folder's.
func (e *editor) entry(name string, entry Entry) Entry {
	file, named := e.files[name]
	if named && entry.Mode.IsFile() {
		entry = Entry{}
	}
	if e.touched[name] != nil {
		switch inside, free := e.folder(name), entry.Mode == 0 || entry.Mode == Folder; {
		case free && len(inside) == 0:
			entry = Entry{}
		case free:
			entry = Entry{Mode: Folder, ID: e.keep(e.format.newTree(inside))}
		case len(inside) > 0:
			e.InTheWay = append(e.InTheWay, name)
		}
	}
	if file == nil {
		return entry
	}
	if entry.Mode != 0 {
		e.InTheWay = append(e.InTheWay, name)
	}
	return Entry{Mode: file.Mode, ID: e.keep(e.format.New(Blob, file.Data))}
}
