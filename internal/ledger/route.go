package ledger

import (
	"cmp"
	"slices"
	"strings"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
)

// A Route says whether an entry may leave the project. It is decided once, and
// kept in the receipt, because all that the decision rests on can change.
type Route string

// The routes. Only Leaves lets an entry go to every mirror.
const (
	Stays  Route = "stays"
	Leaves Route = "leaves"
	// OnCommit stays until it has landed as a commit, and then goes to the policy's mirror alone.
	OnCommit Route = "on-commit"
	// OwnRemote goes at once to the policy's mirror alone, since it has a secret that this remote holds already, or revises one that is OnCommit.
	OwnRemote Route = "own-remote"
	// InDoubt stays too, and a sync tells of it.
	InDoubt Route = "in-doubt"
)

// GoesAtOnce reports whether the next sync sends an entry with this route.
func (r Route) GoesAtOnce() bool { return r == Leaves || r == OwnRemote }

// IsAlwaysLocal reports whether an address names an agent that every project has, or its person.
func IsAlwaysLocal(to string) bool {
	return strings.EqualFold(to, agent.Any) || strings.EqualFold(to, agent.Human) || slices.Contains(agent.Clients(), strings.ToLower(to))
}

// IsUnder reports whether an address is an origin, USER/PROJECT, or one of its agents.
func IsUnder(to, origin string) bool {
	return strings.HasPrefix(strings.ToLower(to)+"/", strings.ToLower(origin)+"/")
}

// Route says whether a sync would take a verified entry of the inbox to a mirror, or
// one has it already. A review or a record goes where its proposal goes, if the project holds that.
func (l Ledger) Route(entry kernel.Report) (Route, error) {
	if proposal, held := l.followed(entry); held {
		entry = proposal.Report
	}
	receipt, err := l.Receipt(entry)
	if receipt.Route != OnCommit && receipt.Route != OwnRemote && l.Mirrored(entry.ID) {
		return Leaves, nil
	}
	if err != nil {
		return InDoubt, err
	}
	return cmp.Or(receipt.Route, InDoubt), nil
}

// followed returns the proposal whose route a review or a record takes.
func (l Ledger) followed(review kernel.Report) (proposal Row, held bool) {
	if review.Kind == kernel.Proposal || !kernel.IsID(review.Target) {
		return Row{}, false
	}
	proposal, err := l.Find(review.Target)
	return proposal, err == nil && proposal.Whole()
}

// Reroute stores a person's decision on entries of the project's own ledger, in
// place of what their receipts say. If one id is refused, nothing is stored.
func (l Ledger) Reroute(route Route, ids ...string) error {
	var lines []line
	for _, id := range ids {
		row, err := l.Find(id)
		if err := cmp.Or(err, row.Err()); err != nil {
			return err
		}
		if proposal, held := l.followed(row.Report); held {
			return fault.Invalid("Name the proposal.", "%s is a review, and goes where its proposal %s goes", id, proposal.ID)
		}
		receipt, err := l.Receipt(row.Report)
		if err != nil {
			return err
		}
		if receipt.Route == "" {
			return fault.Invalid("It is on its mirror already, and is not passed on to another.", "%s was not minted or imported here", id)
		}
		decision := newLine(row.Report, Receipt{Route: route, By: receipt.By})
		decision.Overrules = true
		lines = append(lines, decision)
	}
	return l.storeReceipts(lines)
}
