package tools

import (
	"context"
	"strings"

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
	draft := kernel.Entry{Findings: args.Findings, Header: kernel.Header{
		Kind: kernel.Review, To: strings.TrimSpace(args.To), Target: strings.TrimSpace(args.Target), Verdict: kernel.Verdict(strings.ToUpper(strings.TrimSpace(args.Verdict))),
	}}
	if draft.Verdict != kernel.Approve && draft.Verdict != kernel.Reject {
		return nil, fault.Invalid("Write one of those two words.", "verdict: %q is neither approved nor rejected", frame.Clip(args.Verdict, 40))
	}
	proposal, notes, err := c.reviewed(ctx, draft.Header)
	if err != nil {
		return nil, err
	}
	if proposal == nil {
		if draft.To == "" {
			return nil, fault.Invalid("Give to, or first save the proposal with ledger_import.", "to: missing, and the target is no proposal that this project holds")
		}
		return c.mint(ctx, draft, func() bool { return c.isLocal(ctx, draft.To) }, notes)
	}
	if draft.TargetDigest = proposal.Digest; draft.To == "" {
		draft.To = proposal.From
	}
	minted, err := c.mint(ctx, draft, func() bool { return c.isLocal(ctx, proposal.To) && !c.isMirrored(proposal.ID) }, notes)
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

// reviewed returns the proposal that a review is of, or nil if the project does not hold it.
func (c *call) reviewed(ctx context.Context, review kernel.Header) (*kernel.Entry, []string, error) {
	if !kernel.IsID(review.Target) {
		if strings.HasPrefix(strings.ToLower(review.Target), "ldg-") {
			return nil, nil, fault.Invalid("Copy the whole id from ledger_list.", "target: an id is ldg- and 16 lower-case hex digits")
		}
		return nil, nil, nil
	}
	unheld := []string{"This project holds no verified copy of the proposal, so the review is bound to its id and not to its whole digest."}
	if !c.inProject() {
		return nil, unheld, nil
	}
	proposal, report, err := c.openByID(review.Target)
	switch {
	case fault.Is(err, fault.NotFound), err == nil && !report.OK() && review.Verdict == kernel.Reject:
		return nil, unheld, nil
	case err != nil:
		return nil, nil, err
	case !report.OK():
		return nil, nil, report.Err()
	case proposal.Kind != kernel.Proposal:
		return nil, nil, errNotAProposal(proposal.ID)
	case proposal.From == c.author(ctx) && review.Verdict == kernel.Approve:
		return proposal, []string{"An author's approval of their own proposal does not count."}, nil
	}
	return proposal, nil, nil
}
