// Package landing has ledger_land, which writes a proposal to the work tree or commits it to a branch.
package landing

import (
	"context"
	"errors"
	"time"

	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/tools/ledger/checking"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// Land is the tool ledger_land.
var Land = verb.NewTool("ledger_land", verb.Destructive|verb.Idempotent|verb.ScreensItself|verb.UsesTree, landAndRecord)

// LandArgs are the arguments of ledger_land.
type LandArgs struct {
	proposals.EntrySource
	Commit bool     `json:"commit"`
	Onto   string   `json:"onto"`
	DryRun bool     `json:"dry_run"`
	Wait   *float64 `json:"wait"`
}

func (a LandArgs) commits() bool { return a.Commit || a.Onto != "" }

// Landed is the result of ledger_land.
type Landed struct {
	ID             string              `json:"id"`
	Commit         string              `json:"commit,omitzero"`
	Branch         string              `json:"branch,omitzero"`
	NewBranch      bool                `json:"new_branch,omitzero"`
	Files          []string            `json:"files"`
	MoreFiles      int                 `json:"more_files,omitzero"`
	Merged         []string            `json:"merged,omitempty"` // of Files, those that had changed since the base
	MoreMerged     int                 `json:"more_merged,omitzero"`
	Conflicts      []worktree.Conflict `json:"conflicts,omitempty"`
	MoreConflicts  int                 `json:"more_conflicts,omitzero"`
	Resolution     kernel.Outcome      `json:"resolution,omitzero"`
	AlreadyApplied bool                `json:"already_applied,omitzero"`
	DryRun         bool                `json:"dry_run,omitzero"`
	// LandInstead comes with a refusal: the proposal's latest revisions, or what must land first, in order.
	LandInstead []string `json:"land_instead,omitempty"`
	// Needs lists what the policy still asks for. In a dry run that passes, those are the checks that would run.
	Needs []string `json:"needs,omitempty"`
	// Checks is how the policy's checks stand, if they were reached.
	Checks *checking.Checked `json:"checks,omitzero"`
	// NeedsApproval says why a person must decide first; Question is where they do.
	NeedsApproval []string `json:"needs_approval,omitempty"`
	Question      string   `json:"question,omitzero"`
	Status        string   `json:"status,omitzero"` // the question's; with no question, pending says that the landing is not over
	Next          string   `json:"next,omitzero"`
	Note          string   `json:"note,omitzero"` // the person's
	// Recovery says what became of an earlier landing that was cut short, or in a dry run that there is one.
	Recovery string `json:"recovery,omitzero"`

	landedBefore bool // whether it had a landing record when this result was made
}

// A landCall is one call of ledger_land, which may take several attempts.
type landCall struct {
	*verb.Call
	args    LandArgs
	started time.Time
	// waited is set once the call has waited for an answer, and closedUnlanded if that
	// question was closed, and had been asked before the proposal landed anywhere.
	waited, closedUnlanded bool
}

// land decides whether the proposal may land, lands it, and waits for a person if it must.
func (c landCall) land(ctx context.Context) (*Landed, error) {
	r, q, err := c.attempt(ctx)
	wait := verb.Seconds(c.args.Wait, verb.PersonWait) - time.Since(c.started)
	switch {
	case errors.Is(err, errUnallowed):
		return readiness.WithPolicy(ctx, c.Call, c.args.Onto, wait, func(ctx context.Context, _ *session.Target) (*Landed, error) { return c.land(ctx) })
	case err != nil || q == nil:
		return r, err
	case c.waited:
		c.MarkRead(ctx, *q)
		return undecided(r, *q)
	}
	proposals.CloseLandQuestions(ctx, c.Call, "") // A review may have come just before the question was asked.
	return verb.AwaitAnswer(ctx, c.Call, *q, wait, func(ctx context.Context, q gate.Question) (*Landed, error) {
		if q.Status != gate.Go && !q.Closed() {
			return undecided(r, q)
		}
		// Reviews, trust and files may all have changed during the wait.
		c.waited, c.closedUnlanded = true, q.Closed() && !r.landedBefore
		return c.land(ctx)
	})
}

// attempt lands the proposal as it now stands, or returns the question that a person must first answer.
func (c landCall) attempt(ctx context.Context) (*Landed, *gate.Question, error) {
	if c.args.commits() && !c.args.DryRun {
		return c.awaitCommit(ctx)
	}
	target, err := c.findTarget(ctx)
	if err != nil {
		return nil, nil, err
	}
	l, err := c.open(ctx, target)
	if err != nil {
		return nil, nil, err
	}
	if !c.args.DryRun {
		return l.write(ctx)
	}
	dryRun := l.dryWrite
	if c.args.commits() {
		dryRun = l.dryCommit
	}
	r, err := dryRun(ctx)
	if err == nil {
		r.DryRun = true
		if !l.target.Allowed {
			r.NeedsApproval = append(r.NeedsApproval, "nobody has yet allowed "+l.target.PolicyName())
		}
	}
	return r, nil, err
}

// undecided is the refusal for a landing that the person has not approved.
func undecided(r *Landed, q gate.Question) (*Landed, error) {
	r.Question, r.Status, r.Note = q.ID, q.Status, q.Note
	switch {
	case q.Action == checking.Action:
		_, err := new(*r.Checks).Undecided(q)
		return r, err
	case q.Expired:
		return r, fault.New(gate.NotApproved, "nobody answered %s in time, so %s did not land", q.ID, r.ID).
			WithHint("Ask again only if your person wants it landed.")
	case q.Status == gate.Deny:
		return r, fault.New(gate.NotApproved, "the person did not allow landing %s", r.ID).WithHint("Do not make the change another way.")
	}
	return r, fault.New(gate.HumanRequired, "landing %s needs a person's approval: %s", r.ID, frame.Summary(r.NeedsApproval)).
		WithHint("%s Land it again once they have, or once a review has closed the question; meanwhile go on with other work.", verb.WhereToAnswer(q.ID))
}
