package skills

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/skill"
)

const receiptsFile = "installed.json"

// A Receipt records one installed copy of an item.
type Receipt struct {
	Name    string     `json:"name"`
	Type    skill.Type `json:"type"`
	Origin  string     `json:"origin"`
	Commit  string     `json:"pinned_commit"`
	Project string     `json:"project,omitempty"`
	// Dir is a client's folder of skills or agents, past any links.
	Dir string `json:"dir"`
	// Files has the hash of each file, by its path in Dir.
	Files map[string]string `json:"files"`
}

// Path returns the skill's folder, or the agent's file.
func (r Receipt) Path() string {
	if r.Type == skill.Agent {
		return filepath.Join(r.Dir, r.Name+".md")
	}
	return filepath.Join(r.Dir, r.Name)
}

// present reports whether a client would find the copy.
func (r Receipt) present() bool {
	main := r.Path()
	if r.Type == skill.Skill {
		main = filepath.Join(main, "SKILL.md")
	}
	_, err := os.Lstat(main)
	return err == nil
}

// sees reports whether the copy is the person's or this project's.
func (l Library) sees(r Receipt) bool { return r.Project == "" || r.Project == l.Project }

type receiptList struct {
	Format int       `json:"format"`
	Copies []Receipt `json:"copies"`
}

func (l Library) receipts() ([]Receipt, error) {
	data, err := load(l.dir(), receiptsFile)
	if data == nil {
		return nil, err
	}
	var list receiptList
	if err := json.Unmarshal(data, &list); err != nil || list.Format != skill.Format {
		return nil, fault.New(skill.BadCatalogue, "%s is not a list of installed skills in format %d", filepath.Join(l.dir(), receiptsFile), skill.Format).
			WithHint("Restore the file. If you delete it, the installed skills stay and count as your own.")
	}
	return list.Copies, nil
}

func (l Library) saveReceipts(receipts []Receipt) error {
	data, err := json.Marshal(receiptList{skill.Format, receipts}, json.Deterministic(true), jsontext.WithIndent("\t"))
	if err != nil {
		return err
	}
	return tree.Save(l.dir(), receiptsFile, append(data, '\n'))
}

// hold returns the receipts. For a writer, it keeps other writers out until release is called.
func (l Library) hold(ctx context.Context, writer bool) (receipts []Receipt, release func(), err error) {
	var lock *filelock.Lock
	if writer {
		// Without the folder there are no receipts to guard.
		if lock, err = filelock.Acquire(ctx, filepath.Join(l.dir(), "lock")); err != nil && !os.IsNotExist(err) {
			return nil, nil, err
		}
	}
	release = lock.Release
	if receipts, err = l.receipts(); err != nil {
		release()
	}
	return receipts, release, err
}

// A Fault is an installed file that is not as we left it.
type Fault struct {
	Name  string `json:"name"`
	Path  string `json:"path"`
	State string `json:"state"` // changed, missing or added
}

// Verify checks every copy that is the person's or this project's, and returns
// how many there are and what is wrong with them.
func (l Library) Verify() (copies int, faults []Fault, err error) {
	receipts, err := l.receipts()
	if err != nil {
		return 0, nil, err
	}
	for _, r := range slices.DeleteFunc(receipts, func(r Receipt) bool { return !l.sees(r) }) {
		copies++
		onDisk, err := r.read()
		if err != nil {
			return 0, nil, err
		}
		states := map[string]string{}
		for name := range r.Files {
			states[name] = "missing"
		}
		for name, file := range onDisk {
			switch pin, ours := r.Files[name]; {
			case !ours:
				states[name] = "added"
			case matches(file, pin):
				delete(states, name)
			default:
				states[name] = "changed"
			}
		}
		for _, name := range slices.Sorted(maps.Keys(states)) {
			faults = append(faults, Fault{r.Name, filepath.Join(r.Dir, name), states[name]})
		}
	}
	return copies, faults, nil
}

func matches(file *tree.File, pin string) bool { return file != nil && digest.Hex(file.Data) == pin }

// read returns all that lies at the copy's path, by path in its Dir. A link,
// or anything else that we could not have written, is there as nil.
func (r Receipt) read() (map[string]*tree.File, error) {
	files := map[string]*tree.File{}
	err := filepath.WalkDir(r.Path(), func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == ".DS_Store" {
			return err
		}
		name := filepath.ToSlash(strings.TrimPrefix(path, r.Dir+string(filepath.Separator)))
		files[name] = nil
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || info.Size() > skill.MaxFile {
			return err
		}
		data, err := os.ReadFile(path)
		files[name] = &tree.File{Data: string(data), Mode: info.Mode().Perm()}
		return err
	})
	if os.IsNotExist(err) && len(files) == 0 {
		return files, nil
	}
	return files, err
}
