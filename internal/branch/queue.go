// Package branch lands a change as a commit: it queues the landings of all a
// project's processes, makes the commit, and moves the branch.
//
// A move goes in this order:
//
//  1. The commit and its files are put on disk.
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

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/patch"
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
func (t *Turn) End() { t.lock.Release() }

// A Landing is a commit to make.
type Landing struct {
	// Move has all but its Commit.
	worktree.Move
	// Trees merged it, and Changes are what it does to its parent.
	Trees   *worktree.Trees
	Changes []patch.Change
	Message string
	// Allow is called when nothing else stands in the way, and its error stops the landing. It must not wait for a person.
	Allow func() (worktree.Receipt, error)
}

// Land makes the commit, and moves the branch to it along with the work tree that has it
// checked out. It returns the commit, whose receipt is then among [worktree.Project.Receipts].
func (t *Turn) Land(ctx context.Context, l Landing) (commit string, err error) {
	if l.Commit, err = l.Trees.Commit(ctx, l.Tree, l.Parent, l.Message); err != nil {
		return "", err
	}
	var receipt worktree.Receipt
	begun := false
	err = t.move(ctx, l, func() (_ worktree.Receipt, err error) {
		if receipt, err = l.Allow(); err != nil {
			return receipt, err
		}
		receipt.Move = l.Move
		err = t.project.BeginMove(&receipt)
		begun = err == nil
		return receipt, err
	})
	switch _, stuck := errors.AsType[refError](err); {
	case err == nil:
		return l.Commit, t.project.FinishMove(receipt)
	case begun && !stuck:
		return "", errors.Join(err, t.project.DropMove())
	}
	return "", err
}

// A refError is a failure of a move's last step. Its receipt stays, as after a kill.
type refError struct{ error }

func (e refError) Unwrap() error { return e.error }

// move takes the branch to l's commit. It calls begin before it changes anything.
func (t *Turn) move(ctx context.Context, l Landing, begin func() (worktree.Receipt, error)) error {
	c, err := openCheckout(ctx, t.project, l)
	if err != nil {
		return err
	}
	defer c.close()
	dir, from := t.project.Root, l.Parent
	t.Checkout = ""
	if c != nil {
		dir, t.Checkout = c.root, c.root // There git also locks HEAD, and writes its reflog.
	}
	if l.New {
		from = ""
	}
	update, err := git.LockRef(ctx, dir, refOf(l.Branch), from, l.Commit, "ledger-mcp land: "+subjectOf(l.Message))
	if err != nil {
		if now, unread := tip(ctx, dir, l.Branch); unread == nil && now != from {
			return ErrMoved
		}
		return err
	}
	defer update.Abort()
	switch {
	case c == nil:
		_, err = begin()
	case c.switched():
		err = ErrMoved
	default:
		err = c.trees.Advance(ctx, l.Changes, begin)
	}
	if err != nil {
		return err
	}
	moved := make(chan error)
	go func() { moved <- update.Commit() }()
	if c != nil {
		c.trees.Refresh(context.WithoutCancel(ctx))
	}
	if err := <-moved; err != nil {
		return refError{fmt.Errorf("%w; the next landing or check will move the branch", err)}
	}
	return nil
}

// CanLand returns the refusal that the branch's checkout would give l now. It writes nothing.
func CanLand(ctx context.Context, project worktree.Project, l Landing) error {
	c, err := openCheckout(ctx, project, l)
	if c == nil {
		return err
	}
	defer c.close()
	return c.trees.CanAdvance(ctx, l.Changes)
}

func refOf(branch string) string { return "refs/heads/" + branch }

// tip returns a branch's commit, or "" if there is no such branch.
func tip(ctx context.Context, dir, branch string) (string, error) {
	commit, err := git.Line(ctx, dir, "rev-parse", "--quiet", "--verify", refOf(branch))
	if git.ExitCode(err) == 1 {
		return "", nil
	}
	return commit, err
}
