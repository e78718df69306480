package readiness

import (
	"context"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/kernel/state"
	"ledger-mcp/tools/ledger/proposals"
)

// IsReady reports whether an approved change could land now, but for checks that have yet to run.
func IsReady(ctx context.Context, c *verb.Call, change *ledger.Change, t *session.Target) bool {
	cleared := len(change.Rejections) == 0
	if t.Policy != nil {
		needs, err := PolicyNeeds(t.Policy.Policy, change)
		cleared = err == nil && len(needs) == 0 && FailedCheck(t.Policy.Policy, change.Proposal) == ""
	}
	return cleared && !landedUnrecorded(ctx, c, change.ID) && !waitsForDependency(ctx, c, change)
}

// PolicyNeeds returns what a policy still asks of a change, besides its checks.
func PolicyNeeds(p *policy.Policy, change *ledger.Change) ([]policy.Need, error) {
	entry, err := change.Open(change.Report)
	if err != nil {
		return nil, err
	}
	parsed, err := proposals.ParseDiff(entry)
	if err != nil {
		return nil, err
	}
	return BesidesChecks(Judge(p, change, parsed.Names(), "").Needs), nil
}

// waitsForDependency reports whether a change has a dependency that has landed nowhere, and
// is rejected or missing from the caller's work tree. An author's tree has its whole stack,
// so the tree alone would call every part ready.
func waitsForDependency(ctx context.Context, c *verb.Call, change *ledger.Change) bool {
	return len(change.Graph.Unmet(change.Proposal, func(p *rounds.Proposal) rounds.Presence {
		if p.Landing != nil {
			return rounds.Present
		}
		files, err := c.WorkTree()
		if err != nil || isRejected(p) {
			return rounds.Absent
		}
		presence, err := presenceOf(ctx, files.Has, change, p)
		if err != nil {
			return rounds.Absent // Landing it says what is wrong.
		}
		return presence
	})) > 0
}

// BuildsOnRejected reports whether a change has a dependency whose every revision is rejected, and has not landed.
func BuildsOnRejected(change *ledger.Change) bool {
	return len(change.Graph.Unmet(change.Proposal, func(p *rounds.Proposal) rounds.Presence {
		if p.Landing == nil && isRejected(p) {
			return rounds.Absent
		}
		return rounds.Present
	})) > 0
}

func isRejected(p *rounds.Proposal) bool {
	return p.Standing.Resolution == kernel.Rejected || p.Standing.Resolution == kernel.Contested
}

var hasLandedEvent = verb.Reads(func(tx *state.Tx, id string) (bool, error) {
	events, err := state.Log(tx, state.Filter{Type: activity.Landed, Correlation: id, Limit: 1})
	return len(events) > 0, err
})

// landedUnrecorded reports whether the journal has the landing of an open proposal. The first release signed no record of one.
func landedUnrecorded(ctx context.Context, c *verb.Call, id string) bool {
	landed, err := hasLandedEvent.Run(ctx, c, id)
	return err == nil && landed
}
