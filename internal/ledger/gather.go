package ledger

import (
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// A finder knows which files of the inbox bear on a proposal.
type finder interface {
	// about returns the files that are the proposal with this id, review it, are records of it, or revise it.
	about(id string) []Row
	// withChange returns the ids of the proposals with this change id that have a review or revise another.
	withChange(changeID string) []string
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
func (g *gathering) addRevisions(id string) {
	for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if id == "" || g.asked[id] {
			continue
		}
		g.asked[id] = true
		for _, row := range g.find.about(id) {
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
}

// addForerunners adds a proposal and its forerunners, each with its revisions, and returns their ids.
func (g *gathering) addForerunners(l Ledger, id, changeID string) []string {
	ids, seen := []string{id}, map[string]bool{id: true, "": true}
	for i := 0; i < len(ids); i++ {
		g.addRevisions(ids[i])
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
			next = append(next, g.find.withChange(changeID)...)
		}
		for _, id := range next {
			if !seen[id] {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	return ids
}

// addDependencies adds what a proposal depends on, with the revisions of each and what those depend on.
func (g *gathering) addDependencies(proposal kernel.Report) {
	digests, next := proposal.DependsOn.List(), 0
	for ; len(digests) > 0; digests = digests[1:] {
		g.addRevisions(kernel.IDOf(digests[0]))
		for ; next < len(g.rows); next++ {
			if row := g.rows[next]; row.OK() {
				digests = append(digests, row.DependsOn.List()...)
			}
		}
	}
}

func (g *gathering) graph(trust kernel.Trust) *rounds.Graph {
	reports := make([]*kernel.Report, len(g.rows))
	for i, row := range g.rows {
		reports[i] = &row.Report
	}
	return rounds.New(reports, trust)
}
