package landing

import (
	"context"
	"errors"

	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
)

var errNeedsPerson = errors.New("a person must decide")

// dryWrite says what writing the patch to the work tree would do.
func (l *landing) dryWrite(ctx context.Context) (*Landed, error) {
	if r, err := l.refuseClosedOrBlocked(ctx, l.tree.Has); err != nil {
		return r, err
	}
	plan, err := l.tree.Plan(ctx, l.patch)
	if err != nil {
		return l.conflicts(err), err
	}
	if err := l.RefuseLocked(ctx, plan.Names()); err != nil {
		return nil, err
	}
	r := l.result(plan)
	if _, err := l.enforcePolicy(&plan, "", r); err != nil {
		return r, err
	}
	r.NeedsApproval = l.reasons(plan)
	return r, nil
}

// write writes the patch to the work tree if it needs no person, or if the person has
// approved it as it now stands. Otherwise it returns the question that they must answer.
func (l *landing) write(ctx context.Context) (*Landed, *gate.Question, error) {
	if r, err := l.refuseClosedOrBlocked(ctx, l.tree.Has); err != nil {
		return r, nil, err
	}
	var approval gate.Question
	r := l.result(worktree.Plan{})
	_, err := l.tree.Land(ctx, l.patch, func(plan worktree.Plan) (receipt worktree.Receipt, err error) {
		r = l.result(plan)
		if _, err := l.enforcePolicy(&plan, "", r); err != nil {
			return receipt, err
		}
		if approval, err = l.allow(ctx, plan, l.RequireApproval); err != nil {
			r.NeedsApproval = l.reasons(plan)
		}
		return l.receipt(plan, approval.ID), err
	})
	switch {
	case errors.Is(err, errNeedsPerson):
		return r, &approval, nil
	case len(r.Needs) > 0:
		return r, nil, err
	case err != nil:
		return l.conflicts(err), nil, err
	case r.AlreadyApplied:
		return r, nil, l.recordFound(ctx)
	}
	r.Question, r.Note = approval.ID, approval.Note
	return r, nil, nil
}

// allow returns no error if plan may be carried out, with the approval from ask if it
// needed one. With [errNeedsPerson] it returns the question that stands in the way.
func (l *landing) allow(ctx context.Context, plan worktree.Plan, ask func(context.Context, gate.Request) (gate.Question, error)) (approval gate.Question, err error) {
	if err := l.RefuseLocked(ctx, plan.Names()); err != nil {
		return approval, err
	}
	if len(l.reasons(plan)) == 0 {
		return approval, nil
	}
	if l.landedMeanwhile {
		return approval, fault.New(proposals.CodeLanded, "%s has landed in another tree meanwhile, so its question was closed", l.entry.ID).
			WithHint("Get it from there with git. If this tree needs it now, land it again, which asks anew.")
	}
	request, err := l.approvalRequest(ctx, plan)
	if err != nil {
		return approval, err
	}
	if approval, err = ask(ctx, request); err == nil && approval.Status != gate.Go {
		err = errNeedsPerson
	}
	return approval, err
}

func (l *landing) blankResult() *Landed {
	return &Landed{ID: l.entry.ID, Branch: l.branch, Resolution: l.change.Standing.Resolution, landedBefore: l.change.Landing != nil}
}

func (l *landing) result(plan worktree.Plan) *Landed {
	r := l.blankResult()
	r.AlreadyApplied = len(plan.Changes) == 0
	if r.AlreadyApplied && l.target.New {
		r.Branch = "" // With nothing to commit, no branch is made.
	}
	r.NewBranch = l.target.New && r.Branch != ""
	name := func(file string) string { return labels.Name(l.Call, file) }
	r.Files, r.Merged = verb.Present(l.Budget.Share(3), plan.Files(), name), verb.Present(l.Budget.Share(6), plan.Merged, name)
	r.MoreFiles, r.MoreMerged = len(plan.Changes)-len(r.Files), len(plan.Merged)-len(r.Merged)
	return r
}

// conflicts returns the result that goes with a refusal for conflicts, or nil for any other error.
func (l *landing) conflicts(err error) *Landed {
	refusal, ok := errors.AsType[*worktree.ConflictError](err)
	if !ok {
		return nil
	}
	r := l.blankResult()
	r.Conflicts = verb.Present(l.Budget.Share(3), refusal.Conflicts, func(c worktree.Conflict) worktree.Conflict {
		c.File = labels.Name(l.Call, c.File)
		return c
	})
	r.MoreConflicts = len(refusal.Conflicts) - len(r.Conflicts)
	return r
}
