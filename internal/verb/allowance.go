package verb

import (
	"context"
	"slices"

	"ledger-mcp/internal/home"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

const actionAllow = "allow"

// GiveAllowance is the approval that asks for an allowance. That is for all agents, so one go answers all who asked.
var GiveAllowance = Action{Name: actionAllow, Decided: func(tx *state.Tx, q gate.Question, _ string) error {
	if q.Status != gate.Go {
		return nil
	}
	return gate.Grant(tx, actionAllow, q.Digest, q.Channel)
}}

func (c *Call) allowanceDigest(a home.Allowance) string {
	return digest.Parts(c.HomeID(), a.Kind, a.Subject, a.Digest)
}

// AskAllowance asks the person for an allowance, and keeps it once they have agreed. Until then it returns the question.
func (c *Call) AskAllowance(ctx context.Context, question string, wanted home.Allowance) (*gate.Question, error) {
	q, err := c.RequireApproval(ctx, gate.Request{Question: question, Context: wanted.Shown, Action: actionAllow, Digest: c.allowanceDigest(wanted)})
	if err != nil || q.Status != gate.Go {
		return &q, err
	}
	return nil, c.Allow(ctx, wanted, q.Channel)
}

// Allow keeps an allowance that the person has given through a channel, and answers the open questions that ask for it.
func (c *Call) Allow(ctx context.Context, given home.Allowance, channel string) error {
	earlier, err := c.Allowances()
	if err != nil {
		return err
	}
	replaced := slices.DeleteFunc(earlier, earlier.With(given).Cover)
	if err := c.VoidApprovalsOf(ctx, replaced); err != nil {
		return err
	}
	if err := c.Session.Allow(ctx, given); err != nil || c.ExistingStore() == "" {
		return err
	}
	_, err = Writes(func(tx *state.Tx, _ None) (None, error) {
		if channel == gate.Relayed {
			tx.Actor.Agent = c.Agent
		}
		return None{}, gate.Grant(tx, actionAllow, c.allowanceDigest(given), channel)
	}).AsPerson(ctx, c, None{}, 0)
	return err
}

// VoidApprovalsOf voids the unused approvals of allowances that are revoked or replaced, since each would give one again.
func (c *Call) VoidApprovalsOf(ctx context.Context, ended home.Allowances) error {
	if len(ended) == 0 || c.ExistingStore() == "" {
		return nil
	}
	_, err := Writes(func(tx *state.Tx, _ None) (None, error) {
		for _, a := range ended {
			gate.Revoke(tx, actionAllow, c.allowanceDigest(a))
		}
		return None{}, nil
	}).Run(ctx, c, None{})
	return err
}
