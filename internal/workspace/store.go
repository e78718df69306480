package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
)

// gitStore is the name of the store in a repository's git folder.
const gitStore = "ledger-mcp"

// storeOf returns the store of the repository whose common git folder is gitDir.
// A project that had a store before `git init` keeps it. One that came with a
// checkout is someone else's, with their mirrors and approvals, and is never used.
func storeOf(gitDir string) (string, error) {
	store, root := filepath.Join(gitDir, gitStore), filepath.Dir(gitDir)
	earlier := filepath.Join(root, tree.PrivateFolder)
	info, err := os.Lstat(earlier)
	if err != nil || !info.IsDir() || filepath.Base(gitDir) != ".git" || exists(store) || !holdsStore(earlier) {
		return store, nil //nolint:nilerr // There is no earlier store.
	}
	// We make a store owner-only, whereas git gives all its folders the same permissions.
	if repository, err := os.Stat(gitDir); err == nil && info.Mode()&0o077 == 0 && repository.Mode()&0o077 != 0 {
		return earlier, nil
	}
	switch tracked, err := tracksStore(context.Background(), root); {
	case err != nil:
		return "", fault.New(NoProject, "git cannot say whether %s came with the repository: %v", earlier, err).
			WithHint("Fix what git reports, or choose the store with --store.")
	case tracked:
		return store, nil
	}
	return earlier, nil
}

// holdsStore tells a store from a home, whose folder has the same name.
func holdsStore(dir string) bool {
	return exists(filepath.Join(dir, "journal.db")) || exists(filepath.Join(dir, "ledger")) || exists(filepath.Join(dir, "mirrors")) ||
		exists(filepath.Join(dir, "journal.wake")) || exists(filepath.Join(dir, "journal.lock"))
}

func tracksStore(ctx context.Context, root string) (bool, error) {
	out, err := git.Run(ctx, root, "-c", "core.fsmonitor=false", "ls-files", "--", ":(icase)"+tree.PrivateFolder)
	return len(out) > 0, err
}

// StoreTracked reports whether the store is one from before `git init` that git
// has staged or committed files of.
func (p *Project) StoreTracked(ctx context.Context) (bool, error) {
	if !p.Git || p.Store != filepath.Join(p.Root, tree.PrivateFolder) {
		return false, nil
	}
	return tracksStore(ctx, p.Root)
}

// HideStore makes git ignore a store in the project's root. A new store is made
// that way; this is for one that an earlier version made, whether or not it is in use.
func (p *Project) HideStore() {
	store := filepath.Join(p.Root, tree.PrivateFolder)
	if info, err := os.Lstat(store); err == nil && info.IsDir() && holdsStore(store) {
		_ = tree.HideFromGit(store) // A store that cannot be written can still be read.
	}
}

// LandingDir returns the folder for the state of a landing in the work tree at
// root. It is that work tree's alone, and is found again after a move.
func LandingDir(root, store string) (string, error) {
	root, err := realDir(root)
	if err != nil {
		return "", err
	}
	if own, err := Find(root, ""); err == nil && own.Root == root && own.Store == store {
		if own.ownGitDir != "" {
			return filepath.Join(own.ownGitDir, gitStore, "landing", "linked"), nil // It goes when the worktree is removed.
		}
		return filepath.Join(store, "landing", "main"), nil
	}
	// Any number of projects may have been given this store.
	files, err := tree.Open(root)
	if err != nil {
		return "", err
	}
	defer files.Close()
	inode, err := files.Inode()
	if inode == 0 {
		return filepath.Join(store, "landing", pathKey(root)), err
	}
	return filepath.Join(store, "landing", fmt.Sprint("inode-", inode)), err
}
