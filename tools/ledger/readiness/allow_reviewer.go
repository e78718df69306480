package readiness

import (
	"context"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/home"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
)

// ReviewerAllowance returns what agents need in order to start a client as a reviewer.
func ReviewerAllowance(client string) (home.Allowance, error) {
	if !slices.Contains(clients.Reviewers(), client) {
		return home.Allowance{}, fault.Invalid("Choose from "+strings.Join(clients.Reviewers(), ", ")+".", "there is no headless reviewer %.40q", client)
	}
	return home.Allowance{Kind: home.Reviewer, Subject: client, Shown: "Agents in this project may start " + client + " as a headless reviewer, for any proposal and its revisions.\n" +
		"Each run uses your account with it, and may send the project's files to its provider.\n"}, nil
}

// MayStartReviewer reports whether the caller is a person, or has their allowance.
func MayStartReviewer(c *verb.Call, client string) (bool, error) {
	wanted, err := ReviewerAllowance(client)
	if err != nil {
		return false, err
	}
	given, err := c.Allowances()
	return given.Cover(wanted) || c.Identity().Kind == agent.Person, err
}

// WithReviewer calls then if the caller may start a client, and otherwise asks the person first, as [WithPolicy] does.
func WithReviewer[R any](ctx context.Context, c *verb.Call, client string, then func(context.Context) (*R, error)) (*R, error) {
	if allowed, err := MayStartReviewer(c, client); err != nil {
		return nil, err
	} else if allowed {
		return then(ctx)
	}
	wanted, _ := ReviewerAllowance(client) // MayStartReviewer has checked the name
	request := gate.Request{
		Question: "Let agents start " + client + " as a reviewer from now on?", Context: wanted.Shown,
		Action: actionAllow, Digest: digest.Parts(c.HomeID(), wanted.Kind, wanted.Subject),
	}
	q, err := c.AskApproval(ctx, request)
	if err != nil {
		return nil, err
	}
	var wait time.Duration
	if c.CanShow != nil {
		wait = verb.PersonWait
	}
	return verb.AwaitAnswer(ctx, c, q, wait, func(ctx context.Context, q gate.Question) (_ *R, err error) {
		if q.Status == gate.Go {
			if q, err = c.RequireApproval(ctx, request); err != nil {
				return nil, err
			}
		}
		switch q.Status {
		case gate.Go:
			if err := c.Allow(ctx, wanted); err != nil {
				return nil, err
			}
			return then(ctx)
		case gate.Pending:
			refusal := fault.New(gate.HumanRequired, "nothing was done: a person has yet to allow %s as a reviewer (%s)", client, q.ID)
			return nil, pendingError{refusal.WithHint("%s Or they run `ledger-mcp allow --reviewer %s`. Then call again.", verb.WhereToAnswer(q.ID), client), q.ID}
		}
		return nil, fault.New(gate.HumanRequired, "nothing was done: the person did not allow %s as a reviewer%s", client, verb.Saying(q)).WithHint("Go on without it.")
	})
}
