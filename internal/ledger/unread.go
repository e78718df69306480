package ledger

import (
	"slices"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// UnreadVerdicts returns the verdicts for which one of the view's proposals is in the list [Unread].
func (v *View) UnreadVerdicts(p *rounds.Proposal) []*kernel.Report {
	_, verdicts := listsOf(p)
	return slices.DeleteFunc(verdicts, func(r *kernel.Report) bool { return v.db.IsRead(r.ID) })
}

// Peek is [Ledger.View] for a caller that runs at every turn. It does not look for files that were written over.
func (l Ledger) Peek(read func(*View) error) error { return l.view(0, read) }
