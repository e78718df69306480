package ledger

import (
	"cmp"
	"context"
	"slices"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/tools/ledger/proposals"
)

// The verbs by which a person sets a rejection aside. Both take the review's id.
var (
	// ShowRejection returns what the person reads first.
	ShowRejection = verb.ForPerson("dismiss", showRejection).AtTerminal()
	// Dismiss signs the dismissal.
	Dismiss = verb.ForPerson("dismiss", dismiss).AtTerminal()
)

// A Rejection is a review that rejects a proposal of the project.
type Rejection struct {
	Review, Proposal *kernel.Entry
	Signer           kernel.Signer
	// Dismissed is set if a person has set it aside already.
	Dismissed bool
}

// DismissArgs are the arguments of [Dismiss].
type DismissArgs struct{ ID, Reason string }

// Dismissed is the result of [Dismiss].
type Dismissed struct{ Notes []string }

func showRejection(_ context.Context, c *verb.Call, id string) (*Rejection, error) {
	review, report, err := c.Entry(id)
	if err := cmp.Or(err, report.Err()); err != nil {
		return nil, err
	}
	if review.Verdict != kernel.Reject || !kernel.IsID(review.Target) {
		return nil, fault.Invalid("`ledger-mcp show PROPOSAL` gives the ids of its rejections.", "%s is not a rejection of a proposal", review.ID)
	}
	proposal, change, err := proposals.HeldChange(c, review.Target)
	if err != nil {
		return nil, err
	}
	dismissed := slices.Contains(change.Standing.Ignored, kernel.Ignored{ID: review.ID, Reason: kernel.Dismissed})
	if !dismissed && !slices.Contains(change.Standing.Reviews, review.ID) {
		return nil, fault.Invalid("`ledger-mcp show "+proposal.ID+"` gives the reviews that count.", "%s does not count, so there is nothing to dismiss", review.ID)
	}
	return &Rejection{Review: review, Proposal: proposal, Signer: report.Signer, Dismissed: dismissed}, nil
}

func dismiss(ctx context.Context, c *verb.Call, args DismissArgs) (*Dismissed, error) {
	rejection, err := showRejection(ctx, c, args.ID)
	if err != nil {
		return nil, err
	}
	if rejection.Dismissed {
		return &Dismissed{}, nil
	}
	signer, err := proposals.SignAs(ctx, c)
	if err != nil {
		return nil, err
	}
	// The person can simply reword a reason that looks like a secret.
	signer.From, signer.AllowSecrets = c.Origin(ctx).String()+"/"+agent.Human, nil
	c.Agent = agent.Human
	_, err = proposals.MintRecord(ctx, c, kernel.RecordDraft{
		Type: kernel.Dismissal, Proposal: rejection.Proposal.Digest,
		Details: map[string]string{kernel.DetailReview: rejection.Review.Digest, kernel.DetailReason: args.Reason},
	}, signer)
	return verb.Succeeded(Dismissed{proposals.RecordNotes(c, rejection.Proposal)}, err)
}
