package lists

import (
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// states name the lists of the index that together hold each proposal once, the open ones first.
var states = []rounds.State{rounds.Open, rounds.Superseded, rounds.Withdrawn, rounds.Landed}

// listByState lists the project's proposals in one state, newest first, after
// any failures. The index chooses and counts, so only the page's files are read.
func listByState(c *verb.Call, args ListArgs) (listed *Listed, err error) {
	l, err := c.Ledger()
	if err != nil {
		return nil, err
	}
	dirs, err := l.Dirs()
	if err != nil {
		return nil, err
	}
	err = l.View(func(v *ledger.View) error {
		failures := v.Failures()
		listed = newListed(dirs, v.Verified(dirs)+len(failures), failures)
		chosen := args.chooseGroups(v.Groups(), &listed.Resolution)
		if err := listed.fillByState(c, v, chosen, failures, args); err != nil {
			listed = nil
			return err
		}
		if len(failures) > 0 {
			return errUnverified(failures)
		}
		return nil
	})
	return listed, err
}

// chooseGroups returns the groups that pass the filters, and tallies all proposals.
func (args ListArgs) chooseGroups(groups []ledger.Group, all *Resolution) (chosen []ledger.Group) {
	tallies := map[kernel.Outcome]*int{kernel.Pending: &all.Pending, kernel.Approved: &all.Approved, kernel.Rejected: &all.Rejected, kernel.Contested: &all.Contested}
	for _, g := range groups {
		state, resolution := rounds.State(g.List), kernel.Outcome(g.Note)
		if !slices.Contains(states, state) || tallies[resolution] == nil {
			continue
		}
		*tallies[resolution] += g.Size
		if args.admits(state, resolution, g.To) {
			chosen = append(chosen, g)
		}
	}
	return chosen
}

// fillByState puts a page in l. Its cursor is a position among the failures, or
// the id of the last proposal shown, so that a new one does not move it.
func (l *Listed) fillByState(c *verb.Call, v *ledger.View, groups []ledger.Group, failures []ledger.Row, args ListArgs) (err error) {
	const moreThanFit = 64
	var after *rounds.Proposal
	start := len(failures)
	if kernel.IsID(args.Cursor) {
		if after, _ = v.Proposal(args.Cursor); after == nil {
			return verb.BadCursor()
		}
	} else if start, err = verb.Offset(args.Cursor, len(failures)); err != nil {
		return err
	}
	limit := args.Limit
	if c.Budget != verb.Unlimited && (limit == 0 || limit > moreThanFit) {
		limit = moreThanFit
	}
	// Each of these is a failure's position, or else a proposal's id.
	type place struct {
		failure int
		id      string
	}
	var places []place
	for i := start; i < len(failures); i++ {
		places = append(places, place{failure: i})
	}
	for _, id := range v.Newest(groups, after, limit+min(limit, 1)) { // one more shows whether any follow
		places = append(places, place{id: id})
	}
	page := verb.Present(verb.After(c.Budget, l), verb.First(places, limit), func(at place) listItem {
		if at.id == "" {
			return l.item(c, &failures[at.failure], nil)
		}
		if p, row := v.Proposal(at.id); p != nil {
			return l.item(c, &row, p)
		}
		return listItem{} // its file was written over, which the next full listing reports
	})
	if shown := len(page); shown < len(places) {
		if l.Next = places[shown-1].id; l.Next == "" {
			l.Next = verb.NextOffset(start+shown, start+len(places))
		}
	}
	l.show(slices.DeleteFunc(page, func(item listItem) bool { return item.Row.File == "" }))
	return nil
}
