package landing

import (
	"context"
	"fmt"

	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/proposals"
)

func (l *landing) isByCaller(ctx context.Context) bool {
	return l.entry.From == proposals.AuthorLabel(ctx, l.Call)
}

// howToCatchUp is for a work tree on a topic branch that has the change, and whose next proposal would repeat it.
// The commit is made, so a failure only leaves the advice out.
func (c *candidate) howToCatchUp(ctx context.Context) string {
	const behind = "This work tree is not on the commit. Before more work here, "
	presence, err := c.tree.Has(ctx, c.patch)
	if err != nil || presence == rounds.Absent || presence == rounds.Unclear && !c.isByCaller(ctx) {
		return ""
	}
	if command, err := c.trees.CatchUp(ctx, c.patch, presence, c.target.Commit, c.result.Commit); command != "" && err == nil {
		return fmt.Sprintf(behind+"run `%s`, which keeps your other edits, unstaged.", command)
	}
	return fmt.Sprintf(behind+"commit what you want to keep, and merge %.12s or rebase onto it.", c.result.Commit)
}

// adviseAuthor adds to a refusal for edits in the way that they may be the author's own further work.
func (l *landing) adviseAuthor(ctx context.Context, err error) error {
	if !fault.Is(err, worktree.CheckoutConflict) || !l.isByCaller(ctx) {
		return err
	}
	refusal := fault.From(err)
	return refusal.WithHint("If you have changed the proposal's own lines since, propose that as a revision, and land it instead. Otherwise: %s", refusal.Hint)
}
