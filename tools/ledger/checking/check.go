// Package checking has ledger_check, which runs a policy's checks on a proposal as it would land.
package checking

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"ledger-mcp/internal/check"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// Check is the tool ledger_check.
var Check = verb.NewTool("ledger_check", verb.Destructive|verb.Idempotent|verb.UsesTree, checkProposal)

const codeNoChecks = "no-checks"

// CheckArgs are the arguments of ledger_check.
type CheckArgs struct {
	ID   string   `json:"id"`
	Onto string   `json:"onto"`
	Wait *float64 `json:"wait"`
}

// UntilDone is a wait with no end of its own: each check has a time limit.
const UntilDone = time.Duration(math.MaxInt64)

// Wait is how long a call waits for checks. A run ends with its process, so by default a command waits to the end.
func Wait(c *verb.Call, wait *float64) time.Duration {
	if c.Served {
		return verb.Seconds(wait, verb.PersonWait)
	}
	return verb.Seconds(wait, UntilDone)
}

func checkProposal(ctx context.Context, c *verb.Call, args CheckArgs) (*Checked, error) {
	if _, _, err := c.Entry(args.ID); err != nil {
		return nil, err // Nobody is asked to allow a policy for a mistyped id.
	}
	started, forPerson := time.Now(), verb.Seconds(args.Wait, 0)
	if c.Served {
		forPerson = Wait(c, args.Wait)
	}
	attempt := func(ctx context.Context, target *session.Target) (*Checked, error) {
		subject, err := mergeForChecks(ctx, c, args.ID, target)
		if err != nil {
			return nil, err
		}
		defer subject.merge.Close()
		r, err := Require(ctx, c, subject, Wait(c, args.Wait)-time.Since(started))
		if errors.Is(err, errChecksPending) {
			return r, nil
		}
		return r, err
	}
	return readiness.WithPolicy(ctx, c, args.Onto, forPerson, func(ctx context.Context, target *session.Target) (*Checked, error) {
		r, err := attempt(ctx, target)
		if r == nil || r.Asked.Status != gate.Pending {
			return r, err
		}
		return verb.AwaitAnswer(ctx, c, r.Asked, forPerson-time.Since(started), func(ctx context.Context, q gate.Question) (*Checked, error) {
			if q.Status != gate.Go {
				return r.Undecided(q)
			}
			return readiness.WithPolicy(ctx, c, args.Onto, 0, attempt) // The target and the policy may have changed meanwhile.
		})
	})
}

// mergeForChecks verifies a proposal, and merges it onto the target. The caller closes the merge.
func mergeForChecks(ctx context.Context, c *verb.Call, id string, target *session.Target) (s Subject, err error) {
	if target.Policy == nil || len(target.Policy.Checks) == 0 {
		return s, fault.New(codeNoChecks, "%s on %s names no check", policy.File, cmp.Or(target.Branch, "HEAD")).
			WithHint("A person adds one with `ledger-mcp init`, and commits it. Until then, run the tests yourself.")
	}
	entry, report, err := c.Proposal(id)
	if err != nil {
		return s, err
	}
	if err := proposals.CheckDiff(entry); err != nil {
		return s, err
	}
	s = Subject{Target: target, anyTree: true}
	if s.Patch, err = patch.Parse(entry.SuggestedDiff); err != nil {
		return s, err
	}
	s.Patch.Base = entry.Base
	l, err := c.Ledger()
	if err != nil {
		return s, err
	}
	if s.Change, err = l.Change(entry, report); err != nil {
		return s, err
	}
	project, err := c.WorkTree()
	if err != nil {
		return s, err
	}
	trees, err := project.OpenTrees(ctx)
	if err != nil {
		return s, err
	}
	trees.SkipGuards = true
	merged, err := trees.Merge(ctx, target.Commit, s.Patch)
	if err != nil {
		trees.Close()
		return s, err
	}
	s.Tree, s.merge = merged.Tree, check.NewMerge(trees, merged)
	return s, nil
}

// ProveCheck runs one check on HEAD, as a proposal's would be run, and waits for its end. It
// signs no record and asks nobody, so it is only for a check that a person has just chosen.
// A check that does not pass gives a result together with check-failed or check-setup-failed.
func ProveCheck(ctx context.Context, c *verb.Call, wanted policy.Check) (*Checked, error) {
	if c.Audience != verb.Person {
		return nil, fault.New(gate.HumanRequired, "only a person can run a check that no policy has").WithHint("Ask your person to run `ledger-mcp init`.")
	}
	runner, err := checkRunner(ctx, c)
	if err != nil {
		return nil, err
	}
	wanted.Timeout.Duration = cmp.Or(wanted.Timeout.Duration, policy.DefaultTimeout)
	job := check.Job{Checks: []policy.Check{wanted}, Keep: wanted.Cache, Lane: check.Approved, Asked: time.Now()}
	if job.Onto, job.Tree, err = runner.Head(ctx); err != nil {
		return nil, err
	}
	var outcomes []check.Outcome
	err = runner.Run(ctx, job, func(o check.Outcome, _ bool) error {
		outcomes = append(outcomes, o)
		return nil
	})
	if err != nil {
		return nil, err
	}
	r := newChecked("", job)
	return r, r.conclude(c, job, outcomes)
}
