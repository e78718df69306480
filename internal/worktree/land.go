package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/patch"
)

// Project is a work tree on which patches land.
type Project struct {
	Root  string
	Store string // holds the lock and, during a landing, the means to undo it
	Home  string // guarded, like Store, should it lie inside Root
}

// Plan works out what landing p would do now, or why it could not.
func (w Project) Plan(ctx context.Context, p *patch.Patch) (plan Plan, err error) {
	_, err = w.locked(ctx, func(files *tree.Tree, _ tree.Undo) error {
		plan, err = w.plan(ctx, files, p)
		return err
	})
	return plan, err
}

// Land writes all of p or none of it. Landings on one work tree take turns,
// across processes. Within its turn, and just before writing, Land calls allow,
// whose error stops it; allow must not wait for a person.
func (w Project) Land(ctx context.Context, p *patch.Patch, allow func(Plan) error) (plan Plan, err error) {
	_, err = w.locked(ctx, func(files *tree.Tree, undo tree.Undo) error {
		if plan, err = w.plan(ctx, files, p); err != nil || len(plan.Changes) == 0 {
			return err
		}
		if err := allow(plan); err != nil {
			return err
		}
		return files.Apply(plan.writes, undo)
	})
	return plan, err
}

// Recover takes back a landing that a kill cut short, and reports whether there
// was one. Plan and Land do so too. It creates nothing.
func (w Project) Recover(ctx context.Context) (bool, error) {
	dir, key, err := w.state()
	if err != nil {
		return false, err
	}
	if _, err := os.Lstat(filepath.Join(dir, key+".undo")); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	// The record may belong to a landing that is still running.
	return w.locked(ctx, func(*tree.Tree, tree.Undo) error { return nil })
}

// state returns where this work tree's lock and undo record lie. Linked work
// trees share a store, so each has its own key.
func (w Project) state() (dir, key string, err error) {
	root, err := realPath(w.Root)
	return filepath.Join(w.Store, "landing"), digest.Hex(root)[:16], err
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// locked runs work in this work tree's turn, after taking back any landing that was cut short.
func (w Project) locked(ctx context.Context, work func(*tree.Tree, tree.Undo) error) (recovered bool, err error) {
	dir, key, err := w.state()
	if err != nil {
		return false, err
	}
	state, err := tree.Make(dir, 0o700)
	if err != nil {
		return false, err
	}
	defer state.Close()
	lock, err := filelock.Acquire(ctx, filepath.Join(dir, key+".lock"))
	if err != nil {
		return false, fmt.Errorf("waiting for another landing: %w", err)
	}
	defer lock.Release()

	files, err := tree.Open(w.Root)
	if err != nil {
		return false, err
	}
	defer files.Close()
	undo := tree.Undo{Tree: state, Name: key + ".undo"}
	if recovered, err = files.Recover(undo); err != nil {
		return false, err
	}
	return recovered, work(files, undo)
}
