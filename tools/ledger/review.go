package ledger

import (
	"context"
	"strings"
	"time"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
)

// ReviewArgs are the arguments of ledger_review.
type ReviewArgs struct {
	Target   string   `json:"target"`
	Verdict  string   `json:"verdict"`
	To       string   `json:"to"`
	Findings []string `json:"findings"`
}

func review(ctx context.Context, c *verb.Call, args ReviewArgs) (*Minted, error) {
	verdict, err := kernel.ParseVerdict(args.Verdict)
	if err != nil {
		return nil, err
	}
	proposal, err := reviewed(c, strings.TrimSpace(args.Target), verdict)
	if err != nil {
		return nil, err
	}
	signer, err := signAs(ctx, c)
	if err != nil {
		return nil, err
	}
	draft := kernel.ReviewDraft{Proposal: proposal, Target: args.Target, To: args.To, Verdict: verdict, Findings: args.Findings}
	entry, notes, err := kernel.NewReview(draft, signer, time.Now())
	if err != nil {
		return nil, err
	}
	if proposal == nil {
		return mint(ctx, c, entry, func() bool { return isLocal(ctx, c, entry.To) }, notes)
	}
	minted, err := mint(ctx, c, entry, func() bool { return isLocal(ctx, c, proposal.To) && !isMirrored(c, proposal.ID) }, notes)
	if err != nil {
		return minted, err
	}
	for _, f := range c.Table {
		if f.Reviewed == nil {
			continue
		}
		if note := f.Reviewed(ctx, c, proposal.ID, minted.ID); note != "" {
			minted.Notes = append(minted.Notes, note)
		}
	}
	return minted, nil
}

// reviewed returns the entry that a review is of, or nil if the project does not hold it.
// One that fails to verify can be rejected, but not approved.
func reviewed(c *verb.Call, target string, verdict kernel.Verdict) (*kernel.Entry, error) {
	if !kernel.IsID(target) || !c.InProject() {
		return nil, nil
	}
	entry, report, err := c.Entry(target)
	switch {
	case fault.Is(err, fault.NotFound), err == nil && verdict == kernel.Reject:
		return entry, nil
	case err != nil:
		return nil, err
	}
	return entry, report.Err()
}
