package worktree

import (
	"context"
	"errors"
	"path"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
	"ledger-mcp/kernel/patch"
)

// errNoBase means that a patch's base is of no use here: there is no git or no
// repository, git lacks the commit or its files, or the patch does not apply to it.
var errNoBase = errors.New("the patch has no usable base")

func ignoreNoBase(err error) error {
	if errors.Is(err, errNoBase) {
		return nil
	}
	return err
}

// openForBase is [openRepo] for work that can do without git.
func openForBase(ctx context.Context, root string) (*repo, error) {
	r, err := openRepo(ctx, root)
	if fault.Is(err, fault.InvalidArgument) || fault.Is(err, git.Missing) {
		return nil, errNoBase
	}
	return r, err
}

// versions is the files that a patch names, at its base and as proposed.
type versions struct {
	commit   string
	base     map[string]*patch.File // has every name in the patch; nil where there is no file
	folders  map[string]bool        // the base's folders, at least those above the files
	proposed []patch.Change         // the base with the patch's hunks, and nothing else
}

func (v *versions) read(name string) (*patch.File, error) { return v.base[name], nil }

// versions reads from commit the files that p names, with any others, and applies p to them.
func (r *repo) versions(ctx context.Context, commit string, p *patch.Patch, others ...string) (*versions, error) {
	v, err := r.filesAt(ctx, commit, append(p.Names(), others...))
	if err != nil {
		return nil, err
	}
	if v.proposed, err = p.ApplyToBase(v.read); err != nil {
		return nil, errNoBase
	}
	return v, nil
}

// filesAt reads the named files from commit, with nothing proposed yet.
func (r *repo) filesAt(ctx context.Context, commit string, names []string) (*versions, error) {
	if !r.format.IsID(commit) { // A base is its author's text.
		return nil, errNoBase
	}
	if err := r.saveMerge(ctx); err != nil {
		return nil, err
	}
	return readCommit(ctx, r.reader, commit, names)
}

// readCommit is [repo.filesAt] for any repository, and any name of a commit.
func readCommit(ctx context.Context, objects *git.Reader, name string, names []string) (*versions, error) {
	var found map[string]patch.File
	commit, err := objects.Commit(ctx, name)
	if err == nil {
		found, err = objects.Find(ctx, commit.ID, names, maxRead)
	}
	switch _, lost := errors.AsType[*git.LostError](err); {
	case lost || git.ExitCode(err) > 0 || fault.Is(err, fault.TooLarge) || fault.Is(err, git.Missing):
		return nil, errNoBase
	case err != nil:
		return nil, err
	}
	v := &versions{commit: commit.ID, base: map[string]*patch.File{}, folders: map[string]bool{}}
	for _, name := range names {
		v.base[name] = nil
	}
	for name, entry := range found {
		switch _, named := v.base[name]; {
		case entry.Mode == gitobject.Folder:
			v.folders[name] = true
		case !named || entry.Mode == submodule:
		case len(entry.Data) > patch.MaxContent:
			return nil, errNoBase
		default:
			v.base[name] = &entry
		}
	}
	return v, nil
}

// movesBetweenFolders reports whether c takes a file to another folder, which
// git may read as renaming the whole folder.
func movesBetweenFolders(c patch.Change) bool {
	return c.Source != "" && path.Dir(c.Source) != path.Dir(c.Name)
}
