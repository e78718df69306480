package branch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/worktree"
)

// A Landing is a commit to make.
type Landing struct {
	ID string // the proposal's
	// Move has all but its Commit.
	worktree.Move
	// Trees merged it onto its parent.
	Trees   *worktree.Trees
	Merged  worktree.Merged
	Message string
	// Allow is called when nothing else stands in the way, and its error stops the landing. It must not wait for a person.
	Allow func() (worktree.Receipt, error)
}

// Land makes the commit, and moves the branch to it along with the work tree that has it
// checked out. It returns the commit, whose receipt is then among [worktree.Project.Receipts].
func (t *Turn) Land(ctx context.Context, l Landing) (string, error) {
	commit := begin(func() (string, error) { return l.Trees.Commit(ctx, l.Merged, l.Parent, l.Message) })
	defer commit() //nolint:errcheck // It must have ended before its trees are closed.
	// Nothing is locked or planned while signing waits for a person.
	if signs, err := l.Trees.SignsCommits(); signs || err != nil {
		if _, err := commit(); err != nil {
			return "", err
		}
	}
	var receipt worktree.Receipt
	begun := false
	err := t.move(ctx, l, commit, func(m worktree.Move) (err error) {
		if receipt, err = l.Allow(); err != nil {
			return err
		}
		receipt.Move = m
		err = t.project.BeginMove(&receipt)
		begun = err == nil
		return err
	})
	switch _, stuck := errors.AsType[refError](err); {
	case err == nil:
		return receipt.Move.Commit, t.project.FinishMove(receipt)
	case begun && !stuck:
		return "", errors.Join(err, t.project.DropMove())
	}
	return "", err
}

// begin runs work in the background, and returns the way to wait for its result.
func begin[T any](work func() (T, error)) func() (T, error) {
	result := sync.OnceValues(work)
	go result() //nolint:errcheck // Each caller gets the same.
	return result
}

// A refError is a failure of a move's last step. Its receipt stays, as after a kill.
type refError struct{ error }

func (e refError) Unwrap() error { return e.error }

// move takes the branch to a commit, which may still be in the making. It calls allow before it changes anything.
func (t *Turn) move(ctx context.Context, l Landing, commit func() (string, error), allow func(worktree.Move) error) error {
	c, err := openCheckout(ctx, t.project, l)
	if err != nil {
		return err
	}
	t.Checkout = ""
	if c != nil {
		t.Checkout = c.root
	}
	locked := begin(func() (*git.RefUpdate, error) { return t.lockBranch(ctx, l, c, commit) })
	ready := func() (_ string, err error) {
		if _, err := locked(); err != nil {
			return "", err
		}
		m := l.Move
		if m.Commit, err = commit(); err == nil {
			err = allow(m)
		}
		return m.Commit, err
	}
	if c == nil {
		_, err = ready()
	} else {
		err = t.advance(ctx, c, worktree.Advance{ID: l.ID, Move: l.Move, Changes: l.Merged.Changes, Begin: ready})
	}
	update, unlocked := locked()
	defer update.Abort()
	if err := cmp.Or(unlocked, err); err != nil { // If the branch has moved, that is why its work tree does not fit.
		return err
	}
	if err := update.Commit(); err != nil {
		return refError{fmt.Errorf("%w; the next landing or check will move the branch", err)}
	}
	return nil
}

// advance returns once the checkout has its new files and index, and closes it. The tidying up goes
// on until [Turn.End]. What fails there is left to the next landing in that work tree, as after a kill.
func (t *Turn) advance(ctx context.Context, c *checkout, to worktree.Advance) error {
	outcome := make(chan error, 2)
	to.Done = func() {
		t.tidying.Go(func() { c.trees.Refresh(context.WithoutCancel(ctx), to.Changes) })
		outcome <- nil
	}
	t.tidying.Go(func() {
		defer c.close()
		outcome <- c.trees.Advance(ctx, to)
	})
	return <-outcome
}

// lockBranch waits for the commit, and has git lock the branch for it, in its checkout if there is one: there git also locks HEAD, and writes its reflog.
func (t *Turn) lockBranch(ctx context.Context, l Landing, c *checkout, commit func() (string, error)) (*git.RefUpdate, error) {
	dir, from := cmp.Or(t.Checkout, t.project.Root), l.Parent
	if l.New {
		from = ""
	}
	update, err := git.StartRefUpdate(dir, "ledger-mcp land: "+subjectOf(l.Message))
	if err != nil {
		return nil, err
	}
	to, err := commit()
	if err != nil {
		return update, err
	}
	if err := update.Lock(refOf(l.Branch), from, to); err != nil {
		if now, unread := tip(ctx, dir, l.Branch); unread == nil && now != from {
			err = ErrMoved
		}
		return update, err
	}
	if c != nil && c.hasLeft(ctx, l.Branch) {
		return update, ErrMoved
	}
	return update, nil
}

// CanLand returns the refusal that the branch's checkout would give l now. It writes nothing.
func CanLand(ctx context.Context, project worktree.Project, l Landing) error {
	c, err := openCheckout(ctx, project, l)
	if c == nil {
		return err
	}
	defer c.close()
	return c.trees.CanAdvance(ctx, l.Merged.Changes)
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
