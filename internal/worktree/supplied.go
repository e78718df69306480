package worktree

import (
	"context"
	"os"
	"path/filepath"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// Repair makes a diff that someone wrote fit the project at root, as [patch.Rough.Repair] does, with
// notes on what would keep it from landing there. Its base is HEAD if its place there is beyond doubt.
func Repair(ctx context.Context, root, diff string) (Captured, error) {
	rough, err := patch.ReadRough(diff, filepath.ToSlash(root))
	if err != nil {
		return Captured{}, err
	}
	head, err := headFiles(ctx, root, rough.Names())
	if ignoreNoBase(err) != nil {
		return Captured{}, err
	}
	var committed patch.Reader
	if head != nil {
		committed = head.read
	}
	files, err := tree.Open(root)
	if err != nil {
		return Captured{}, err
	}
	defer files.Close()
	work := newReader(ctx, root, files)
	repaired, err := rough.Repair(committed, work.read)
	if err != nil {
		return Captured{}, err
	}
	change := Captured{Diff: repaired.Diff, Notes: repaired.Notes}
	if repaired.FromCommit {
		change.Base = head.commit
	}
	for _, c := range repaired.Changes {
		if c.Old == nil {
			_, _ = work.read(c.Name) // Only to learn whether it is a folder.
		}
	}
	if err := work.checkFolders(repaired.Changes); err != nil {
		change.Notes = append(change.Notes, "Landing it here would fail: "+fault.From(err).Message+".")
	}
	return change, nil
}

// headFiles reads names from HEAD of the repository whose top is root, or returns [errNoBase]. Each
// proposal pays for it, so it runs one process, in the user's repository, which may fetch nothing.
func headFiles(ctx context.Context, root string, names []string) (*versions, error) {
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil || len(names) == 0 {
		return nil, errNoBase
	}
	objects := readerOf(root)
	defer objects.Close()
	return readCommit(ctx, objects, "HEAD", names)
}
