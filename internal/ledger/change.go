package ledger

import (
	"slices"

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

	ledger Ledger
	entry  *kernel.Entry
	rows   map[*kernel.Report]Row
}

// A finder knows which files of the inbox bear on a proposal.
type finder interface {
	// about returns the files that are the proposal with this id, review it, are records of it, or revise it.
	about(id string) ([]Row, error)
	// withChange returns the ids of the proposals with this change id that have a review or revise another.
	withChange(changeID string) ([]string, error)
}

// Change returns what bears on a verified proposal, which need not be stored. It is
// for showing: whatever permits an action takes [Listing.Change] of the whole inbox.
// It fails if another entry has the proposal's id.
func (l Ledger) Change(entry *kernel.Entry, proposal kernel.Report) (*Change, error) {
	inbox, err := l.Inbox()
	if err != nil {
		return nil, err
	}
	return inbox.Change(entry, proposal)
}

// Change is [Ledger.Change] among the listed files.
func (l *Listing) Change(entry *kernel.Entry, proposal kernel.Report) (*Change, error) {
	return l.ledger.change(l.links(), entry, proposal)
}

func (l Ledger) change(find finder, entry *kernel.Entry, proposal kernel.Report) (*Change, error) {
	if err := entry.RequireProposal(); err != nil {
		return nil, err
	}
	g := newGathering(find)
	g.add(Row{Report: proposal})
	forerunners, err := g.addForerunners(l, proposal.ID, changeIDOf(entry.SuggestedDiff))
	if err != nil {
		return nil, err
	}
	if err := g.addDependencies(proposal); err != nil {
		return nil, err
	}
	c := &Change{ledger: l, entry: entry, Graph: g.graph(l.Trust), rows: map[*kernel.Report]Row{}}
	for _, row := range g.rows {
		if row.ID == proposal.ID && row.failed(kernel.IDCollision) {
			return nil, row.Err()
		}
		c.rows[&row.Report] = *row
	}
	if c.Proposal = c.Graph.Find(proposal.ID); c.Proposal == nil {
		return nil, proposal.Err()
	}
	others := func(ids []string) (found []*rounds.Proposal) {
		for _, id := range ids {
			if p := c.Graph.Find(id); p != nil && p != c.Proposal {
				found = append(found, p)
			}
		}
		return found
	}
	c.Forerunners = others(forerunners)
	c.Rejections = c.Proposal.Rejections(func(p *rounds.Proposal) []*rounds.Proposal {
		if p == c.Proposal {
			return c.Forerunners // those of its twins' twins are among them
		}
		return nil
	})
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

// changeIDOf returns the change id of a diff, or "" if it is none that could land.
func changeIDOf(diff string) string {
	p, err := patch.Parse(diff)
	if err != nil || diff == "" {
		return ""
	}
	return p.ChangeID()
}

// A gathering collects the files about some proposals, each once.
type gathering struct {
	find  finder
	rows  []*Row
	taken map[string]bool // paths
	asked map[string]bool // ids
	// proposals has a verified copy of each one that was asked for, by id.
	proposals map[string]*Row
}

func newGathering(find finder) *gathering {
	return &gathering{find: find, taken: map[string]bool{}, asked: map[string]bool{}, proposals: map[string]*Row{}}
}

func (g *gathering) add(row Row) {
	g.rows = append(g.rows, &row)
	if row.OK() && row.Kind == kernel.Proposal && g.proposals[row.ID] == nil {
		g.proposals[row.ID] = &row
	}
}

// addRevisions adds the files about a proposal, and about all that revise it or that it revises, however remotely.
func (g *gathering) addRevisions(id string) error {
	for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if id == "" || g.asked[id] {
			continue
		}
		g.asked[id] = true
		rows, err := g.find.about(id)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if !g.taken[row.Path()] {
				g.taken[row.Path()] = true
				g.add(row)
			}
			if row.OK() && row.Kind == kernel.Proposal {
				queue = append(queue, row.ID)
			}
		}
		if p := g.proposals[id]; p != nil {
			queue = append(queue, kernel.IDOf(p.Revises))
		}
	}
	return nil
}

// addForerunners adds a proposal and its forerunners, each with its revisions, and returns their ids.
func (g *gathering) addForerunners(l Ledger, id, changeID string) ([]string, error) {
	ids, seen := []string{id}, map[string]bool{id: true, "": true}
	for i := 0; i < len(ids); i++ {
		if err := g.addRevisions(ids[i]); err != nil {
			return nil, err
		}
		p := g.proposals[ids[i]]
		if p == nil {
			continue
		}
		if i > 0 {
			changeID = l.changeID(*p)
		}
		var next []string
		if parent := g.proposals[kernel.IDOf(p.Revises)]; parent != nil && parent.Digest == p.Revises {
			next = append(next, parent.ID)
		}
		if !seen[changeID] {
			seen[changeID] = true
			twins, err := g.find.withChange(changeID)
			if err != nil {
				return nil, err
			}
			next = append(next, twins...)
		}
		for _, id := range next {
			if !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	return ids, nil
}

// addDependencies adds what a proposal depends on, with the revisions of each and what those depend on.
func (g *gathering) addDependencies(proposal kernel.Report) error {
	digests, next := proposal.DependsOn.List(), len(g.rows)
	for ; len(digests) > 0; digests = digests[1:] {
		if err := g.addRevisions(kernel.IDOf(digests[0])); err != nil {
			return err
		}
		for ; next < len(g.rows); next++ {
			if row := g.rows[next]; row.OK() {
				digests = slices.Concat(digests, row.DependsOn.List())
			}
		}
	}
	return nil
}

func (g *gathering) graph(trust kernel.Trust) *rounds.Graph {
	reports := make([]*kernel.Report, len(g.rows))
	for i, row := range g.rows {
		reports[i] = &row.Report
	}
	return rounds.New(reports, trust)
}
