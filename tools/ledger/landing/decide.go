package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// Codes of proposals that cannot land, whatever a person says.
const (
	codeSuperseded        = "ledger-superseded"
	codeWithdrawn         = "ledger-withdrawn"
	codeDependencyMissing = "ledger-dependency-missing"
)

// landing is a proposal as it stands now, for one project.
type landing struct {
	*verb.Call
	target *session.Target
	// branch is the one that gets a commit, or "" for a landing in the work tree.
	branch string
	entry  *kernel.Entry
	signer kernel.Signer
	patch  *patch.Patch
	tree   worktree.Project
	ledger ledger.Ledger
	inbox  *ledger.Listing
	change *ledger.Change
	// landedMeanwhile is set if this call's question was closed by a landing elsewhere.
	landedMeanwhile bool
}

// errUnallowed says that a person has yet to allow the policy.
var errUnallowed = errors.New("the policy is not allowed")

// open verifies the proposal and the inbox as they are now. It
// refuses while a file that fails to verify could be a rejection that stands against it.
func (c landCall) open(ctx context.Context, target *session.Target) (l *landing, err error) {
	l = &landing{Call: c.Call, target: target}
	if l.tree, err = c.WorkTree(); err != nil {
		return nil, err
	}
	if c.args.commits() {
		l.branch = l.target.Branch
	}
	if l.ledger, err = c.Ledger(); err != nil {
		return nil, err
	}
	entry, report, err := proposals.Open(c.Call, c.args.EntrySource)
	if err == nil && !l.target.Allowed && !c.args.DryRun && (report.OK() || report.Failure.Code == kernel.UntrustedSigner) {
		return nil, errUnallowed
	}
	if err := cmp.Or(err, report.Err()); err != nil {
		return nil, err
	}
	l.entry, l.signer = entry, report.Signer
	if l.patch, err = proposals.ParseDiff(entry); err != nil {
		return nil, err
	}
	if l.inbox, err = l.ledger.Inbox(); err != nil {
		return nil, err
	}
	var forerunners []*rounds.Proposal
	if l.change, err = l.inbox.Change(entry, report); err == nil {
		forerunners, l.landedMeanwhile = l.change.Forerunners, c.closedUnlanded && l.change.Landing != nil
	}
	if blocking := l.inbox.Blocking(report, forerunners...); len(blocking) > 0 {
		return nil, l.errBlocked(ctx, blocking)
	}
	return l, err
}

func (l *landing) errBlocked(ctx context.Context, rows []ledger.Row) error {
	var files []string
	for _, row := range rows {
		files = append(files, fmt.Sprintf("%s (%s)", row.Path(), row.Failure.Code))
	}
	hint := "A person reads it and sets it aside with `ledger-mcp quarantine FILE`."
	if slices.ContainsFunc(rows, ledger.Row.StopsAll) {
		return fault.New(proposals.CodeInboxUnverified, "nothing lands while an entry's file is damaged, since it may be a rejection: %s", frame.Summary(files)).WithHint("%s", hint)
	}
	if command := l.ledger.TrustCommand(rows[0], l.Origin(ctx).User); command != "" {
		hint += fmt.Sprintf(" Or, if its author confirms the key, the person runs `%s`.", command)
	}
	return fault.New(proposals.CodeInboxUnverified, "%s is held up by a file about it that fails to verify: %s", l.entry.ID, frame.Summary(files)).WithHint("%s", hint)
}

// refuseClosedOrBlocked refuses what no person can allow: a proposal that is superseded or withdrawn,
// or that depends on one which, by the test has, the target lacks. A refusal comes with a result.
func (l *landing) refuseClosedOrBlocked(ctx context.Context, has readiness.PresenceTest) (*Landed, error) {
	r := l.blankResult()
	if !l.change.MayLand() {
		code, hint := codeSuperseded, "Do not make the change another way."
		if l.change.Withdrawal != nil {
			code = codeWithdrawn
		}
		r.LandInstead = verb.First(proposals.IDsOf(l.change.Latest()), verb.ShortList)
		if len(r.LandInstead) > 0 {
			hint = "Read it with ledger_show: approvals do not carry to a revision."
		}
		return r, fault.New(code, "%s %s", l.entry.ID, readiness.WhyClosed(l.change.Proposal)).WithHint("%s", hint)
	}
	unmet, err := readiness.UnmetIn(ctx, has, l.change)
	if err != nil || len(unmet) == 0 {
		return nil, err
	}
	var steps []string
	hint := "Do that, then land this one again."
	for _, dependency := range verb.First(unmet, verb.ShortList) {
		steps = append(steps, readiness.WhyUnmet(dependency))
		if dependency.Proposal == nil {
			r.LandInstead = append(r.LandInstead, kernel.IDOf(dependency.Digest))
			hint = "Fetch it with ledger_sync, or ask the author for it. Land it, then this one."
		} else if next := dependency.Proposal.Next(); next != nil && !slices.Contains(r.LandInstead, next.ID) {
			r.LandInstead = append(r.LandInstead, next.ID)
		}
	}
	return r, fault.New(codeDependencyMissing, "%s cannot land yet. First, %s", l.entry.ID, strings.Join(steps, "; then ")).WithHint("%s", hint)
}

// waivable returns the objections that a person may overrule. Under a policy there are none, since its rules are not theirs to waive.
func (l *landing) waivable() []string {
	if l.target.Policy != nil {
		return nil
	}
	return proposals.Objections(l.change)
}

// reasons says why a person must allow plan; it is empty if nobody need.
func (l *landing) reasons(plan worktree.Plan) []string {
	var reasons []string
	if len(plan.Changes) > 0 {
		reasons = l.waivable()
	}
	if len(plan.Guarded) > 0 {
		reasons = append(reasons, "it changes "+frame.Line(frame.Summary(plan.Guarded)))
	}
	return reasons
}
