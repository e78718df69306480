package tools

import (
	"context"
	"strings"
	"time"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
)

type reviewArgs struct {
	Target   string   `json:"target"`
	Verdict  string   `json:"verdict"`
	To       string   `json:"to"`
	Findings []string `json:"findings"`
}

func review(ctx context.Context, c *call, args reviewArgs) (*Minted, error) {
	verdict, err := kernel.ParseVerdict(args.Verdict)
	if err != nil {
		return nil, err
	}
	proposal, err := c.reviewed(strings.TrimSpace(args.Target), verdict)
	if err != nil {
		return nil, err
	}
	author, err := c.entryAuthor(ctx)
	if err != nil {
		return nil, err
	}
	draft := kernel.ReviewDraft{Proposal: proposal, Target: args.Target, To: args.To, Verdict: verdict, Findings: args.Findings}
	entry, notes, err := kernel.NewReview(draft, author, time.Now())
	if err != nil {
		return nil, err
	}
	if proposal == nil {
		return c.mint(ctx, entry, func() bool { return c.isLocal(ctx, entry.To) }, notes)
	}
	minted, err := c.mint(ctx, entry, func() bool { return c.isLocal(ctx, proposal.To) && !c.isMirrored(proposal.ID) }, notes)
	if err != nil {
		return minted, err
	}
	if done, err := c.answerReviewRequests(ctx, proposal.ID, minted.ID); err != nil {
		minted.Notes = append(minted.Notes, "A task that asked for this review may still be open: "+Refusal(err).Message)
	} else if len(done) > 0 {
		minted.Notes = append(minted.Notes, "It completes "+frame.Summary(done)+".")
	}
	return minted, nil
}

// reviewed returns the entry that a review is of, or nil if the project does not hold it.
// One that fails to verify can be rejected, but not approved.
func (c *call) reviewed(target string, verdict kernel.Verdict) (*kernel.Entry, error) {
	if !kernel.IsID(target) || !c.inProject() {
		return nil, nil
	}
	entry, report, err := c.openByID(target)
	switch {
	case fault.Is(err, fault.NotFound), err == nil && verdict == kernel.Reject:
		return entry, nil
	case err != nil:
		return nil, err
	}
	return entry, report.Err()
}
