package readiness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/home"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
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
// Nobody is asked to allow a client that is missing.
func WithReviewer[R any](ctx context.Context, c *verb.Call, client string, then func(context.Context) (*R, error)) (*R, error) {
	require := func(ctx context.Context) (*gate.Question, error) {
		if allowed, err := MayStartReviewer(c, client); allowed || err != nil {
			return nil, err
		}
		if _, err := clients.FindReviewer(client); err != nil {
			return nil, fmt.Errorf("nothing was done: %w", err)
		}
		wanted, _ := ReviewerAllowance(client) // MayStartReviewer has checked the name.
		return c.AskAllowance(ctx, "Let agents start "+client+" as a reviewer from now on?", wanted)
	}
	refusal := func(q gate.Question) error {
		if q.Status != gate.Pending {
			return fault.New(gate.HumanRequired, "nothing was done: the person did not allow %s as a reviewer%s", client, verb.Saying(q)).WithHint("Go on without it.")
		}
		pending := fault.New(gate.HumanRequired, "nothing was done: a person has yet to allow %s as a reviewer (%s)", client, q.ID)
		return pendingError{pending.WithHint("%s Or they run `ledger-mcp allow --reviewer %s`. Then call again.", verb.WhereToAnswer(q.ID), client), q.ID}
	}
	var wait time.Duration
	if c.CanShow != nil {
		wait = verb.PersonWait
	}
	return whenAllowed(ctx, c, wait, require, refusal, then)
}
