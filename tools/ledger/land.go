package ledger

import (
	"cmp"
	"context"
	"errors"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/patch"
)

const codeInboxUnverified = "ledger-inbox-unverified"

// LandArgs are the arguments of ledger_land.
type LandArgs struct {
	EntrySource
	DryRun bool     `json:"dry_run"`
	Wait   *float64 `json:"wait"`
}

// Landed is the result of ledger_land.
type Landed struct {
	ID             string              `json:"id"`
	Files          []string            `json:"files"`
	MoreFiles      int                 `json:"more_files,omitzero"`
	Merged         []string            `json:"merged,omitempty"` // of Files, those that had changed since the base
	MoreMerged     int                 `json:"more_merged,omitzero"`
	Conflicts      []worktree.Conflict `json:"conflicts,omitempty"`
	MoreConflicts  int                 `json:"more_conflicts,omitzero"`
	Resolution     kernel.Outcome      `json:"resolution"`
	AlreadyApplied bool                `json:"already_applied,omitzero"`
	DryRun         bool                `json:"dry_run,omitzero"`
	// NeedsApproval says why a person must decide first; Question is where they do.
	NeedsApproval []string `json:"needs_approval,omitempty"`
	Question      string   `json:"question,omitzero"`
	Status        string   `json:"status,omitzero"`
	Note          string   `json:"note,omitzero"` // the person's
	// Recovery says what became of an earlier landing that was cut short, or in a dry run that there is one.
	Recovery string `json:"recovery,omitzero"`
}

// landing is a proposal as it stands now, in one work tree.
type landing struct {
	*verb.Call
	entry    *kernel.Entry
	signer   kernel.Signer
	patch    *patch.Patch
	tree     worktree.Project
	ledger   ledger.Ledger
	inbox    *ledger.Listing
	standing kernel.Standing
}

func land(ctx context.Context, c *verb.Call, args LandArgs) (*Landed, error) {
	l, err := openLanding(ctx, c, args.EntrySource)
	if err != nil {
		return nil, err
	}
	if args.DryRun {
		plan, err := l.tree.Plan(ctx, l.patch)
		if err != nil {
			return l.conflicts(err), err
		}
		r := l.result(plan)
		r.DryRun, r.NeedsApproval = true, l.reasons(plan)
		return r, nil
	}
	r, q, err := l.attempt(ctx)
	if err != nil || q == nil {
		return r, err
	}
	return verb.AwaitAnswer(ctx, c, *q, verb.Seconds(args.Wait, verb.PersonWait), func(ctx context.Context, q gate.Question) (*Landed, error) {
		if q.Status != gate.Go {
			return undecided(r, q)
		}
		// Reviews, trust and files may all have changed during the wait.
		now, err := openLanding(ctx, c, args.EntrySource)
		if err != nil {
			return nil, err
		}
		r, again, err := now.attempt(ctx)
		if err == nil && again != nil {
			c.MarkRead(ctx, *again)
			return undecided(r, *again)
		}
		return r, err
	})
}

// undecided is the refusal for a landing that the person has not approved.
func undecided(r *Landed, q gate.Question) (*Landed, error) {
	r.Question, r.Status, r.Note = q.ID, q.Status, q.Note
	switch {
	case q.Expired:
		return r, fault.New(gate.NotApproved, "nobody answered %s in time, so %s did not land", q.ID, r.ID).
			WithHint("Ask again only if your person wants it landed.")
	case q.Status == gate.Deny:
		return r, fault.New(gate.NotApproved, "the person did not allow landing %s", r.ID).WithHint("Do not make the change another way.")
	}
	return r, fault.New(gate.HumanRequired, "landing %s needs a person's approval: %s", r.ID, frame.Summary(r.NeedsApproval)).
		WithHint("%s Then land it again; meanwhile go on with other work.", verb.WhereToAnswer(q.ID))
}

// openLanding verifies the proposal that source names, and the inbox, as they are now.
func openLanding(ctx context.Context, c *verb.Call, source EntrySource) (l *landing, err error) {
	l = &landing{Call: c}
	if l.tree, err = c.WorkTree(); err != nil {
		return nil, err
	}
	if l.ledger, err = c.Ledger(); err != nil {
		return nil, err
	}
	entry, report, err := openEntry(c, source)
	if err := cmp.Or(err, report.Err()); err != nil {
		return nil, err
	}
	if err := checkDiff(entry); err != nil {
		return nil, err
	}
	if l.patch, err = patch.Parse(entry.SuggestedDiff); err != nil {
		return nil, err
	}
	l.entry, l.signer, l.patch.Base = entry, report.Signer, entry.Base
	return l, l.readInbox(ctx, report)
}

var errNeedsPerson = errors.New("a person must decide")

// attempt lands the patch if it needs no person, or if the person has approved it
// as it now stands. Otherwise it returns the question that they must answer.
func (l *landing) attempt(ctx context.Context) (*Landed, *gate.Question, error) {
	var approval gate.Question
	plan, err := l.tree.Land(ctx, l.patch, func(plan worktree.Plan) (_ worktree.Receipt, err error) {
		if len(l.reasons(plan)) == 0 {
			return l.receipt(plan, ""), nil
		}
		approval, err = l.RequireApproval(ctx, l.approvalRequest(ctx, plan))
		if err == nil && approval.Status != gate.Go {
			err = errNeedsPerson
		}
		return l.receipt(plan, approval.ID), err
	})
	r := l.result(plan)
	switch {
	case errors.Is(err, errNeedsPerson):
		r.NeedsApproval = l.reasons(plan)
		return r, &approval, nil
	case err != nil:
		return l.conflicts(err), nil, err
	case r.AlreadyApplied:
		return r, nil, nil
	}
	r.Question, r.Note = approval.ID, approval.Note
	return r, nil, nil
}

func (l *landing) result(plan worktree.Plan) *Landed {
	r := &Landed{ID: l.entry.ID, Resolution: l.standing.Resolution, AlreadyApplied: len(plan.Changes) == 0}
	name := func(file string) string { return label(l.Call, file) }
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
	shown := verb.Present(l.Budget.Share(3), refusal.Conflicts, func(c worktree.Conflict) worktree.Conflict {
		c.File = label(l.Call, c.File)
		return c
	})
	return &Landed{ID: l.entry.ID, Resolution: l.standing.Resolution, Conflicts: shown, MoreConflicts: len(refusal.Conflicts) - len(shown)}
}
