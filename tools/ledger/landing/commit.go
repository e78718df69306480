package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ledger-mcp/internal/branch"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/checking"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/readiness"
)

// A candidate is a proposal merged onto the tip of its branch.
type candidate struct {
	*landing
	trees   *worktree.Trees
	merged  worktree.Merged
	verdict *policy.Verdict // nil with no policy
	result  *Landed
}

// merge makes the candidate. It refuses what neither checks
// nor a person could let land, perhaps with a result. If the branch has the change, the result says so.
func (l *landing) merge(ctx context.Context, trees *worktree.Trees) (c *candidate, err error) {
	c = &candidate{landing: l, trees: trees}
	has := func(ctx context.Context, p *patch.Patch) (rounds.Presence, error) {
		return trees.Shows(ctx, l.target.Commit, p)
	}
	earlier, err := branch.Find(ctx, l.tree.Root, l.target.Commit, l.patch.Base, l.entry.Digest)
	if err != nil {
		return c, err
	}
	if earlier != "" {
		switch presence, err := has(ctx, l.patch); {
		case err != nil:
			return c, err
		case presence == rounds.Present:
			c.result = l.result(worktree.Plan{})
			c.result.Commit = earlier
			return c, nil
		case l.target.Policy != nil:
			return c, c.errVouched(earlier)
		}
	}
	if err := l.refuseLandedOnRemote(ctx); err != nil {
		c.result = l.blankResult()
		return c, err
	}
	if c.result, err = l.refuseClosedOrBlocked(ctx, has); err != nil {
		return c, err
	}
	c.merged, err = trees.Merge(ctx, l.target.Commit, l.patch)
	if l.target.Policy != nil && (err == nil && len(c.merged.Changes) == 0 || fault.Is(err, patch.Drifted)) {
		if found, err := c.takeMadeByHand(ctx); found || err != nil {
			return c, err
		}
	}
	if err != nil {
		c.result = l.conflicts(err)
		return c, err
	}
	c.result = l.result(c.merged.Plan)
	c.verdict, err = l.enforcePolicy(&c.merged.Plan, c.merged.Tree, c.result)
	if err != nil || c.verdict == nil {
		return c, err
	}
	if err := c.refuseReverted(ctx); err != nil {
		return c, err
	}
	if _, _, err := l.Entry(l.entry.ID); err != nil {
		return c, fault.Invalid("Import it with ledger_import, then land it by its id.", "this project does not hold %s, so an audit would find no evidence for its commit", l.entry.ID)
	}
	return c, nil
}

// takeMadeByHand looks on the branch for a commit with no trailer that made the change. If the branch still has
// that, the candidate becomes that commit, which an audit passes only once the policy is met and the checks have run.
func (c *candidate) takeMadeByHand(ctx context.Context) (found bool, err error) {
	made, err := branch.FindByContent(ctx, c.trees, c.target.Commit, c.patch)
	if made == "" {
		return false, err
	}
	if presence, err := c.trees.Shows(ctx, c.target.Commit, c.patch); presence != rounds.Present {
		return false, err
	}
	merged, err := c.trees.Merge(ctx, made, c.patch)
	if err != nil || len(merged.Changes) > 0 {
		return false, err
	}
	c.target.Commit, c.merged, c.result = made, merged, c.landing.result(merged.Plan)
	c.result.Commit, c.verdict = made, readiness.Judge(c.target.Policy.Policy, c.change, c.patch.Names(), merged.Tree)
	if needs := readiness.BesidesChecks(c.verdict.Needs); len(needs) > 0 {
		return true, c.errUnmet(c.result, needs)
	}
	return true, nil
}

// recordMade records a change that the branch already has, with its commit if [candidate.takeMadeByHand] found that.
func (c *candidate) recordMade(ctx context.Context) error {
	if c.verdict != nil {
		made := worktree.Move{Branch: c.result.Branch, Commit: c.result.Commit, Tree: c.merged.Tree}
		return Record(ctx, c.Call, worktree.Receipt{ID: c.entry.ID, Digest: c.entry.Digest, Move: made})
	}
	if c.target.Policy != nil && c.result.Commit == "" {
		c.result.Next = "No single commit was found that makes this change, and an audit credits a proposal to only one. If it fails, squash those commits, or propose each."
	}
	return c.recordFound(ctx)
}

// errVouched refuses a proposal that has made a commit already. An audit would fail a second one.
func (c *candidate) errVouched(commit string) error {
	c.result = c.blankResult()
	return c.errUnmet(c.result, []policy.Need{{Kind: policy.NeedProposal, Text: fmt.Sprintf("to be proposed again: it has made the commit %.12s, and vouches only once", commit)}})
}

// refuseReverted refuses a proposal that the branch has lost, if a commit with no trailer made it: an audit goes by content.
// With no base to start from, only one that is known to have landed is looked for, since it may repeat a change of long ago.
func (c *candidate) refuseReverted(ctx context.Context) error {
	if c.patch.Base == c.target.Commit || c.patch.Base == "" && c.change.Landing == nil {
		return nil
	}
	earlier, err := branch.FindByContent(ctx, c.trees, c.target.Commit, c.patch)
	if earlier == "" {
		return err
	}
	return c.errVouched(earlier)
}

// refuseLandedOnRemote refuses a proposal whose commit has been fetched but not pulled. An audit would fail a second one.
func (l *landing) refuseLandedOnRemote(ctx context.Context) error {
	theirs, err := branch.Find(ctx, l.tree.Root, l.target.Fetched, l.patch.Base, l.entry.Digest)
	if err != nil || theirs == "" {
		return err
	}
	return fault.New(codePolicyUnmet, "%s has landed on the remote's %s as %.12s, and vouches only once", l.entry.ID, l.target.Source, theirs).
		WithHint("Bring that commit into this clone's branch, as `git pull` does.")
}

// unchecked returns the checks that no record that counts shows to pass on exactly the candidate's tree.
func (c *candidate) unchecked() (needs []policy.Need) {
	if c.verdict == nil {
		return nil
	}
	for _, check := range c.verdict.Checks {
		if !check.Passed || check.OtherTree {
			needs = append(needs, policy.Need{Kind: policy.NeedCheck, Text: "a pass of the check " + check.Name + " on the merged tree"})
		}
	}
	return needs
}

// toLand describes the candidate's commit.
func (c *candidate) toLand() branch.Landing {
	counted := c.change.Approvals()
	if c.verdict != nil {
		counted = slices.Concat(c.verdict.Approvals, c.verdict.Signoffs)
	}
	reviewers := make([]string, len(counted))
	for i, r := range counted {
		reviewers[i] = r.From
	}
	prose, _ := kernel.SplitRationale(c.entry.Rationale)
	return branch.Landing{
		ID:    c.entry.ID,
		Move:  worktree.Move{Branch: c.branch, New: c.target.New, Parent: c.target.Commit, Tree: c.merged.Tree},
		Trees: c.trees, Merged: c.merged, Message: branch.Message(c.entry.Title, prose, c.entry.Digest, reviewers),
	}
}

// canLand returns the refusal that locked files, or the work tree that has the branch, would give now.
func (c *candidate) canLand(ctx context.Context) error {
	if c.result.AlreadyApplied {
		return nil
	}
	if err := c.RefuseLocked(ctx, c.merged.Names()); err != nil {
		return err
	}
	return c.adviseAuthor(ctx, branch.CanLand(ctx, c.tree, c.toLand()))
}

// dryCommit says what committing the proposal would do. It runs no check.
func (l *landing) dryCommit(ctx context.Context) (*Landed, error) {
	trees, err := l.tree.OpenTrees(ctx)
	if err != nil {
		return nil, err
	}
	defer trees.Close()
	c, err := l.merge(ctx, trees)
	if err != nil {
		return c.result, err
	}
	for _, need := range c.unchecked() {
		c.result.Needs = append(c.result.Needs, readiness.NeedText(need))
	}
	c.result.NeedsApproval = l.reasons(c.merged.Plan)
	return c.result, c.canLand(ctx)
}

// maxMerges bounds how often one landing starts again because someone else committed to its branch.
const maxMerges = 20

// queueAndCommit takes a turn in the queue, and lands the proposal as a commit or returns the question
// that a person must first answer. It calls waiting before it waits for the queue or for checks.
func (c landCall) queueAndCommit(ctx context.Context, waiting func(what string)) (r *Landed, q *gate.Question, err error) {
	project, err := c.WorkTree()
	if err != nil {
		return nil, nil, err
	}
	trees, err := project.OpenTrees(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer trees.Close()
	trees.PrepareToCommit()
	turn, err := branch.Wait(ctx, project, func() error {
		// What is refused for want of a review need not wait to hear that. A dependency may be ahead in the queue.
		next, err := c.candidate(ctx, trees)
		if errors.Is(err, errUnallowed) || fault.Is(err, codePolicyUnmet) {
			r = next.result
			return err
		}
		trees.Pause()
		waiting("other landings are ahead of it")
		return nil
	})
	if err != nil {
		return r, nil, err
	}
	defer turn.End()
	r, q, err = c.commitInTurn(ctx, turn, trees, waiting)
	if r != nil {
		r.Recovery = frame.Clip(turn.Recovered, maxRecovery)
	}
	if err == nil {
		err = c.RecordLandings(ctx)
	}
	return r, q, err
}

// candidate reads everything afresh, and merges.
func (c landCall) candidate(ctx context.Context, trees *worktree.Trees) (*candidate, error) {
	target, err := c.TargetIn(ctx, trees, c.args.Onto)
	if err == nil {
		err = requireBranch(target)
	}
	if err != nil {
		return &candidate{}, err
	}
	l, err := c.open(ctx, target)
	if err != nil {
		return &candidate{}, err
	}
	return l.merge(ctx, trees)
}

// commitInTurn starts again after the checks, since reviews may have come meanwhile and only their
// signed records count, and whenever the branch turns out to have moved.
func (c landCall) commitInTurn(ctx context.Context, turn *branch.Turn, trees *worktree.Trees, waiting func(string)) (*Landed, *gate.Question, error) {
	var checked *checking.Checked
	for range maxMerges {
		next, err := c.candidate(ctx, trees)
		r := next.result
		switch {
		case err != nil:
			return r, nil, err
		case checked != nil && checked.Tree == next.merged.Tree:
			r.Checks = checked
			if len(next.unchecked()) > 0 {
				return r, nil, next.errUnmet(r, next.unchecked())
			}
		case len(next.unchecked()) > 0:
			if checked, err = next.runChecks(ctx, waiting); err == nil {
				continue
			}
			r.Checks = checked
			if checked != nil && checked.Asked.Status == gate.Pending {
				r.NeedsApproval = checked.NeedsApproval
				return r, &checked.Asked, nil
			}
			return r, nil, err
		}
		if r.AlreadyApplied {
			return r, nil, next.recordMade(ctx)
		}
		if q, err := next.moveBranch(ctx, turn); !errors.Is(err, branch.ErrMoved) {
			return r, q, err
		}
	}
	return nil, nil, fault.New(worktree.CheckoutBusy, "nothing was committed, because others kept committing to the branch").WithHint("Land it again.")
}

// runChecks has the policy's checks pass on the candidate's tree, unless it could not land anyway.
func (c *candidate) runChecks(ctx context.Context, waiting func(string)) (*checking.Checked, error) {
	if err := c.canLand(ctx); err != nil {
		return nil, err
	}
	c.trees.Pause()
	waiting("its checks are running")
	subject := checking.Subject{Target: c.target, Change: c.change, Patch: c.patch, Tree: c.merged.Tree, InBackground: true}
	checked, err := checking.Require(ctx, c.Call, subject, checking.UntilDone)
	if fault.Is(err, checking.CodeCheckFailed) && !c.result.AlreadyApplied {
		err = fmt.Errorf("with %s merged onto %s at %.12s, %w", c.entry.ID, labels.Short(c.branch), c.target.Commit, err)
	}
	return checked, err
}

// moveBranch makes the commit and moves the branch to it, or returns the question that stands in the way. An approval
// is spent only once nothing else can stop the landing.
func (c *candidate) moveBranch(ctx context.Context, turn *branch.Turn) (_ *gate.Question, err error) {
	plan, l := c.merged.Plan, c.toLand()
	var approval gate.Question
	l.Allow = func() (_ worktree.Receipt, err error) {
		approval, err = c.allow(ctx, plan, c.RequireApproval)
		return c.receipt(plan, approval.ID), err
	}
	if len(c.reasons(plan)) > 0 {
		if err := c.canLand(ctx); err != nil {
			return nil, err
		}
		approval, err = c.allow(ctx, plan, c.AskApproval)
	}
	if err == nil {
		c.result.Commit, err = turn.Land(ctx, l)
	}
	if errors.Is(err, errNeedsPerson) {
		c.result.NeedsApproval = c.reasons(plan)
		return &approval, nil
	}
	c.result.Question, c.result.Note = approval.ID, approval.Note
	if err == nil && turn.Checkout != c.tree.Root && !c.target.New && c.target.FromTopic {
		c.result.Next = c.howToCatchUp(ctx)
	}
	return nil, c.adviseAuthor(ctx, err)
}
