package worktree

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// errNoBase means that a patch's base is of no use here: there is no git or no
// repository, git lacks the commit or its files, or the patch does not apply to it.
var errNoBase = errors.New("the patch has no usable base")

// BaseOf returns HEAD of the repository at root if p's place there is beyond
// doubt: each hunk is at its stated line, and could be nowhere else. Otherwise
// it returns "".
func BaseOf(ctx context.Context, root string, p *patch.Patch) (string, error) {
	if p.Landable() != nil {
		return "", nil // A diff that is only for reading has no base.
	}
	r, err := openForBase(ctx, root)
	if err != nil {
		return "", ignoreNoBase(err)
	}
	defer r.close()
	v, err := r.versions(ctx, r.head, p)
	if err != nil {
		return "", ignoreNoBase(err)
	}
	if changes, _ := p.Apply(v.read); len(changes) == 0 { // It is ambiguous, or already there.
		return "", nil
	}
	return r.head, nil
}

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
	v := &versions{commit: commit, base: map[string]*patch.File{}, folders: map[string]bool{}}
	for _, name := range names {
		v.base[name] = nil
	}
	cmd := r.bare()
	cmd.Limit = maxRead
	listed, err := cmd.Files(ctx, append([]string{"-r", "-t", commit + "^{commit}"}, pathspecs(names)...)...)
	if git.ExitCode(err) > 0 {
		return nil, errNoBase
	} else if err != nil {
		return nil, err
	}
	var files []git.File
	for _, f := range listed {
		if _, named := v.base[f.Path]; f.Folder {
			v.folders[f.Path] = true
		} else if named && patch.Mode(f.Mode) != submodule {
			files = append(files, f)
		}
	}
	if slices.ContainsFunc(files, func(f git.File) bool { return f.Size > patch.MaxContent }) {
		return nil, errNoBase
	}
	contents, err := cmd.Contents(ctx, files)
	if _, lost := errors.AsType[*git.LostError](err); lost || fault.Is(err, fault.TooLarge) {
		return nil, errNoBase
	} else if err != nil {
		return nil, err
	}
	for i, f := range files {
		v.base[f.Path] = &patch.File{Data: string(contents[i]), Mode: patch.Mode(f.Mode)}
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
