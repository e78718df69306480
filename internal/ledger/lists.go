package ledger

import (
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/internal/ledger/index"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// A Group is the proposals of one list that have one From, To and Note.
type Group = index.Group

// The lists of the index. Besides these, each [rounds.State] names the list of the
// proposals in it, by To, with their resolution as the Note. All others hold only open proposals.
const (
	// Pending has those with no counted review.
	Pending = "pending"
	// Reworked has the others that revise one whose rejection still stands. See [RejectedEarlier].
	Reworked = "reworked"
	// NeedsChanges has those with a standing rejection of their own.
	NeedsChanges = "needs-changes"
	// Approved has those with a trusted approval and no standing rejection, of their own or of an
	// earlier revision. One of a proposal of the same change may still stand: [View.Change] tells.
	Approved = "approved"
	// Unread has a proposal once for each verdict that its author has not been given,
	// by From, with the status of the verdict's signer as the Note.
	Unread = "unread"

	entries    = "entries"    // each verified proposal and review
	copies     = "copies"     // their files beyond the first
	collisions = "collisions" // the ids that different entries share
)

// RejectedEarlier reports whether a group's proposals revise one that a reviewer rejected, and await that reviewer.
func RejectedEarlier(g Group, reviewer string) bool {
	return (g.List == Pending || g.List == Reworked) && strings.Contains(g.Note, "\n"+strconv.Quote(reviewer))
}

// relist puts the entries with some ids, and all their revisions, in the lists where they now belong.
func (l Ledger) relist(db *index.DB, find finder, ids map[string]bool, wasEmpty, withUnread bool) {
	g := newGathering(find)
	for id := range ids {
		g.addRevisions(id)
	}
	graph := g.graph(l.Trust)
	if !wasEmpty {
		for id := range g.asked {
			db.Forget(id)
		}
	}
	lists := map[index.Key][]index.Member{}
	seen, reviewed := map[string]int{}, map[string]bool{}
	for _, row := range g.rows {
		key, member := index.Key{List: entries}, index.Member{ID: row.ID, Item: strconv.Itoa(seen[row.ID])}
		if !row.Record {
			reviewed[row.Target] = true
		}
		switch {
		case !g.asked[row.ID]:
			continue
		case row.failed(kernel.IDCollision):
			key.List = collisions
		case !row.OK() || row.Record:
			continue
		case seen[row.ID] > 0:
			key.List = copies
		}
		seen[row.ID]++
		lists[key] = append(lists[key], member)
	}
	var passingOn []*Row
	for _, p := range graph.Proposals {
		keys, verdicts := listsOf(p)
		for _, key := range keys {
			lists[key] = append(lists[key], index.Member{ID: p.ID, CreatedAt: p.CreatedAt})
		}
		for _, r := range verdicts {
			if withUnread && !db.IsRead(r.ID) {
				key := index.Key{List: Unread, From: p.From, Note: r.Signer.Status}
				lists[key] = append(lists[key], index.Member{ID: p.ID, Item: r.ID, CreatedAt: p.CreatedAt})
			}
		}
		if reviewed[p.ID] || p.Revises != "" {
			passingOn = append(passingOn, g.proposals[p.ID])
		}
	}
	for key, members := range lists {
		slices.SortFunc(members, func(a, b index.Member) int { return strings.Compare(a.ID, b.ID) })
		db.Add(key, members)
	}
	for i, change := range l.changeIDs(passingOn) {
		db.SetChange(passingOn[i].ID, change)
	}
}

// listsOf returns the groups that a proposal is in, and the verdicts that its author waits for.
func listsOf(p *rounds.Proposal) (keys []index.Key, verdicts []*kernel.Report) {
	resolution := p.Standing.Resolution
	keys = []index.Key{{List: string(p.State()), To: p.To, Note: string(resolution)}}
	if p.State() != rounds.Open {
		return keys, nil
	}
	rejections := p.Rejections(nil)
	earlier := slices.DeleteFunc(slices.Clone(rejections), func(r *kernel.Report) bool { return r.Target == p.ID })
	var rejecters []string
	for _, r := range earlier {
		rejecters = append(rejecters, "\n"+strconv.Quote(r.From))
	}
	slices.Sort(rejecters)
	addressed := func(list, note string) {
		keys = append(keys, index.Key{List: list, From: p.From, To: p.To, Note: note})
	}
	if resolution == kernel.Pending {
		addressed(Pending, strings.Join(rejecters, ""))
	} else if len(earlier) > 0 {
		addressed(Reworked, strings.Join(rejecters, ""))
	}
	if len(rejections) > len(earlier) {
		addressed(NeedsChanges, "")
	} else if len(rejections) == 0 && p.Standing.TrustedApproval {
		addressed(Approved, "")
	}
	// A rejection may come after its revision has been replaced. It is news to whoever wrote that one.
	late := slices.DeleteFunc(earlier, func(r *kernel.Report) bool {
		return !slices.ContainsFunc(p.Earlier(), func(e *rounds.Proposal) bool { return e.ID == r.Target && e.From == p.From })
	})
	verdicts = rounds.BestCopies(slices.Concat(p.Standing.Counted, late, p.LoneSignoffs))
	return keys, slices.DeleteFunc(verdicts, func(r *kernel.Report) bool { return r.From == p.From })
}

// UnreadVerdicts returns the verdicts for which one of the view's proposals is in the list [Unread].
func (v *View) UnreadVerdicts(p *rounds.Proposal) []*kernel.Report {
	_, verdicts := listsOf(p)
	return slices.DeleteFunc(verdicts, func(r *kernel.Report) bool { return v.db.IsRead(r.ID) })
}
