package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/patch"
)

// Project is a work tree on which patches land.
type Project struct {
	Root  string
	Store string // holds each landing's receipt until the journal has it
	Home  string // guarded, like Store, should it lie inside Root
}

// Plan works out what landing p would do now, or why it could not. It writes
// nothing, so it refuses if a landing that was cut short is in the way.
func (w Project) Plan(ctx context.Context, p *patch.Patch) (Plan, error) {
	t, err := w.open()
	if err != nil {
		return Plan{}, err
	}
	defer t.close()
	if err := t.share(ctx); err != nil {
		return Plan{}, err
	}
	cut, err := t.interrupted()
	if err != nil {
		return Plan{}, err
	}
	plan, err := w.plan(ctx, t.files, p)
	if cut != nil && !cut.Whole {
		names := p.Files()
		for _, c := range plan.Changes {
			names = append(names, patch.Label(c.Name))
		}
		if cut.touches(names) {
			return Plan{}, cut.Err()
		}
	}
	return plan, err
}

// Land writes all of p or none of it. Landings on one work tree take turns,
// across processes, and each first recovers one that was cut short. Within its
// turn, and just before writing, Land calls allow, whose error stops it; allow
// must not wait for a person. Once p has landed, its receipt is among [Project.Receipts].
func (w Project) Land(ctx context.Context, p *patch.Patch, allow func(Plan) (Receipt, error)) (Plan, error) {
	t, err := w.open()
	if err != nil {
		return Plan{}, err
	}
	defer t.close()
	if err := t.acquire(ctx); err != nil {
		return Plan{}, err
	}
	if _, err := t.recover(ctx); err != nil {
		return Plan{}, err
	}
	plan, err := w.plan(ctx, t.files, p)
	if err != nil || len(plan.Changes) == 0 {
		return plan, err
	}
	receipt, err := allow(plan)
	if err != nil {
		return plan, err
	}
	receipt.Key = newReceiptKey()
	note, err := json.Marshal(receipt)
	if err != nil {
		return plan, err
	}
	undo := t.undo()
	undo.Marks = w.marksIfGitWorks
	return plan, undo.Apply(ctx, plan.writes, note)
}

// turn is one process's use of a work tree.
type turn struct {
	Project
	files *tree.Tree
	dir   string // holds the lock, and during a landing the means to undo it
	lock  *filelock.Lock
}

func (w Project) open() (t *turn, err error) {
	t = &turn{Project: w}
	if t.dir, err = workspace.LandingDir(w.Root, w.Store); err != nil {
		return nil, err
	}
	t.files, err = tree.Open(w.Root)
	return t, err
}

func (t *turn) close() {
	t.lock.Release()
	_ = t.files.Close()
}

func (t *turn) lockFile() string { return filepath.Join(t.dir, "lock") }

// acquire waits until no other process is landing in the work tree.
func (t *turn) acquire(ctx context.Context) error {
	state, err := tree.Make(t.dir, 0o700)
	if err != nil {
		return err
	}
	defer state.Close()
	if t.lock, err = filelock.Acquire(ctx, t.lockFile()); err != nil {
		return fmt.Errorf("waiting for another landing: %w", err)
	}
	return nil
}

// share is acquire for a reader. With no lock file, nothing has landed here.
func (t *turn) share(ctx context.Context) (err error) {
	if t.lock, err = filelock.Share(ctx, t.lockFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("waiting for another landing: %w", err)
	}
	return nil
}

func (t *turn) undo() tree.Undo {
	return tree.Undo{Tree: t.files, Dir: t.dir, Marks: t.marks, Finished: t.saveReceipt}
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}
