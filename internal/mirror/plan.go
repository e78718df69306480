package mirror

import (
	"maps"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel"
)

// A plan says which of the project's entries go where.
type plan struct {
	ledger    ledger.Ledger
	inbox     *ledger.Listing
	own       []ledger.Row            // the verified entries of the project's own ledger
	records   []ledger.Row            // and its own verified records
	routes    map[string]ledger.Route // of those, by id
	overruled map[string]bool         // whether a person chose that route
	holds     map[string]bool         // the ids of all whole entries and verified records in the inbox
	leaving   []string                // the ids of the own proposals that go to every mirror
	following map[string][]string     // and of those that go only where their parent goes, by its id
	committed map[string]bool         // the ids of the private proposals that are a commit's evidence
	offTarget []ledger.Row            // and the landed ones that are held back, since the target is not known to have them
}

func newPlan(l ledger.Ledger, inbox *ledger.Listing) (plan, error) {
	p := plan{
		ledger: l, inbox: inbox, overruled: map[string]bool{}, routes: map[string]ledger.Route{},
		holds: map[string]bool{}, following: map[string][]string{}, committed: map[string]bool{},
	}
	receipts, err := l.Receipts(inbox)
	if err != nil {
		return plan{}, err
	}
	for _, row := range inbox.Rows {
		if row.Whole() {
			p.holds[row.ID] = true
		}
	}
	for _, row := range inbox.Rows {
		if _, planned := p.routes[row.ID]; planned || !row.OK() || !slices.Contains(row.Dirs, l.Dir()) {
			continue
		}
		receipt, err := receipts.Of(row.Report)
		if err != nil {
			return plan{}, err
		}
		p.own, p.routes[row.ID] = append(p.own, row), receipt.Route
		p.overruled[row.ID] = receipt.Overruled
		// A revision that was minted here had its parent, even if removing a mirror has since set that aside.
		switch parent := kernel.IDOf(row.Revises); {
		case row.Kind != kernel.Proposal || receipt.Route != ledger.Leaves:
		case row.Revises != "" && !receipt.Overruled && (p.holds[parent] || receipt.By != nil):
			p.following[parent] = append(p.following[parent], row.ID)
		default:
			p.leaving = append(p.leaving, row.ID)
		}
	}
	for _, row := range inbox.Records {
		p.holds[row.ID] = true
		if slices.Contains(row.Dirs, l.RecordsDir()) {
			p.records = append(p.records, row)
		}
	}
	return p, nil
}

// bound returns the ids of what a mirror has, and of the proposals that belong on it.
func (p plan) bound(there []sighting, released map[string]bool) map[string]bool {
	queue := slices.AppendSeq(slices.Clone(p.leaving), maps.Keys(released))
	for _, f := range there {
		queue = append(queue, f.ID)
	}
	bound := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !bound[id] {
			bound[id], queue = true, append(queue, p.following[id]...)
		}
	}
	return bound
}

// due returns the entries that belong on a mirror and were never seen there, and
// those that are kept from it in doubt. A review or a revision goes where its proposal
// goes, if we know of that; any other entry goes as its receipt says. A record goes only with its proposal.
// The proposals whose ids are in released go too.
func (p plan) due(there []sighting, released map[string]bool) (due, kept []ledger.Row) {
	digests, bound := map[string]bool{}, p.bound(there, released)
	for _, f := range there {
		digests[f.Digest] = true
	}
	for _, row := range p.own {
		route := p.routes[row.ID]
		switch {
		case digests[row.Digest]:
		case row.Kind == kernel.Review && kernel.IsID(row.Target) && bound[row.Target]:
			due = append(due, row)
		case row.Kind == kernel.Review && p.holds[row.Target]:
		case row.Kind == kernel.Proposal && route == ledger.Leaves && !bound[row.ID]:
		case route == ledger.Leaves || released[row.ID]:
			due = append(due, row)
		case route != ledger.Stays && route != ledger.OnCommit && route != ledger.OwnRemote:
			kept = append(kept, row)
		}
	}
	for _, row := range p.records {
		if bound[row.Target] && !digests[row.Digest] {
			due = append(due, row)
		}
	}
	return due, kept
}
