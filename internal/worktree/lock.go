package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/workspace"
)

// openTree is a work tree that this process has open, and may have locked against other landings.
type openTree struct {
	Project
	files *tree.Tree
	dir   string // holds the lock, and during a landing the means to undo it
	lock  *filelock.Lock
}

func (w Project) open() (t *openTree, err error) {
	t = &openTree{Project: w}
	if t.dir, err = workspace.LandingDir(w.Root, w.Store); err != nil {
		return nil, err
	}
	t.files, err = tree.Open(w.Root)
	return t, err
}

func (t *openTree) close() {
	t.lock.Release()
	_ = t.files.Close()
}

func (t *openTree) lockFile() string { return filepath.Join(t.dir, "lock") }

// lockToRead opens the work tree once no process is landing in it. It creates nothing.
func (w Project) lockToRead(ctx context.Context) (*openTree, error) {
	t, err := w.open()
	if err != nil {
		return nil, err
	}
	// With no lock file, nothing has ever landed here.
	if t.lock, err = filelock.Share(ctx, t.lockFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.close()
		return nil, fmt.Errorf("waiting for another landing: %w", err)
	}
	return t, nil
}

// lockToWrite opens the work tree for one landing alone, and recovers any that was cut short.
func (w Project) lockToWrite(ctx context.Context) (*openTree, error) {
	t, err := w.open()
	if err != nil {
		return nil, err
	}
	if _, err := t.lockAndRecover(ctx); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// lockAndRecover waits until no other process is landing in the work tree, and then deals with a landing that was cut short.
func (t *openTree) lockAndRecover(ctx context.Context) (*Interruption, error) {
	state, err := tree.Make(t.dir, 0o700)
	if err != nil {
		return nil, err
	}
	defer state.Close()
	if t.lock, err = filelock.Acquire(ctx, t.lockFile()); err != nil {
		return nil, fmt.Errorf("waiting for another landing: %w", err)
	}
	if found, err := t.undo().Recover(ctx); found != nil || err != nil {
		return describe(found, err)
	}
	return t.recoverOld(ctx)
}

func (t *openTree) undo() tree.Undo {
	return tree.Undo{Tree: t.files, Dir: t.dir, Marks: t.marks, Finished: t.saveReceipt}
}
