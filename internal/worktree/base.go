package worktree

import (
	"context"
	"errors"
	"path"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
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
	if !r.isObjectID(commit) {
		return nil, errNoBase
	}
	return readCommit(ctx, r.inScratch(), commit, names)
}

// readCommit is [repo.filesAt] for the repository that cmd runs in, and any name of a commit.
func readCommit(ctx context.Context, cmd git.Command, commit string, names []string) (*versions, error) {
	cmd.Limit = maxRead
	found, err := cmd.Find(ctx, commit, names)
	switch {
	case git.ExitCode(err) > 0 || fault.Is(err, fault.TooLarge) || fault.Is(err, git.Missing) || err == nil && found == nil:
		return nil, errNoBase
	case err != nil:
		return nil, err
	}
	v := &versions{commit: found.Commit, base: map[string]*patch.File{}, folders: map[string]bool{}}
	for _, name := range names {
		v.base[name] = nil
	}
	for name, entry := range found.Entries {
		switch _, named := v.base[name]; {
		case entry.IsFolder():
			v.folders[name] = true
		case !named || patch.Mode(entry.Mode) == submodule:
		case len(entry.Data) > patch.MaxContent:
			return nil, errNoBase
		default:
			v.base[name] = &patch.File{Data: string(entry.Data), Mode: patch.Mode(entry.Mode)}
		}
	}
	return v, nil
}

// isObjectID reports whether id is whole and in this repository's format. A
// base is its author's text, and git must never read it as a name or an option.
func (r *repo) isObjectID(id string) bool {
	digits := map[string]int{"sha1": 40, "sha256": 64}[r.format]
	return id != "" && len(id) == digits && strings.Trim(id, "0123456789abcdef") == ""
}

// movesBetweenFolders reports whether c takes a file to another folder, which
// git may read as renaming the whole folder.
func movesBetweenFolders(c patch.Change) bool {
	return c.Source != "" && path.Dir(c.Source) != path.Dir(c.Name)
}
