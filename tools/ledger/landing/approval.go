package landing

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
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/secret"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
)

// strangers returns the approvals that would let the proposal land if their keys were trusted.
func (l *landing) strangers() []ledger.Row {
	standing := l.change.Standing
	return slices.DeleteFunc(slices.Clone(l.inbox.Rows), func(row ledger.Row) bool {
		weighed := slices.Contains(standing.Reviews, row.ID) || slices.Contains(standing.Ignored, kernel.Ignored{ID: row.ID, Reason: kernel.UntrustedApproval})
		return !row.OK() || row.Verdict != kernel.Approve || row.Signer.Status == kernel.Trusted || !weighed
	})
}

// approvalDigest binds an approval to the entry, the work tree, the branch if any, and every objection
// that the person was shown. A new objection therefore needs a new approval.
func (l *landing) approvalDigest(plan worktree.Plan, resolution kernel.Outcome) string {
	parts := append([]string{l.entry.Digest, l.tree.Root, string(resolution)}, plan.Guarded...)
	if l.branch != "" {
		parts = append(parts, "refs/heads/"+l.branch)
	}
	for _, rejection := range l.change.Rejections {
		parts = append(parts, rejection.Digest)
	}
	return digest.Parts(parts...)
}

var isAsked = verb.Reads(gate.IsAsked)

// approvalRequest asks a person to allow plan. What was asked while the proposal was
// pending still holds once it is approved, so that nobody is asked twice.
func (l *landing) approvalRequest(ctx context.Context, plan worktree.Plan) (gate.Request, error) {
	// The journal keeps this text, and it may hold no secret.
	title, shown, hid := secret.MaskProposal(l.entry.Title, l.approvalText(ctx, plan), l.entry.SuggestedDiff)
	if hid {
		shown = "Some values below look like secrets and are hidden here, but they would land. Read them in the entry itself.\n" + shown
	}
	resolution, title := l.change.Standing.Resolution, labels.Short(title)
	request := gate.Request{
		Question: fmt.Sprintf("Land “%s” in %s?", title, filepath.Base(l.tree.Root)), Context: shown,
		Action: proposals.ActionLand, Digest: l.approvalDigest(plan, kernel.Pending), Subject: l.entry.ID,
	}
	if l.branch != "" {
		request.Question = fmt.Sprintf("Commit “%s” to %s in %s?", title, labels.Short(l.branch), filepath.Base(l.tree.Root))
	}
	if resolution == kernel.Approved {
		if asked, err := isAsked.Run(ctx, l.Call, request); asked || err != nil {
			return request, err
		}
	}
	request.Digest = l.approvalDigest(plan, resolution)
	return request, nil
}

// approvalText is what the person reads above the diff. Our own lines come first, and
// others' text is indented or on one line, so that it cannot pass for them.
func (l *landing) approvalText(ctx context.Context, plan worktree.Plan) string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(frame.Line(fmt.Sprintf(format, args...)) + "\n") }
	indented := func(quoted string) {
		for part := range strings.Lines(quoted) {
			line("    %s", strings.TrimRight(part, "\r\n"))
		}
	}
	line("You are asked because:")
	for _, why := range l.waivable() {
		line("  * %s", why)
	}
	for _, guarded := range plan.Guarded {
		line("%s%s", proposals.AskedForFile, guarded)
	}
	if l.change.Landing != nil {
		line("%s", proposals.AskedAfterLand)
	}
	for _, row := range verb.First(l.strangers(), verb.ShortList) {
		if row.Signer.Key == "" {
			line("Approved in %s with no signature, so by anyone, as %s", row.ID, labels.Short(row.From))
			continue
		}
		line("Approved in %s with the key %s, which you do not trust, as %s", row.ID, row.Signer.Key, labels.Short(row.From))
		if command := l.ledger.TrustCommand(row, l.Origin(ctx).User); command != "" {
			line("  If they confirm that it is theirs, trust it from now on with:")
			line("  %s", command)
		}
	}
	line("%s%s", proposals.AskedForTree, l.tree.Root)
	line("Proposal:  %s", l.entry.ID)
	line("Digest:    %s", l.entry.Digest)
	line("Signer:    %s", proposals.SignerText(ctx, l.Call, l.entry.From, l.signer))
	line("From:      %s", l.entry.From)
	line("Title:     %s", l.entry.Title)
	line("Rationale:")
	indented(l.entry.Rationale)
	for _, rejection := range l.change.Rejections {
		line("Rejected in %s (signer %s) by %s:", rejection.ID, rejection.Signer.Status, rejection.From)
		if review, _ := l.change.Open(rejection); review != nil {
			indented(strings.Join(review.Findings, "\n"))
		}
	}
	return text.String() + "\n"
}
