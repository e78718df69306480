package handoff_test

import (
	"testing"

	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
)

// world is a project outside any hub, with two agents and their person. Its
// methods run the rules in the order in which the tools do.
type world struct {
	*st.Journal
	codex, cursor, person *st.Process
}

func newWorld(t *testing.T) world {
	j := st.New(t, gate.Events(), handoff.Events(), member.Events())
	return world{j, j.Agent("codex"), j.Agent("cursor"), j.Person()}
}

// content returns a valid packet of any type.
func content(kind, to, parent string) handoff.Content {
	return handoff.Content{
		Type: kind, To: to, Parent: parent, Title: "Token refresh", Summary: "The cache is stale.", Question: "Why?", Finding: "This.", Answer: "Because.",
	}
}

func compose(p *st.Process, c handoff.Content) string {
	return st.Write(p, handoff.Compose, handoff.Composition{Packet: handoff.Packet{Content: c}}).OK()
}

func draft(p *st.Process, id string) handoff.Draft { return st.Read(p, handoff.ReadDraft, id).OK() }

func status(p *st.Process, id string) handoff.Status { return st.Read(p, handoff.Peek, id).OK().Status }

func (w world) decideBy(channel, approval, decision string) st.Result[struct{}] {
	return st.Do(w.person, func(tx *state.Tx) error {
		q, err := gate.Decide(tx, gate.Answer{ID: approval, Decision: decision, Channel: channel})
		if err != nil {
			return err
		}
		return handoff.Decided(tx, q, "home")
	})
}

func (w world) decide(approval, decision string) st.Result[struct{}] {
	return w.decideBy("terminal", approval, decision)
}

func (w world) nextInOutbox() *handoff.OutboxItem {
	return st.Read(w.person, handoff.NextInOutbox, 0).OK()
}

// carry takes an outbox item to the shared half, in the name of its agent.
func (w world) carry(item *handoff.OutboxItem) st.Result[handoff.Row] {
	p := w.Start(state.Actor{Agent: item.Agent, Client: item.Client})
	switch item.Kind {
	case "deliver":
		return st.Write(p, handoff.Deliver, handoff.Delivery{Body: item.Body, Digest: item.Digest, Consent: item.Consent})
	case "accept":
		return st.Write(p, handoff.Accept, item.Ticket)
	case "decline":
		return st.Write(p, handoff.Decline, item.Ticket)
	}
	return st.Write(p, handoff.Close, handoff.Closure{ID: item.ID, Outcome: "recalled"})
}

// flush carries and settles all that is in the outbox.
func (w world) flush() {
	for item := w.nextInOutbox(); item != nil; item = w.nextInOutbox() {
		outcome := handoff.Outcome{OutboxItem: *item}
		if carried := w.carry(item); carried.Err != nil {
			outcome.Refusal = carried.Err.Error()
		} else {
			outcome.StillOpen = carried.OK().StillOffered
		}
		st.Write(w.person, handoff.Settle, outcome).OK()
	}
}

// send composes a packet, has it approved and delivers it.
func (w world) send(p *st.Process, c handoff.Content) string {
	id := compose(p, c)
	w.decide(draft(p, id).Approval.ID, "go").OK()
	w.flush()
	return id
}

func ticket(p *st.Process, id string) handoff.Ticket {
	return handoff.Ticket{ID: id, Digest: st.Read(p, handoff.Peek, id).OK().Digest}
}

// show fetches a packet and puts it before the person with the given home.
func show(p *st.Process, id, home string) gate.Question {
	return st.Write(p, handoff.Show, handoff.Review{Opened: st.Write(p, handoff.Fetch, ticket(p, id)).OK(), Home: home}).OK()
}

// open has a packet approved for reading by another person, and reads it.
func (w world) open(p *st.Process, id string) handoff.Opened {
	w.decide(show(p, id, "theirs").ID, "go").OK()
	w.flush()
	return st.Write(p, handoff.Hydrate, ticket(p, id)).OK()
}

func closeAs(p *st.Process, id, outcome string) st.Result[handoff.Row] {
	return st.Write(p, handoff.Close, handoff.Closure{ID: id, Outcome: outcome})
}

func inbox(p *st.Process, filter string) handoff.Listing {
	return st.Read(p, handoff.Inbox, handoff.Query{Filter: filter, Limit: 10}).OK()
}

func drafts(p *st.Process, filter string) handoff.Listing {
	return st.Read(p, handoff.Drafts, handoff.Query{Filter: filter, Limit: 10}).OK()
}

func ids(rows []handoff.Row) (all []string) {
	for _, row := range rows {
		all = append(all, row.ID)
	}
	return all
}

func hits(p *st.Process, words string) []search.Hit {
	find := func(tx *state.Tx, q search.Query) (search.Page, error) { return state.Search(tx, "", q) }
	return st.Read(p, find, search.Query{Text: words, Limit: 10}).OK().Hits
}
