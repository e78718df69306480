package readiness

import (
	"cmp"
	"context"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/proposals"
)

// A PresenceTest says what one tree shows of a patch.
type PresenceTest func(context.Context, *patch.Patch) (rounds.Presence, error)

// UnmetIn returns what a tree lacks for a change to land, in the order in which to land it. It looks for each diff once.
func UnmetIn(ctx context.Context, has PresenceTest, change *ledger.Change) (unmet []rounds.Dependency, failure error) {
	known := map[*rounds.Proposal]rounds.Presence{}
	unmet = change.Graph.Unmet(change.Proposal, func(p *rounds.Proposal) rounds.Presence {
		if _, judged := known[p]; !judged {
			presence, err := presenceOf(ctx, has, change, p)
			known[p], failure = presence, cmp.Or(failure, err)
		}
		return known[p]
	})
	return unmet, failure
}

// unmetHere returns the dependencies that the caller's work tree lacks. Under a policy it returns those that
// the target lacks if they are fewer, since a commit lands there and the caller's worktree may be behind it.
func unmetHere(ctx context.Context, c *verb.Call, target *session.Target, change *ledger.Change) ([]rounds.Dependency, error) {
	files, err := c.WorkTree()
	if err != nil {
		return nil, err
	}
	inTree, err := UnmetIn(ctx, files.Has, change)
	if err != nil || len(inTree) == 0 || target.Policy == nil {
		return inTree, err
	}
	trees, err := files.OpenTrees(ctx)
	if err != nil {
		return nil, err
	}
	defer trees.Close()
	targetHas := func(ctx context.Context, p *patch.Patch) (rounds.Presence, error) {
		return trees.Shows(ctx, target.Commit, p)
	}
	if onTarget, err := UnmetIn(ctx, targetHas, change); err != nil || len(onTarget) < len(inTree) {
		return onTarget, err
	}
	return inTree, nil
}

func presenceOf(ctx context.Context, has PresenceTest, change *ledger.Change, p *rounds.Proposal) (rounds.Presence, error) {
	entry, err := change.Open(p.Report)
	if err != nil {
		return rounds.Absent, err
	}
	if parsed, unsound := proposals.ParseDiff(entry); unsound == nil {
		return has(ctx, parsed)
	}
	return rounds.Absent, nil // No tree has a proposal without a sound diff.
}
