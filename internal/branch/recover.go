package branch

import (
	"context"
	"errors"
	"fmt"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
)

// Recover deals with a move that a kill cut short, and returns a sentence on what it did.
// If there is none it returns "" and creates nothing. It does not wait for the queue,
// since whoever has the turn has dealt with it.
func Recover(ctx context.Context, project worktree.Project) (string, error) {
	if receipt, err := project.PendingMove(); receipt == nil {
		return "", err
	}
	lock, err := filelock.Try(lockFile(project))
	if errors.Is(err, filelock.ErrHeld) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	t := &Turn{project: project, lock: lock}
	defer t.End()
	return t.recover(ctx)
}

// Unfinished is [worktree.Project.Unfinished] that also knows of a move that was cut short, in any work tree.
func Unfinished(project worktree.Project) error {
	receipt, err := project.PendingMove()
	if err != nil {
		return err
	}
	if receipt == nil {
		return project.Unfinished()
	}
	if running, err := filelock.Held(lockFile(project)); running || err != nil {
		return err
	}
	return fault.New(worktree.CutShort, "the landing of %s on %s was cut short", receipt.ID, frame.Line(receipt.Move.Branch)).
		WithHint("Run `ledger-mcp check`, or land any proposal, to complete it.")
}

// recover completes the pending move, or fails while git is busy. If that is no longer possible it gives the move up,
// which loses nothing: the branch stays where it is, and the proposal can land again.
func (t *Turn) recover(ctx context.Context) (string, error) {
	receipt, err := t.project.PendingMove()
	if receipt == nil {
		return "", err
	}
	m := receipt.Move
	what := fmt.Sprintf("the landing of %s on %s was cut short", receipt.ID, frame.Line(m.Branch))
	failure := t.complete(ctx, *receipt)
	if failure != nil { // The branch may have moved just before the kill.
		switch moved, err := (git.Command{Dir: t.project.Root}).IsAncestor(ctx, m.Commit, refOf(m.Branch)); {
		case err != nil:
			return "", err
		case moved:
		case fault.Is(failure, worktree.CheckoutBusy):
			return "", fault.From(fmt.Errorf("%s, and cannot be completed yet: %w", what, failure)).WithHint("Nothing else is committed meanwhile. Land again once that is over.")
		default:
			return fmt.Sprintf("%s, and is given up (%s); files that it had finished writing are uncommitted edits, and it can land again",
				what, fault.From(failure).Message), t.project.DropMove()
		}
	}
	return fmt.Sprintf("%s, and is now complete as %.12s", what, m.Commit), t.project.FinishMove(*receipt)
}

func (t *Turn) complete(ctx context.Context, receipt worktree.Receipt) error {
	trees, err := t.project.OpenTrees(ctx)
	if err != nil {
		return err
	}
	defer trees.Close()
	l := Landing{ID: receipt.ID, Move: receipt.Move, Trees: trees, Message: receipt.Title}
	// Files that are half written are taken back first, in case the move is given up.
	if root, err := checkedOutIn(ctx, t.project.Root, l); root != "" && err == nil {
		if _, err := at(t.project, root).Recover(ctx); err != nil {
			return err
		}
	}
	if l.Merged.Changes, err = trees.Between(ctx, l.Parent, l.Commit); err != nil {
		return err
	}
	return t.move(ctx, l, func() (string, error) { return l.Commit, nil }, func(worktree.Move) error { return nil })
}
