package ledger

import (
	"context"
	"strings"
	"time"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/reading"
)

// ReviewArgs are the arguments of ledger_review.
type ReviewArgs struct {
	Target   string   `json:"target"`
	Verdict  string   `json:"verdict"`
	To       string   `json:"to"`
	Findings []string `json:"findings"`
}

func review(ctx context.Context, c *verb.Call, args ReviewArgs) (*Minted, error) {
	verdict, err := kernel.ParseVerdict(args.Verdict)
	if err != nil {
		return nil, err
	}
	if args.Target, err = wholeTarget(c, args); err != nil {
		return nil, err
	}
	proposal, report, err := reviewed(c, args.Target, verdict)
	if err != nil {
		return nil, err
	}
	if proposal != nil {
		if err := reading.CheckFindings(ctx, c, proposal, args.Findings); err != nil {
			return nil, err
		}
	}
	signer, err := proposals.SignAs(ctx, c)
	if err != nil {
		return nil, err
	}
	if proposal != nil {
		if signer.From, err = reviewerLabel(ctx, c, proposal, verdict); err != nil {
			return nil, err
		}
	}
	draft := kernel.ReviewDraft{Proposal: proposal, Target: args.Target, To: args.To, Verdict: verdict, Findings: args.Findings}
	entry, notes, err := kernel.NewReview(draft, signer, time.Now())
	if err != nil {
		return nil, err
	}
	if proposal == nil {
		return mint(ctx, c, entry, proposals.RouteTo(ctx, c, entry.To), notes)
	}
	isOwn := verdict == kernel.Approve && entry.From == proposal.From
	if isOwn && proposals.AuthorLabel(ctx, c) != proposal.From {
		notes = []string{"This approval does not count: it comes from the proposal's author, or from a shell that cannot be told from the author's, " +
			"so it is signed in the author's name. Another agent must review the proposal, or a person must allow the landing."}
	}
	notes = append(closedNotes(c, proposal, report), notes...)
	minted, err := mint(ctx, c, entry, ledger.Stays, notes) // unless its proposal leaves
	if minted != nil && isOwn {
		minted.Ignored = kernel.SelfApproval
	}
	if err != nil || isOwn {
		return minted, err
	}
	for _, f := range c.Table {
		if f.Reviewed == nil {
			continue
		}
		if note := f.Reviewed(ctx, c, proposal.ID, minted.ID); note != "" {
			minted.Notes = append(minted.Notes, note)
		}
	}
	return minted, nil
}

// wholeTarget returns the target of a review, with the start of an id made whole. Without
// its "ldg-" that start could also be a pull request's number or a commit, which need a recipient.
func wholeTarget(c *verb.Call, args ReviewArgs) (string, error) {
	target := strings.TrimSpace(args.Target)
	prefix, isPrefix := kernel.IDPrefix(target)
	mayBeOther := prefix != target && strings.TrimSpace(args.To) != ""
	if !isPrefix || !c.InProject() || mayBeOther && strings.Trim(target, "0123456789") == "" {
		return target, nil
	}
	l, err := c.Ledger()
	if err != nil {
		return "", err
	}
	id, err := l.WholeID(target)
	switch {
	case !fault.Is(err, fault.NotFound):
		return id, err
	case mayBeOther:
		return target, nil
	}
	return "", fault.Invalid("Copy the id from ledger_list. A proposal that this project does not hold needs its whole id.", "target: %v", err)
}

// closedNotes tells a reviewer that the proposal can no longer land, and which revisions can.
func closedNotes(c *verb.Call, proposal *kernel.Entry, report kernel.Report) []string {
	l, err := c.Ledger()
	if err != nil {
		return nil // A failure here is no reason to lose the review.
	}
	change, err := l.Change(proposal, report)
	if err != nil || change.MayLand() {
		return nil
	}
	note := "This proposal is already superseded"
	if change.Withdrawal != nil {
		note = "This proposal is already withdrawn"
	}
	if latest := proposals.IDsOf(change.Latest()); len(latest) > 0 {
		return []string{note + ". Review the latest revision: " + frame.Summary(latest) + "."}
	}
	return []string{note + ", and has no open revision."}
}

// reviewerLabel returns the label under which the caller reviews a proposal. Readers
// know a self-approval only by its label, so an approval that may be the author's
// takes the proposal's own, and a person who is not the author never has that.
func reviewerLabel(ctx context.Context, c *verb.Call, proposal *kernel.Entry, verdict kernel.Verdict) (string, error) {
	l, err := c.Ledger()
	if err != nil {
		return "", err
	}
	receipt, err := l.Receipt(kernel.Report{Header: proposal.Header})
	if err != nil {
		return "", err
	}
	own, reviewer := proposals.AuthorLabel(ctx, c), c.Identity()
	if receipt.By == nil {
		return own, nil
	}
	switch isAuthor := reviewer.MayBe(*receipt.By); {
	case isAuthor && verdict == kernel.Approve:
		return proposal.From, nil
	case !isAuthor && reviewer.Kind == agent.Person && own == proposal.From:
		return c.Origin(ctx).String() + "/" + agent.Human, nil
	}
	return own, nil
}

// reviewed returns the entry that a review is of, or nil if the project does not hold it.
// One that fails to verify can be rejected, but not approved.
func reviewed(c *verb.Call, target string, verdict kernel.Verdict) (*kernel.Entry, kernel.Report, error) {
	if !kernel.IsID(target) || !c.InProject() {
		return nil, kernel.Report{}, nil
	}
	entry, report, err := c.Entry(target)
	switch {
	case fault.Is(err, fault.NotFound), err == nil && verdict == kernel.Reject:
		return entry, report, nil
	case err != nil:
		return nil, report, err
	}
	return entry, report, report.Err()
}
