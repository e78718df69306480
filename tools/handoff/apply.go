package handoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/kernel/secret"
)

// actionApply is the approval for work that changes guarded files.
const actionApply = "handoff_apply"

// OpenedWork is the part of handoff_open's result about a packet's work.
type OpenedWork struct {
	Base      string               `json:"base,omitzero"`
	Files     []handoff.FileChange `json:"files"`
	MoreFiles int                  `json:"more_files,omitzero"`
	// Applied is set if this call wrote the work or, with AlreadyApplied, found it in the tree.
	Applied        bool `json:"applied"`
	AlreadyApplied bool `json:"already_applied,omitzero"`
	// Merged are the files that had also changed since the base.
	Merged    []string            `json:"merged,omitempty"`
	Conflicts []worktree.Conflict `json:"conflicts,omitempty"`
	// Question is where a person decides on the guarded files, and Pending is set until they have.
	Question string `json:"question,omitzero"`
	Pending  bool   `json:"-"`
	// Recovery says what became of an earlier landing that was cut short.
	Recovery string `json:"recovery,omitzero"`
}

// incoming is a packet's work on its way to the caller's tree.
type incoming struct {
	*verb.Call
	row    handoff.Row
	patch  *patch.Patch
	result *OpenedWork
}

func newIncoming(c *verb.Call, row handoff.Row, work *handoff.Work) (*incoming, error) {
	parsed, err := work.Patch()
	if err != nil {
		return nil, err
	}
	in, changes := &incoming{Call: c, row: row, patch: parsed}, handoff.Changes(parsed)
	files := verb.Present(c.Budget.Share(6), changes, func(change handoff.FileChange) handoff.FileChange {
		change.File, change.From = in.fileName(change.File), in.fileName(change.From)
		return change
	})
	in.result = &OpenedWork{Base: work.Base, Files: files, MoreFiles: len(changes) - len(files)}
	return in, nil
}

// fileName makes a name that the sender chose safe to show. One with spaces could be a sentence, so it is framed.
func (in *incoming) fileName(name string) string {
	name = frame.Clip(frame.Defuse(frame.Line(name)), verb.MaxLabel)
	if strings.Contains(name, " ") {
		return in.Quote(in.row.Sender, name)
	}
	return name
}

// apply writes all of the work to the tree or none of it, as a landing does. If
// guarded files stand in the way, the refusal comes with the question about them.
func (in *incoming) apply(ctx context.Context) (q gate.Question, err error) {
	tree, err := in.WorkTree()
	if err != nil {
		return q, err
	}
	recovered, err := in.RecoverLanding(ctx)
	if err != nil {
		return q, err
	}
	in.result.Recovery = cmp.Or(frame.Clip(recovered, 1500), in.result.Recovery)
	plan, err := tree.Land(ctx, in.patch, func(plan worktree.Plan) (receipt worktree.Receipt, err error) {
		q, err = in.allow(ctx, tree.Root, plan)
		return worktree.Receipt{
			ID: in.row.ID, Digest: in.row.Digest, Title: secret.Mask(in.row.Title), Files: plan.Files(),
			Approval: q.ID, Agent: in.Agent, Session: in.ID, Handoff: true,
		}, err
	})
	if err != nil {
		return q, in.explain(err)
	}
	in.result.Applied, in.result.AlreadyApplied, in.result.Pending = true, len(plan.Changes) == 0, false
	in.result.Merged = verb.Present(in.Budget.Share(12), plan.Merged, in.fileName)
	return q, in.RecordLandings(ctx)
}

// allow returns no error if plan may be carried out, with the approval if it needed one.
func (in *incoming) allow(ctx context.Context, root string, plan worktree.Plan) (gate.Question, error) {
	names, guarded := make([]string, len(plan.Changes)), slices.Clone(plan.Guarded)
	for i, change := range plan.Changes {
		names[i] = change.Name
		if policy.Governs(change.Name) {
			guarded = append(guarded, patch.Label(change.Name)+" (the policy or CI configuration)")
		}
	}
	if err := in.refuseLocked(ctx, names); err != nil || len(guarded) == 0 {
		return gate.Question{}, err
	}
	var text strings.Builder
	for _, file := range guarded {
		fmt.Fprintf(&text, "It changes %s\n", frame.Line(file))
	}
	fmt.Fprintf(&text, "Work tree: %s\nFrom: %s\n%s", frame.Line(root), frame.Line(in.row.Sender), handoff.DiffText(in.patch))
	q, err := in.RequireApproval(ctx, gate.Request{
		Action: actionApply, Subject: in.row.ID, Digest: digest.Parts(append([]string{in.row.Digest, root}, guarded...)...),
		Question: fmt.Sprintf("Apply the work of %s in %s?", in.row.ID, filepath.Base(root)), Context: text.String(),
	})
	if err != nil {
		return gate.Question{}, err
	}
	return q, in.undecided(q)
}

// refuseLocked refuses files that another agent has locked, unless that is the sender, who has handed them over.
func (in *incoming) refuseLocked(ctx context.Context, names []string) error {
	err := in.RefuseLocked(ctx, names)
	if sender, isOwn := strings.CutPrefix(in.row.Sender, strings.TrimSuffix(in.SharedName(), in.Agent)); err != nil && isOwn {
		return in.CallAs(sender).RefuseLocked(ctx, names)
	}
	return err
}

// undecided returns the refusal for guarded files that a person has not approved, or nil if they have.
func (in *incoming) undecided(q gate.Question) error {
	in.result.Question, in.result.Pending = q.ID, q.Status == gate.Pending
	switch {
	case q.Status == gate.Go:
		return nil
	case q.Status == gate.Pending:
		return fault.New(gate.HumanRequired, "nothing was applied yet: the work changes guarded files, which needs a person's approval").
			WithHint("%s Then call handoff_open with apply again.", verb.WhereToAnswer(q.ID))
	case q.Expired:
		return fault.New(gate.NotApproved, "nobody answered %s in time, so nothing was applied", q.ID).WithHint("Ask again only if your person wants it applied.")
	}
	return fault.New(gate.NotApproved, "the person did not allow applying the work of %s%s", in.row.ID, verb.Saying(q)).WithHint("Do not change those files another way.")
}

// explain lists a refusal's conflicts in the result, and gives it the way out that a handoff has.
func (in *incoming) explain(err error) error {
	if !fault.Is(err, patch.Drifted) {
		return err
	}
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
		in.result.Conflicts = verb.Present(in.Budget.Share(6), conflict.Conflicts, func(c worktree.Conflict) worktree.Conflict {
			c.File, c.Reason = in.fileName(c.File), strings.Replace(c.Reason, "proposal", "work", 1)
			return c
		})
	}
	return fault.New(patch.Drifted, "%s", strings.Replace(err.Error(), "the proposal conflicts", "the work conflicts", 1)).
		WithHint("Unless you have applied it before, make the change by hand from the diff in context, " +
			"or apply it in a work tree that is at work.base, after `git fetch` if this clone lacks that.")
}

// missingBase warns if the tree lacks commits that the work builds on, since those do not come with it.
func (in *incoming) missingBase(ctx context.Context) []string {
	project, err := in.Project()
	if err != nil || !project.Git || in.patch.Base == "" {
		return nil
	}
	if has, err := (git.Command{Dir: project.Root}).IsAncestor(ctx, in.patch.Base, "HEAD"); has || err != nil {
		return nil
	}
	return []string{fmt.Sprintf("the work starts from %.12s, which is not in this checkout's history: fetch and merge that, or the work may lack what it builds on", in.patch.Base)}
}
