package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"ledger-mcp/internal/git"
)

// A Folder is a place outside the project that holds one tree at a time.
type Folder struct {
	// Dir belongs to the folder alone. It holds the files, and beside them the
	// index by which the next tree is written cheaply.
	Dir string
	// Name is that of the folder of files in Dir.
	Name string
	// NoHistory gives its repository the index and no commit, for a program that may not reach the project's objects.
	NoHistory bool
}

// Path returns where the files are.
func (f Folder) Path() string { return filepath.Join(f.Dir, f.Name) }

func (f Folder) index() string { return f.Path() + ".index" }

// Write makes the folder hold m's files, byte for byte, and no others. If it holds
// an earlier tree, only what differs from that or was changed since is written.
// The folder is also a repository of its own at m.Commit, which borrows the project's objects, unless it has NoHistory.
//
// No hook, filter or setting takes part, whether the user's, the tree's or one
// that a program left in the folder, and nothing is written through a link.
func (t *Trees) Write(ctx context.Context, m Merged, f Folder) error {
	cmd, err := t.gitIn(ctx, f)
	if err != nil {
		return err
	}
	// Cleaning comes first, so that a link in a folder's place is gone before git looks below it.
	if _, err := cmd.Run(ctx, "clean", "-ffdxq"); err != nil {
		return err
	}
	return t.checkOut(ctx, cmd, "--reset", m, f)
}

// Differences returns the names of the files in which m differs from the tree that was last written to the folder.
func (t *Trees) Differences(ctx context.Context, m Merged, f Folder) ([]string, error) {
	cmd, err := t.gitIn(ctx, f)
	if err != nil {
		return nil, err
	}
	return cmd.Records(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", m.Tree)
}

// Update is a quicker [Trees.Write] that looks only at the [Trees.Differences], so it leaves any other change that was made in the folder.
func (t *Trees) Update(ctx context.Context, m Merged, f Folder) error {
	cmd, err := t.gitIn(ctx, f)
	if err != nil {
		return err
	}
	return t.checkOut(ctx, cmd, "-m", m, f)
}

// gitIn prepares the folder, and returns how to run git there.
func (t *Trees) gitIn(ctx context.Context, f Folder) (git.Command, error) {
	s, err := t.repo.withMerges(ctx)
	if err != nil {
		return git.Command{}, err
	}
	cmd := s.git().WithEnv("GIT_WORK_TREE="+f.Path(), "GIT_INDEX_FILE="+f.index())
	cmd.Dir = f.Path()
	return cmd, errors.Join(f.prepare(), s.write(map[string]string{"info/attributes": "* " + noConversions + "\n"}))
}

// checkOut writes m's files with read-tree in the given mode, and then the folder's repository.
func (t *Trees) checkOut(ctx context.Context, cmd git.Command, mode string, m Merged, f Folder) error {
	if _, err := cmd.WithConfig("core.protectHFS=true", "checkout.workers=0").Run(ctx, "read-tree", mode, "-u", m.Tree); err != nil {
		return err
	}
	return t.writeRepository(m.Commit, f)
}

// prepare leaves a real folder with no repository in it.
func (f Folder) prepare() error {
	if info, err := os.Lstat(f.Path()); err == nil && !info.IsDir() {
		if err := os.Remove(f.Path()); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(f.Path(), 0o700); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(f.Path(), ".git"))
}

// writeRepository gives the folder a .git for the programs that run there. This package never reads it.
func (t *Trees) writeRepository(commit string, f Folder) error {
	dir := filepath.Join(f.Path(), ".git")
	head := commit
	if f.NoHistory {
		head = "ref: refs/heads/check"
	}
	err := writeFiles(dir, map[string]string{
		"HEAD": head + "\n",
		// A user's own setting may name hooks inside the work tree, which here are the proposal's.
		"config":          t.repo.config() + "[core]\nhooksPath = .git/hooks\nfsmonitor =\n",
		"info/attributes": "* " + noConversions + "\n",
		"refs/":           "",
		"objects/":        "",
	})
	if err == nil {
		err = copyIfThere(f.index(), filepath.Join(dir, "index"))
	}
	if err != nil || f.NoHistory {
		return err
	}
	return errors.Join(
		os.CopyFS(filepath.Join(dir, "objects"), os.DirFS(filepath.Join(t.repo.throwaway.dir, "objects"))),
		copyIfThere(filepath.Join(filepath.Dir(t.repo.objects), "shallow"), filepath.Join(dir, "shallow")),
	)
}

// copyIfThere copies a file, if there is one, with its date. By an index's date git
// knows which entries were made so soon after an edit that their own dates prove nothing.
func copyIfThere(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
