package ledger

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
)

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
	// LandInstead comes with a refusal: the proposal's latest revisions, or what must land first, in order.
	LandInstead []string `json:"land_instead,omitempty"`
	// NeedsApproval says why a person must decide first; Question is where they do.
	NeedsApproval []string `json:"needs_approval,omitempty"`
	Question      string   `json:"question,omitzero"`
	Status        string   `json:"status,omitzero"`
	Note          string   `json:"note,omitzero"` // the person's
	// Recovery says what became of an earlier landing that was cut short, or in a dry run that there is one.
	Recovery string `json:"recovery,omitzero"`
}

// land decides whether the proposal may land, writes it, and waits for a person if it must.
func land(ctx context.Context, c *verb.Call, args LandArgs) (*Landed, error) {
	l, err := openLanding(ctx, c, args.EntrySource)
	if err != nil {
		return nil, err
	}
	if args.DryRun {
		return l.dryRun(ctx)
	}
	r, q, err := l.attempt(ctx)
	if err != nil || q == nil {
		return r, err
	}
	closeLandQuestions(ctx, c, "") // A review may have come just before the question was asked.
	return verb.AwaitAnswer(ctx, c, *q, verb.Seconds(args.Wait, verb.PersonWait), func(ctx context.Context, q gate.Question) (*Landed, error) {
		if q.Status != gate.Go && !q.Closed() {
			return undecided(r, q)
		}
		// Reviews, trust and files may all have changed during the wait.
		now, err := openLanding(ctx, c, args.EntrySource)
		if err != nil {
			return nil, err
		}
		now.landedMeanwhile = q.Closed() && now.change.Landing != nil && l.change.Landing == nil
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
		WithHint("%s Land it again once they have, or once a review has closed the question; meanwhile go on with other work.", verb.WhereToAnswer(q.ID))
}
