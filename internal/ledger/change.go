package ledger

import (
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/rounds"
)

// A Change is a verified proposal with all that bears on it, read from the files' bytes.
type Change struct {
	*rounds.Proposal
	// Graph also holds its earlier and later revisions, its dependencies with theirs,
	// and the proposals of the same change that have a review or revise another.
	Graph *rounds.Graph
	// Rejections are those that stand against it: its own and its forerunners'.
	Rejections []*kernel.Report
	// Forerunners are its earlier revisions and the proposals of the same change, with theirs.
	Forerunners []*rounds.Proposal

	ledger   Ledger
	entry    *kernel.Entry
	changeID string
	rows     map[*kernel.Report]Row
}

// Change returns what bears on a verified proposal, which need not be stored. It is
// for showing: whatever permits an action takes [Listing.Change] of the whole inbox.
// It fails if another entry has the proposal's id.
func (l Ledger) Change(entry *kernel.Entry, proposal kernel.Report) (c *Change, err error) {
	if err := entry.RequireProposal(); err != nil {
		return nil, err
	}
	changeID := l.changeIDOf(entry.Digest, entry.SuggestedDiff)
	err = l.Peek(func(v *View) (err error) {
		c, err = l.change(v, entry, Row{Report: proposal}, changeID)
		return err
	})
	return c, err
}

// Change is [Ledger.Change] among the listed files.
func (l *Listing) Change(entry *kernel.Entry, proposal kernel.Report) (*Change, error) {
	if err := entry.RequireProposal(); err != nil {
		return nil, err
	}
	return l.ledger.change(l.links(), entry, Row{Report: proposal}, l.ledger.changeIDOf(entry.Digest, entry.SuggestedDiff))
}

// change gathers what bears on a proposal. Entry is nil if the proposal's row names its file.
func (l Ledger) change(find finder, entry *kernel.Entry, proposal Row, changeID string) (*Change, error) {
	g := newGathering(find)
	g.add(proposal)
	forerunners := g.addForerunners(l, proposal.ID, changeID)
	g.addDependencies(proposal.Report)
	c := &Change{ledger: l, entry: entry, changeID: changeID, Graph: g.graph(l.Trust), rows: map[*kernel.Report]Row{}}
	for _, row := range g.rows {
		if row.ID == proposal.ID && row.failed(kernel.IDCollision) {
			return nil, row.Err()
		}
		c.rows[&row.Report] = *row
	}
	if c.Proposal = c.Graph.Find(proposal.ID); c.Proposal == nil {
		return nil, proposal.Err()
	}
	for _, id := range forerunners {
		if p := c.Graph.Find(id); p != nil && p != c.Proposal {
			c.Forerunners = append(c.Forerunners, p)
		}
	}
	c.Rejections = c.Proposal.Rejections(rounds.Twins{c.Proposal: c.Forerunners}) // Its twins' twins are among them.
	return c, nil
}

// Open reads and verifies the whole entry or record of a report in the change's graph.
func (c *Change) Open(r *kernel.Report) (*kernel.Entry, error) {
	row, found := c.rows[r]
	if !found {
		for _, other := range c.rows {
			if other.Report == *r {
				row, found = other, true
			}
		}
	}
	switch {
	case !found:
		return nil, fault.New(fault.NotFound, "%s does not bear on %s", r.ID, c.ID).WithHint("ledger_list gives the ids.")
	case row.File == "":
		return c.entry, nil
	}
	entry, report := c.ledger.Open(row)
	return entry, report.Err()
}

// ChangeID returns the change id of a proposal in the change's graph.
func (c *Change) ChangeID(r *kernel.Report) string {
	if r.Digest == c.Digest {
		return c.changeID
	}
	for _, row := range c.rows {
		if row.Digest == r.Digest && row.OK() {
			return c.ledger.changeID(row)
		}
	}
	return ""
}

// changeIDOf returns the change id of the diff of the proposal with a digest, or "" if it is none that could land.
func (l Ledger) changeIDOf(digest, diff string) string {
	id, known := l.Cache.changeID(digest)
	if known {
		return id
	}
	if p, err := patch.Parse(diff); err == nil && diff != "" {
		id = p.ChangeID()
	}
	l.Cache.setChangeID(digest, id)
	return id
}
