package handoff

import (
	"cmp"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// This file is the local half's tables and events.

// draft is a packet that an agent here wrote.
type draft struct {
	header
	ID     string     `json:"id"`
	Digest string     `json:"digest"`
	Status Status     `json:"status"`
	Agent  string     `json:"agent"`
	Client string     `json:"client,omitzero"`
	At     chain.Time `json:"at"`
	Body   int64      `json:"body"`
	// Approval is the last request to send it. Home identifies the home whose person read and approved it.
	Approval string `json:"approval,omitzero"`
	Home     string `json:"home,omitzero"`
	// Problem is the event that says why its delivery was refused.
	Problem  int64 `json:"problem,omitzero"`
	Recalled bool  `json:"recalled,omitzero"`
	// Tried is set once it was in the outbox. It may then have arrived, whatever its status here.
	Tried bool `json:"tried,omitzero"`
	// Both is set if the last request said that it covers reading the packet too.
	Both bool `json:"both,omitzero"`
	// Tree identifies the work tree of a recap.
	Tree string `json:"tree,omitzero"`
}

func (d draft) unsent() bool { return d.Status == Drafted || d.Status == PendingSenderApproval }

var drafts = state.Table[draft]{Name: "handoff-drafts", Lists: func(d draft) []state.Place {
	var places []state.Place
	add := func(list string) { places = append(places, state.Place{List: list, Order: state.Order(d.Body)}) }
	if d.Status == Delivered {
		return nil
	}
	add(FilterAll + "/" + d.Agent)
	switch {
	case d.unsent():
		places = append(places, state.Place{List: "due/" + d.Agent, Order: string(d.Expiry)})
	case d.Status == Sent:
		add(FilterSent + "/" + d.Agent)
	default:
		add(FilterClosed + "/" + d.Agent)
		return places
	}
	add(FilterDrafts + "/" + d.Agent)
	if d.Problem != 0 {
		add(FilterReturned + "/" + d.Agent)
	}
	if d.Tree != "" && d.unsent() {
		add(recapList(d.Agent, d.Tree))
	}
	if d.Supersedes != "" {
		add("amends/" + d.Supersedes)
	} else if d.Type == Reply {
		add("answers/" + d.Parent)
	}
	return places
}}

// opening is a local agent's request to read a packet, with the decision once there is one.
type opening struct {
	ID     string `json:"id"`
	Agent  string `json:"agent"`
	Client string `json:"client,omitzero"`
	Digest string `json:"digest"`
	Consent
}

var openings = state.Table[opening]{Name: "handoff-openings", Lists: func(o opening) []state.Place {
	if o.Decision != "" {
		return nil
	}
	return []state.Place{{List: o.ID}}
}}

func openingKey(id, agent string) string { return id + "/" + agent }

// The kinds of item in the outbox.
const (
	OutboxDeliver = "deliver"
	OutboxRecall  = "recall"
	OutboxAccept  = "accept"
	OutboxDecline = "decline"
)

// OutboxItem is a local decision that has yet to be applied to the shared half.
type OutboxItem struct {
	Kind string `json:"kind"`
	// Agent is the one in whose name it is run, and Client is that agent's.
	Agent  string `json:"agent"`
	Client string `json:"client,omitzero"`
	Ticket
	Seq int64 `json:"seq,omitzero"`
	// Body is filled in by [NextInOutbox], for a delivery.
	Body string `json:"-"`
}

// key returns the item's key in the outbox. A recall has that of the delivery, and so replaces it.
func (e OutboxItem) key() string {
	if e.Kind == OutboxDeliver || e.Kind == OutboxRecall {
		return e.ID
	}
	return openingKey(e.ID, e.Agent)
}

var outbox = state.Table[OutboxItem]{Name: "handoff-outbox", Lists: func(e OutboxItem) []state.Place {
	return []state.Place{{List: "queue", Order: state.Order(e.Seq)}}
}}

func enqueue(v state.View, e *chain.Event, kind, agent string, p step) {
	item := OutboxItem{Kind: kind, Agent: agent, Client: p.Client, Ticket: Ticket{p.ID, p.Digest, p.Consent}, Seq: e.Seq}
	outbox.Put(v, item.key(), item)
}

// decisionStep is the payload of a person's decision on sending or reading a packet.
type decisionStep struct {
	step
	Agent string `json:"agent"`
	Home  string `json:"home,omitzero"`
}

// settlement is the payload of the event that removes an item from the outbox.
type settlement struct {
	OutboxItem
	Refused bool `json:"refused,omitzero"`
}

var (
	draftedEvent   = state.Type[step]{Name: "handoff.drafted", Reduce: putDraft}
	editedEvent    = state.Type[step]{Name: "handoff.edited", Reduce: putDraft}
	submittedEvent = draftEvent("handoff.submitted", func(_ state.View, d *draft, _ *chain.Event, p step) {
		d.Approval, d.Problem, d.Both = p.Approval, 0, p.Both
	})
	approvedEvent = state.Type[decisionStep]{Name: "handoff.approved", Reduce: func(v state.View, _ *chain.Event, p decisionStep) {
		drafts.Update(v, p.ID, func(d *draft) { d.Home = p.Home })
	}}
	sentEvent = draftEvent("handoff.sent", func(v state.View, d *draft, e *chain.Event, p step) {
		d.Tried, p.Client = true, d.Client
		enqueue(v, e, OutboxDeliver, d.Agent, p)
	})
	refusedEvent   = draftEvent("handoff.refused", func(state.View, *draft, *chain.Event, step) {})
	lapsedEvent    = draftEvent("handoff.lapsed", func(state.View, *draft, *chain.Event, step) {})
	returnedEvent  = draftEvent("handoff.returned", func(_ state.View, d *draft, e *chain.Event, _ step) { d.Problem = e.Seq })
	withdrawnEvent = draftEvent("handoff.withdrawn", func(v state.View, d *draft, e *chain.Event, p step) {
		d.Recalled = p.Action == actRecall
		if d.Tried {
			enqueue(v, e, OutboxRecall, d.Agent, p)
		}
	})
	readAskedEvent = state.Type[step]{Name: "handoff.shown", Reduce: func(v state.View, e *chain.Event, p step) {
		openings.Put(v, openingKey(p.ID, e.Agent), opening{p.ID, e.Agent, p.Client, p.Digest, p.Consent})
	}}
	readDecidedEvent = state.Type[decisionStep]{Name: "handoff.judged", Reduce: func(v state.View, e *chain.Event, p decisionStep) {
		openings.Put(v, openingKey(p.ID, p.Agent), opening{p.ID, p.Agent, p.Client, p.Digest, p.Consent})
		enqueue(v, e, map[string]string{gate.Go: OutboxAccept, gate.Deny: OutboxDecline}[p.Decision], p.Agent, p.step)
	}}
	settledEvent = state.Type[settlement]{Name: "handoff.settled", Reduce: func(v state.View, _ *chain.Event, p settlement) {
		outbox.Delete(v, p.key())
		if p.Kind == OutboxDeliver && !p.Refused {
			drafts.Update(v, p.ID, func(d *draft) { d.Status, _ = transition(d.ID, d.Status, actDeliver, system) })
		}
		if p.Kind == OutboxAccept && p.Refused {
			openings.Delete(v, p.key())
		}
	}}
)

func localEvents() []state.Reducer {
	return []state.Reducer{
		draftedEvent, editedEvent, submittedEvent, approvedEvent, sentEvent, refusedEvent,
		lapsedEvent, returnedEvent, withdrawnEvent, readAskedEvent, readDecidedEvent, settledEvent,
	}
}

func putDraft(v state.View, e *chain.Event, p step) {
	before, _ := drafts.Get(v, p.ID)
	drafts.Put(v, p.ID, draft{
		header: *p.Packet, ID: p.ID, Digest: p.Digest, Status: p.Status, Agent: e.Agent, Client: p.Client, At: e.At, Body: e.Seq, Tried: before.Tried, Tree: p.Tree,
	})
}

// draftEvent returns an event type that changes a draft's status. Apply runs before that change.
func draftEvent(name string, apply func(state.View, *draft, *chain.Event, step)) state.Type[step] {
	return state.Type[step]{Name: name, Reduce: func(v state.View, e *chain.Event, p step) {
		drafts.Update(v, p.ID, func(d *draft) {
			apply(v, d, e, p)
			d.Status = cmp.Or(p.Status, d.Status)
		})
	}}
}

// advance emits the event of a move, or refuses a move that the state table lacks.
func (d draft) advance(tx *state.Tx, event state.Type[step], by role, p step, reason string) error {
	status, err := transition(d.ID, d.Status, p.Action, by)
	if err != nil {
		return err
	}
	p.ID, p.Digest, p.Status = d.ID, d.Digest, status
	event.Emit(tx.Global(), p, aboutPacket(d.ID, d.Agent, reason))
	return nil
}

// aboutPacket lists an event under a packet's id, with a title that only one agent may read.
func aboutPacket(id, agent, title string) state.About {
	return state.About{Subject: id, Title: title, Readers: []string{agent}}
}
