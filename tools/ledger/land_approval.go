package ledger

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/secret"
)

const actionLand = "land"

// readInbox resolves the proposal, unless a file that fails to verify could be a rejection of it.
func (l *landing) readInbox(ctx context.Context, report kernel.Report) (err error) {
	if l.inbox, err = l.ledger.Inbox(); err != nil {
		return err
	}
	if blocking := l.inbox.Blocking(report); len(blocking) > 0 {
		return l.errBlocked(ctx, blocking)
	}
	l.standing, err = l.inbox.Standing(report)
	return err
}

func (l *landing) errBlocked(ctx context.Context, rows []ledger.Row) error {
	var files []string
	for _, row := range rows {
		files = append(files, fmt.Sprintf("%s (%s)", row.Path(), row.Failure.Code))
	}
	hint := "A person reads it and sets it aside with `ledger-mcp quarantine FILE`."
	if slices.ContainsFunc(rows, ledger.Row.StopsAll) {
		return fault.New(codeInboxUnverified, "nothing lands while an entry's file is damaged, since it may be a rejection: %s", frame.Summary(files)).WithHint("%s", hint)
	}
	if command := l.ledger.TrustCommand(rows[0], l.Origin(ctx).User); command != "" {
		hint += fmt.Sprintf(" Or, if its author confirms the key, the person runs `%s`.", command)
	}
	return fault.New(codeInboxUnverified, "%s is held up by a file about it that fails to verify: %s", l.entry.ID, frame.Summary(files)).WithHint("%s", hint)
}

// unapproved says why the reviews alone do not let the proposal land, or is empty if they do.
func (l *landing) unapproved() string {
	switch {
	case l.standing.Resolution != kernel.Approved:
		return "the proposal is " + string(l.standing.Resolution) + ", not approved"
	case !l.standing.TrustedApproval:
		return "no approval of the proposal is signed by a trusted key"
	}
	return ""
}

// reasons says why a person must allow plan; it is empty if nobody need.
func (l *landing) reasons(plan worktree.Plan) []string {
	var reasons []string
	if why := l.unapproved(); len(plan.Changes) > 0 && why != "" {
		reasons = append(reasons, why)
	}
	if len(plan.Guarded) > 0 {
		reasons = append(reasons, "it changes "+frame.Line(frame.Summary(plan.Guarded)))
	}
	return reasons
}

// strangers returns the approvals that would let the proposal land if their keys were trusted.
func (l *landing) strangers() []ledger.Row {
	return slices.DeleteFunc(slices.Clone(l.inbox.Rows), func(row ledger.Row) bool {
		weighed := slices.Contains(l.standing.Reviews, row.ID) || slices.Contains(l.standing.Ignored, kernel.Ignored{ID: row.ID, Reason: kernel.UntrustedApproval})
		return !row.OK() || row.Verdict != kernel.Approve || row.Signer.Status == kernel.Trusted || !weighed
	})
}

// rejections returns the counted reviews that reject the proposal.
func (l *landing) rejections() []ledger.Row {
	return slices.DeleteFunc(slices.Clone(l.inbox.Rows), func(row ledger.Row) bool {
		return !row.OK() || row.Verdict != kernel.Reject || !slices.Contains(l.standing.Reviews, row.ID)
	})
}

// approvalDigest binds an approval to the entry, the work tree, and every objection
// that the person was shown. A new objection therefore needs a new approval.
func (l *landing) approvalDigest(plan worktree.Plan) string {
	parts := append([]string{l.entry.Digest, l.tree.Root, string(l.standing.Resolution)}, plan.Guarded...)
	for _, row := range l.rejections() {
		parts = append(parts, row.Digest)
	}
	return digest.Parts(parts...)
}

// approvalRequest is all that the person reads. Our own lines come first, and
// others' text is indented or on one line, so that it cannot pass for them.
func (l *landing) approvalRequest(ctx context.Context, plan worktree.Plan) gate.Request {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(frame.Line(fmt.Sprintf(format, args...)) + "\n") }
	indented := func(quoted string) {
		for part := range strings.Lines(quoted) {
			line("    %s", strings.TrimRight(part, "\r\n"))
		}
	}
	line("You are asked because:")
	if why := l.unapproved(); why != "" {
		line("  * %s", why)
	}
	for _, guarded := range plan.Guarded {
		line("  * it changes %s", guarded)
	}
	for _, row := range verb.First(l.strangers(), verb.ShortList) {
		if row.Signer.Key == "" {
			line("Approved in %s with no signature, so by anyone, as %s", row.ID, short(row.From))
			continue
		}
		line("Approved in %s with the key %s, which you do not trust, as %s", row.ID, row.Signer.Key, short(row.From))
		if command := l.ledger.TrustCommand(row, l.Origin(ctx).User); command != "" {
			line("  If they confirm that it is theirs, trust it from now on with:")
			line("  %s", command)
		}
	}
	line("Work tree: %s", l.tree.Root)
	line("Digest:    %s", l.entry.Digest)
	line("Signer:    %s", strings.TrimSpace(l.signer.Status+" "+l.signer.Key))
	line("From:      %s", l.entry.From)
	line("Title:     %s", l.entry.Title)
	line("Rationale:")
	indented(l.entry.Rationale)
	for _, row := range l.rejections() {
		line("Rejected in %s (signer %s) by %s:", row.ID, row.Signer.Status, row.From)
		if review, _ := l.ledger.Open(row); review != nil {
			indented(strings.Join(review.Findings, "\n"))
		}
	}
	text.WriteString("\n" + l.entry.SuggestedDiff)

	// The journal keeps this text, and it may hold no secret.
	shown := secret.Mask(text.String())
	if shown != text.String() {
		shown = "Some values below look like secrets and are hidden here, but they would land. Read them in the entry itself.\n" + shown
	}
	return gate.Request{
		Question: fmt.Sprintf("Land %s in %s?", l.entry.ID, filepath.Base(l.tree.Root)), Context: shown,
		Action: actionLand, Digest: l.approvalDigest(plan), Subject: l.entry.ID,
	}
}
