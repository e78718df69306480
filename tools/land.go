package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/secret"
)

const codeInboxUnverified = "ledger-inbox-unverified"

type landArgs struct {
	entrySource
	DryRun bool     `json:"dry_run"`
	Wait   *float64 `json:"wait"`
}

// Landed is the result of ledger_land.
type Landed struct {
	ID             string         `json:"id"`
	Files          []string       `json:"files"`
	MoreFiles      int            `json:"more_files,omitzero"`
	Resolution     kernel.Outcome `json:"resolution"`
	AlreadyApplied bool           `json:"already_applied,omitzero"`
	DryRun         bool           `json:"dry_run,omitzero"`
	// NeedsApproval says why a person must decide first; Question is where they do.
	NeedsApproval []string `json:"needs_approval,omitempty"`
	Question      string   `json:"question,omitzero"`
	Status        string   `json:"status,omitzero"`
	Note          string   `json:"note,omitzero"` // the person's
}

// landing is a proposal as it stands now, in one work tree.
type landing struct {
	*call
	entry    *kernel.Entry
	signer   kernel.Signer
	patch    *patch.Patch
	tree     worktree.Project
	ledger   ledger.Ledger
	inbox    *ledger.Listing
	standing kernel.Standing
}

func land(ctx context.Context, c *call, args landArgs) (*Landed, error) {
	l, err := c.openLanding(ctx, args.entrySource)
	if err != nil {
		return nil, err
	}
	if args.DryRun {
		plan, err := l.tree.Plan(ctx, l.patch)
		if err != nil {
			return nil, err
		}
		r := l.result(plan)
		r.DryRun, r.NeedsApproval = true, l.reasons(plan)
		return r, nil
	}
	r, q, err := l.attempt(ctx, gate.Question{})
	if err != nil || q == nil {
		return r, err
	}
	return gated(ctx, c, *q, seconds(args.Wait, gateWait), func(ctx context.Context, q gate.Question) (*Landed, error) {
		if q.Status != gate.Go {
			return undecided(r, q)
		}
		// Reviews, trust and files may all have changed during the wait.
		now, err := c.openLanding(ctx, args.entrySource)
		if err != nil {
			return nil, err
		}
		r, again, err := now.attempt(ctx, q)
		if err == nil && again != nil {
			c.markRead(ctx, *again)
			return undecided(r, *again)
		}
		return r, err
	})
}

// undecided is the refusal for a landing that has no go.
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
		WithHint("%s Then land it again; meanwhile go on with other work.", whereToAnswer(q.ID))
}

// openLanding verifies the proposal that source names, and the inbox, as they are now.
func (c *call) openLanding(ctx context.Context, source entrySource) (l *landing, err error) {
	l = &landing{call: c}
	if l.tree, err = c.workTree(); err != nil {
		return nil, err
	}
	if l.ledger, err = c.Ledger(); err != nil {
		return nil, err
	}
	entry, report, err := c.openEntry(ctx, source)
	if err := cmp.Or(err, report.Err()); err != nil {
		return nil, err
	}
	if err := checkDiff(entry); err != nil {
		return nil, err
	}
	if l.patch, err = patch.Parse(entry.SuggestedDiff); err != nil {
		return nil, err
	}
	l.entry, l.signer = entry, report.Signer
	return l, l.readInbox(report)
}

// readInbox resolves the proposal against an inbox that verifies as a whole.
func (l *landing) readInbox(report kernel.Report) (err error) {
	if l.inbox, err = l.ledger.Inbox(); err != nil {
		return err
	}
	var bad []string
	for _, row := range l.inbox.Failures() {
		bad = append(bad, fmt.Sprintf("%s (%s)", row.Path(), row.Failure.Code))
	}
	if len(bad) > 0 {
		return fault.New(codeInboxUnverified, "nothing lands while a file in the inbox fails to verify, since it may be a rejection: %s", frame.Summary(bad)).
			WithHint("A person reads it and sets it aside with `ledger-mcp quarantine FILE`.")
	}
	l.standing, err = l.inbox.Standing(report)
	return err
}

var errNeedsPerson = errors.New("a person must decide")

// attempt lands the patch if it needs nobody, or if granted is a go for it as it
// now stands. Otherwise it returns the question that a person must answer.
func (l *landing) attempt(ctx context.Context, granted gate.Question) (*Landed, *gate.Question, error) {
	work := activity.Work{Type: activity.Landed, Kind: "landing", ID: l.entry.ID, Digest: l.entry.Digest, Files: l.patch.Files()}
	plan, err := l.tree.Land(ctx, l.patch, func(plan worktree.Plan) error {
		switch {
		case len(l.reasons(plan)) == 0:
			return nil
		case granted.Digest != l.approvalDigest(plan):
			return errNeedsPerson
		}
		work.Approval = granted.ID
		return l.useApproval(ctx, granted)
	})
	r := l.result(plan)
	switch {
	case errors.Is(err, errNeedsPerson):
		r.NeedsApproval = l.reasons(plan)
		q, err := l.askApproval(ctx, l.approvalRequest(plan))
		return r, &q, err
	case err != nil:
		return nil, nil, err
	case r.AlreadyApplied:
		return r, nil, nil
	}
	work.Title, r.Question, r.Note = secret.Mask(l.entry.Title), granted.ID, granted.Note
	if err := l.record(ctx, work); err != nil {
		return r, nil, fmt.Errorf("%s has landed, but the journal could not record that: %w", l.entry.ID, err)
	}
	return r, nil, nil
}

func (l *landing) result(plan worktree.Plan) *Landed {
	r := &Landed{ID: l.entry.ID, Files: l.patch.Files(), Resolution: l.standing.Resolution, AlreadyApplied: len(plan.Changes) == 0}
	if l.bounded {
		for i, name := range r.Files {
			r.Files[i] = l.label(name)
		}
		n := fit(r.Files, pageBytes/3)
		r.Files, r.MoreFiles = r.Files[:n], len(r.Files)-n
	}
	return r
}

// workTree returns the project's files as a place to land patches.
func (s *Session) workTree() (worktree.Project, error) {
	project, err := s.Project()
	if err != nil {
		return worktree.Project{}, err
	}
	home, err := s.Home()
	return worktree.Project{Root: project.Root, Store: project.Store, Home: home}, err
}

// RecoverLanding takes back a landing that a kill cut short, and reports whether there was one.
func (s *Session) RecoverLanding(ctx context.Context) (bool, error) {
	tree, err := s.workTree()
	if err != nil {
		return false, err
	}
	return tree.Recover(ctx)
}
