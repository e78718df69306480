package readiness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
)

const actionAllow = "allow"

// WithPolicy calls then with the target of a landing onto a branch ("" for the
// default) and its policy, which is nil if there is none. If the person has yet to
// allow that policy it asks them, waits up to wait, and fails with human-required
// unless they do. A handler must return its result, as with [verb.AwaitAnswer].
//
// [session.Session.Target] gives the same target, and never asks.
func WithPolicy[R any](ctx context.Context, c *verb.Call, onto string, wait time.Duration, then func(context.Context, *session.Target) (*R, error)) (*R, error) {
	target, q, err := RequireAllowance(ctx, c, onto)
	if err != nil {
		return nil, err
	}
	if target.Allowed {
		return then(ctx, target)
	}
	return verb.AwaitAnswer(ctx, c, q, wait, func(ctx context.Context, q gate.Question) (*R, error) {
		if q.Status == gate.Deny {
			return nil, ErrNotAllowed(q)
		}
		// The policy may have changed meanwhile, or have been allowed in another way.
		target, q, err := RequireAllowance(ctx, c, onto)
		if err != nil {
			return nil, err
		}
		if !target.Allowed {
			return nil, ErrNotAllowed(q)
		}
		return then(ctx, target)
	})
}

// RequireAllowance returns the target, and if its policy is not allowed the
// question that asks for that. It turns the person's approval into an allowance.
func RequireAllowance(ctx context.Context, c *verb.Call, onto string) (*session.Target, gate.Question, error) {
	target, err := c.Target(ctx, onto)
	if err != nil || target.Allowed {
		return target, gate.Question{}, err
	}
	project, err := c.Project()
	if err != nil {
		return nil, gate.Question{}, err
	}
	wanted := target.Allowance
	q, err := c.RequireApproval(ctx, gate.Request{
		Question: fmt.Sprintf("Allow the policy of %s from now on?", filepath.Base(project.Root)), Context: wanted.Shown,
		Action: actionAllow, Digest: digest.Parts(c.HomeID(), wanted.Kind, wanted.Subject, wanted.Digest),
	})
	if err != nil || q.Status != gate.Go {
		return target, q, err
	}
	target.Allowed, target.Allowance.GivenAt = true, time.Now()
	return target, q, c.Allow(ctx, wanted)
}

// pendingError is a refusal that lasts until the person answers a question.
type pendingError struct {
	error
	question string
}

func (e pendingError) Unwrap() error { return e.error }

// PendingAllowance returns the id of the question that err waits for, if that asks for an allowance, and else "".
func PendingAllowance(err error) string {
	pending, _ := errors.AsType[pendingError](err)
	return pending.question
}

// ErrNotAllowed is the refusal for a policy that the person, asked by q, has not allowed.
func ErrNotAllowed(q gate.Question) error {
	if q.Status == gate.Pending {
		refusal := fault.New(gate.HumanRequired, "a person has yet to allow this repository's policy (%s)", q.ID)
		return pendingError{refusal.WithHint("%s Then call again.", verb.WhereToAnswer(q.ID)), q.ID}
	}
	return fault.New(gate.HumanRequired, "the person did not allow this repository's policy%s", verb.Saying(q)).
		WithHint("Nothing lands under it until they run `ledger-mcp allow`.")
}
