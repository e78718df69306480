package worktree

import (
	"context"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/patch"
)

// Plan is what landing a patch would do.
type Plan struct {
	Changes []patch.Change // none if the patch is already there
	Merged  []string       // the changed files that had also changed since the patch's base
	Guarded []string       // each changed file that needs a person, with the reason

	writes []tree.Change
}

// Names returns the sorted names of the files that change.
func (p Plan) Names() []string {
	names := make([]string, len(p.Changes))
	for i, c := range p.Changes {
		names[i] = c.Name
	}
	return names
}

// Files is [Plan.Names] as [patch.Label] spells them.
func (p Plan) Files() []string { return labels(p.Names()) }

func labels(names []string) []string {
	spelled := make([]string, len(names))
	for i, name := range names {
		spelled[i] = patch.Label(name)
	}
	return spelled
}

// plan works out what p does to files. A conflict is a [*ConflictError].
func (w Project) plan(ctx context.Context, files *tree.Tree, p *patch.Patch) (Plan, error) {
	r := newReader(ctx, w.Root, files)
	changes, merged, err := place(ctx, w.Root, r, p)
	if err != nil || len(changes) == 0 {
		return Plan{}, err
	}
	if err := r.checkFolders(changes); err != nil {
		return Plan{}, err
	}
	plan := Plan{Changes: changes, Merged: merged}
	var g *guards
	err = together(
		func() (err error) {
			plan.writes, err = r.writes(changes)
			return err
		},
		func() (err error) {
			hooks, err := hooksFolder(ctx, w.Root)
			if err == nil {
				g, err = w.guards(files, hooks, changes)
			}
			return err
		},
	)
	if err == nil {
		plan.Guarded = g.list(changes)
	}
	return plan, err
}

// reader gives the kernel files. It reads each once, so that a plan rests on
// one version of it, and that version is the one that the write expects.
type reader struct {
	files    *tree.Tree
	loaded   map[string]*tree.File
	given    map[string]*patch.File
	folders  map[string]bool
	checkout *checkout
}

func newReader(ctx context.Context, root string, files *tree.Tree) reader {
	return reader{
		files: files, loaded: map[string]*tree.File{}, given: map[string]*patch.File{}, folders: map[string]bool{},
		checkout: newCheckout(ctx, root),
	}
}

// read returns the file or link of a name. There is none below a file or link.
func (r reader) read(name string) (*patch.File, error) {
	if file, ok := r.given[name]; ok {
		return file, nil
	}
	if dir := path.Dir(name); dir != "." {
		if _, err := r.read(dir); err != nil || !r.folders[dir] {
			return nil, err
		}
	}
	file, err := r.load(name)
	if err == nil {
		r.given[name] = file
	}
	return file, err
}

func (r reader) load(name string) (*patch.File, error) {
	if info, err := r.files.Lstat(name); err == nil && info.IsDir() {
		r.folders[name] = true
		return nil, nil
	}
	file, err := r.files.Load(name, patch.MaxContent)
	if file == nil || err != nil {
		return nil, err
	}
	r.loaded[name] = file
	data, isLink := file.Data, file.IsLink()
	if !isLink {
		if isLink, err = r.checkout.standsForLink(name, data); err != nil {
			return nil, err
		}
	}
	mode := patch.Regular
	switch {
	case isLink:
		mode = patch.Link
	case runtime.GOOS == "windows":
		mode = 0
	case file.Mode&0o100 != 0:
		mode = patch.Executable
	}
	return &patch.File{Data: data, Mode: mode}, nil
}

// checkFolders refuses a new file in the place of a folder that the changes do
// not empty, or below a file that they do not remove. The names have been read.
func (r reader) checkFolders(changes []patch.Change) error {
	removed, emptied := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		if c.New == nil {
			removed[c.Name] = true
			for dir := path.Dir(c.Name); dir != "."; dir = path.Dir(dir) {
				emptied[dir] = true
			}
		}
	}
	var goes func(dir string) bool
	goes = func(dir string) bool {
		entries, err := r.files.ReadDir(dir)
		for _, e := range entries {
			if name := dir + "/" + e.Name(); !removed[name] && (!emptied[name] || !goes(name)) {
				return false
			}
		}
		return err == nil
	}
	var drift []string
	for _, c := range changes {
		if c.New != nil && r.folders[c.Name] && !goes(c.Name) {
			drift = append(drift, patch.Label(c.Name)+" (is a folder that holds other files)")
		}
		for dir := path.Dir(c.Name); c.New != nil && dir != "."; dir = path.Dir(dir) {
			if r.given[dir] != nil && !removed[dir] {
				drift = append(drift, inTheWay(dir))
			}
		}
	}
	if len(drift) > 0 {
		return patch.Drift(slices.Compact(drift))
	}
	return nil
}

// writes returns the changes in the form in which git would check them out.
func (r reader) writes(changes []patch.Change) ([]tree.Change, error) {
	crlf, err := r.checkout.wantCRLF(changes, r.read)
	if err != nil {
		return nil, err
	}
	writes := make([]tree.Change, len(changes))
	for i, c := range changes {
		w := r.write(c)
		if crlf[c.Name] {
			w.New.Data = strings.ReplaceAll(w.New.Data, "\n", "\r\n")
		}
		if w.New != nil && w.New.IsLink() {
			if hasLinks, err := r.checkout.hasLinks(); err != nil {
				return nil, err
			} else if !hasLinks {
				w.New.Mode = newFileMode
			}
		}
		writes[i] = w
	}
	return writes, nil
}

// newFileMode is what a new file gets, less the umask.
const newFileMode fs.FileMode = 0o666

// write gives c's file the permissions of the one that it replaces or came
// from, changing only whether it can be executed.
func (r reader) write(c patch.Change) tree.Change {
	w := tree.Change{Name: c.Name}
	model := r.loaded[c.Source]
	if c.Old != nil {
		w.Old, model = r.loaded[c.Name], r.loaded[c.Name]
	}
	if c.New == nil {
		return w
	}
	mode := newFileMode
	if model != nil && !model.IsLink() {
		mode = model.Mode
	}
	switch executable := mode&0o100 != 0; {
	case c.New.Mode == patch.Link:
		mode = fs.ModeSymlink
	case c.New.Mode == patch.Executable && !executable:
		mode |= mode & 0o444 >> 2
	case c.New.Mode == patch.Regular && executable:
		mode &^= 0o111
	}
	w.New = &tree.File{Data: c.New.Data, Mode: mode}
	return w
}
