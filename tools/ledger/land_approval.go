package ledger

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/secret"
)

const actionLand = "land"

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

// reasons says why a person must allow plan; it is empty if nobody need.
func (l *landing) reasons(plan worktree.Plan) []string {
	var reasons []string
	if len(plan.Changes) > 0 && l.standing.Resolution != kernel.Approved {
		reasons = append(reasons, "the proposal is "+string(l.standing.Resolution)+", not approved")
	}
	if len(plan.Guarded) > 0 {
		reasons = append(reasons, "it changes "+frame.Line(frame.Summary(plan.Guarded)))
	}
	return reasons
}

// rejections returns the counted reviews that reject the proposal.
func (l *landing) rejections() []ledger.Row {
	return slices.DeleteFunc(slices.Clone(l.inbox.Rows), func(row ledger.Row) bool {
		return row.Verdict != kernel.Reject || !slices.Contains(l.standing.Reviews, row.ID)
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
func (l *landing) approvalRequest(plan worktree.Plan) gate.Request {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(frame.Line(fmt.Sprintf(format, args...)) + "\n") }
	indented := func(quoted string) {
		for part := range strings.Lines(quoted) {
			line("    %s", strings.TrimRight(part, "\r\n"))
		}
	}
	line("You are asked because:")
	if l.standing.Resolution != kernel.Approved {
		line("  * the proposal is %s, not approved", l.standing.Resolution)
	}
	for _, guarded := range plan.Guarded {
		line("  * it changes %s", guarded)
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
