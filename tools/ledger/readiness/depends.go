package readiness

import (
	"cmp"
	"context"

	"ledger-mcp/internal/ledger"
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
