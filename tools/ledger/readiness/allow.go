package readiness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
)

// WithPolicy calls then with the target of a landing onto a branch ("" for the
// default) and its policy, which is nil if there is none. If the person has yet to
// allow that policy it asks them, waits up to wait, and fails with human-required
// unless they do. A handler must return its result, as with [verb.AwaitAnswer].
//
// [session.Session.Target] gives the same target, and never asks.
func WithPolicy[R any](ctx context.Context, c *verb.Call, onto string, wait time.Duration, then func(context.Context, *session.Target) (*R, error)) (*R, error) {
	var target *session.Target
	require := func(ctx context.Context) (unmet *gate.Question, err error) {
		target, unmet, err = RequireAllowance(ctx, c, onto)
		return unmet, err
	}
	refusal := func(q gate.Question) error { return ErrNotAllowed(target, q) }
	return whenAllowed(ctx, c, wait, require, refusal, func(ctx context.Context) (*R, error) { return then(ctx, target) })
}

// whenAllowed calls then once require finds an allowance. Until then that returns the question
// which asks for one. If the person has not agreed within wait, the result is the question's refusal.
func whenAllowed[R any](ctx context.Context, c *verb.Call, wait time.Duration,
	require func(context.Context) (*gate.Question, error), refusal func(gate.Question) error, then func(context.Context) (*R, error),
) (*R, error) {
	unmet, err := require(ctx)
	if err != nil {
		return nil, err
	}
	if unmet == nil {
		return then(ctx)
	}
	return verb.AwaitAnswer(ctx, c, *unmet, wait, func(ctx context.Context, q gate.Question) (*R, error) {
		if q.Status == gate.Deny {
			return nil, refusal(q)
		}
		// What is wanted may have changed meanwhile, or have been allowed in another way.
		unmet, err := require(ctx)
		if err != nil {
			return nil, err
		}
		if unmet != nil {
			return nil, refusal(*unmet)
		}
		return then(ctx)
	})
}

// RequireAllowance returns the target, and if its policy is not allowed the
// question that asks for that. It turns the person's approval into an allowance.
func RequireAllowance(ctx context.Context, c *verb.Call, onto string) (*session.Target, *gate.Question, error) {
	target, err := c.Target(ctx, onto)
	if err != nil || target.Allowed {
		return target, nil, err
	}
	project, err := c.Project()
	if err != nil {
		return nil, nil, err
	}
	question := "Allow the policy of %s from now on?"
	if target.Changed {
		question = "The policy of %s has changed since you allowed it. Allow it as it now stands?"
	}
	unmet, err := c.AskAllowance(ctx, fmt.Sprintf(question, filepath.Base(project.Root)), target.Allowance)
	if unmet == nil && err == nil {
		target.Allowed = true
	}
	return target, unmet, err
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
func ErrNotAllowed(target *session.Target, q gate.Question) error {
	if q.Status == gate.Pending {
		refusal := fault.New(gate.HumanRequired, "a person has yet to allow %s (%s)", target.PolicyName(), q.ID)
		return pendingError{refusal.WithHint("%s Then call again.", verb.WhereToAnswer(q.ID)), q.ID}
	}
	return fault.New(gate.HumanRequired, "the person did not allow %s%s", target.PolicyName(), verb.Saying(q)).
		WithHint("Nothing lands under it until they run `ledger-mcp allow`.")
}
