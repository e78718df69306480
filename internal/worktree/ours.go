package worktree

import (
	"cmp"
	"context"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

// ourSide is the work tree as one side of a merge: its files in the form in
// which git would store them, as far as the merge needs them.
type ourSide struct {
	repo *repo
	v    *versions
	work reader
	snapshot
}

func (r *repo) newOurSide(v *versions, work reader) *ourSide {
	return &ourSide{repo: r, v: v, work: work, snapshot: snapshot{files: map[string]*patch.File{}}}
}

// changed reports whether a file differs from the base. One that the patch does
// not name is known only because it was renamed.
func (o *ourSide) changed(name string) bool {
	base, named := o.v.base[name]
	return !named || !same(base, o.files[name])
}

func same(a, b *patch.File) bool { return a == b || a != nil && b != nil && *a == *b }

// add reads files from the work tree. What a checkout does to a file is no
// edit, so that is undone: CRLF endings, and execute bits that mean nothing.
func (o *ourSide) add(ctx context.Context, names []string) error {
	var doubtful []string
	for _, name := range names {
		file, err := o.work.read(name)
		if err != nil {
			return err
		}
		o.files[name] = file
		base := o.v.base[name]
		onlyEdited := file != nil && base != nil && file.Mode == base.Mode && !isCRLF(file)
		if o.changed(name) && !onlyEdited {
			doubtful = append(doubtful, name)
		}
	}
	if len(doubtful) == 0 {
		return nil
	}
	return o.undoCheckout(ctx, doubtful)
}

// dropOtherSpellings forgets a file that is the new name of a rename only because
// the file system ignores case. A merge would take the rename as half done, and
// remove the file.
func (o *ourSide) dropOtherSpellings() {
	for _, c := range o.v.proposed {
		from, to := o.files[c.Source], o.files[c.Name]
		if from != nil && same(from, to) && c.Source != c.Name && paths.Fold(c.Source) == paths.Fold(c.Name) {
			o.files[c.Name] = nil
		}
	}
}

// undoCheckout compares files with the index to tell a checkout's doing from an edit.
func (o *ourSide) undoCheckout(ctx context.Context, names []string) error {
	index, err := indexEntries(ctx, o.repo.root, names)
	if err != nil {
		return err
	}
	proposed := map[string]patch.File{}
	for _, c := range o.v.proposed {
		if c.New != nil {
			proposed[c.Name] = *c.New
		}
	}
	var ids []string
	var modesDiffer bool
	for _, name := range names {
		file, entry := o.files[name], index[name]
		if file == nil && entry.skipped {
			return patch.Drift([]string{patch.Label(name) + " (is outside the sparse checkout)"})
		}
		if file != nil && entry.id != "" && isCRLF(file) {
			ids = append(ids, entry.id)
		}
		modesDiffer = modesDiffer || file != nil && entry.id != "" && file.Mode != entry.mode
	}
	stored, err := o.repo.blobs(ctx, ids)
	if err != nil {
		return err
	}
	ignoreModes := false
	if modesDiffer {
		settings, err := o.repo.settings()
		if err != nil {
			return err
		}
		ignoreModes = settings["core.filemode"] == "false"
	}
	for _, name := range names {
		if o.files[name] == nil {
			continue
		}
		file, entry, theirs := *o.files[name], index[name], proposed[name]
		if isCRLF(&file) && !strings.Contains(stored[entry.id], "\r\n") && !isCRLF(&theirs) {
			file.Data = strings.ReplaceAll(file.Data, "\r\n", "\n")
		}
		if file.Mode == 0 || ignoreModes && file.Mode != patch.Link {
			file.Mode = cmp.Or(regularMode(entry.mode), file.Mode, regularMode(theirs.Mode), patch.Regular)
		}
		o.files[name] = &file
	}
	return nil
}

func isCRLF(f *patch.File) bool {
	return f.Mode != patch.Link && strings.Contains(f.Data, "\r\n") && !strings.Contains(f.Data, "\x00")
}

// regularMode returns mode if it is a regular file's, and otherwise zero.
func regularMode(mode patch.Mode) patch.Mode {
	if mode == patch.Regular || mode == patch.Executable {
		return mode
	}
	return 0
}

// addIndex makes this side the whole tree, with the files that have come and
// gone between the base and the index, among which git finds renames.
func (o *ourSide) addIndex(ctx context.Context) error {
	fields, err := git.Local(o.repo.root).Records(ctx, "diff-index", "--cached", "-z", "--no-renames", "--diff-filter=AD", "--ignore-submodules=all", o.v.commit, "--")
	o.commit, o.stored = o.v.commit, map[string]storedFile{}
	for _, c := range parseRaw(fields) {
		o.stored[c.name] = storedFile{c.newMode, c.newID}
	}
	return err
}
