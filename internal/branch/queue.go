// Package branch lands a change as a commit: it queues the landings of all a
// project's processes, makes the commit, and moves the branch.
//
// A move goes in this order:
//
//  1. The commit and its files are put on disk. Meanwhile the work tree's new files are staged beside it.
//  2. Git locks the branch, provided that it is still at the commit's parent.
//  3. The move's receipt is saved. From here on, a kill is followed by completing the move.
//  4. The work tree that has the branch checked out gets the files, and then its index does.
//  5. The branch moves.
//
// So the branch is always at the old commit or the new, and a work tree is never behind
// its branch, which would look like a staged revert for the next "git commit" to take.
package branch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/worktree"
)

// ErrMoved means that someone else moved, made or left the branch first. Nothing was changed: merge and check again.
var ErrMoved = errors.New("the branch has moved")

// A Turn is one landing's place at the head of the queue.
type Turn struct {
	// Recovered says what became of a landing that was cut short before this turn, if there was one.
	Recovered string
	// Checkout is the work tree that has the branch of the last [Turn.Land] checked out, if one does.
	Checkout string

	project worktree.Project
	lock    *filelock.Lock
	tidying sync.WaitGroup
}

func lockFile(project worktree.Project) string { return filepath.Join(project.Store, "queue.lock") }

// Wait returns once no other landing of the project has a turn, and any that was cut short is dealt with.
// If it has to wait it first calls busy, whose error stops it.
func Wait(ctx context.Context, project worktree.Project, busy func() error) (*Turn, error) {
	store, err := tree.Make(project.Store, 0o700)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	t := &Turn{project: project}
	if t.lock, err = filelock.Try(lockFile(project)); errors.Is(err, filelock.ErrHeld) {
		if err := busy(); err != nil {
			return nil, err
		}
		t.lock, err = filelock.Acquire(ctx, lockFile(project))
	}
	if err != nil {
		return nil, fmt.Errorf("waiting for another landing: %w", err)
	}
	if t.Recovered, err = t.recover(ctx); err != nil {
		t.End()
		return nil, err
	}
	return t, nil
}

// End lets the next landing go.
func (t *Turn) End() {
	t.tidying.Wait()
	t.lock.Release()
}
