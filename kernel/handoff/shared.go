package handoff

import (
	"cmp"
	"slices"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// This file is the shared half's table and events.

// header is what both halves know of a packet without its body.
type header struct {
	Type       string     `json:"type"`
	To         string     `json:"to"`
	Parent     string     `json:"parent,omitzero"`
	Supersedes string     `json:"supersedes,omitzero"`
	Size       int        `json:"size"`
	Expiry     chain.Time `json:"expiry"`
}

func headerOf(p *Packet, body string) header {
	return header{p.Type, p.To, p.Parent, p.Supersedes, len(body), p.ExpiresAt}
}

// step is the payload of a handoff event. The log shows it as that step's receipt.
type step struct {
	Action action `json:"action,omitzero"`
	ID     string `json:"id"`
	Digest string `json:"digest"`
	Status Status `json:"status,omitzero"`
	Consent
	// Packet is set on a step that stores or delivers a body. The body is that of event
	// Body, or if that is zero of this event.
	Packet *header `json:"packet,omitzero"`
	Body   int64   `json:"body,omitzero"`
	// By is the packet that caused this one's move.
	By string `json:"by,omitzero"`
	sharing
	// Client is that of an agent that drafts the packet or asks to read it.
	Client string `json:"client,omitzero"`
	// Both and Tree are those of the draft.
	Both bool   `json:"both,omitzero"`
	Tree string `json:"tree,omitzero"`
}

// sharing says whether a packet is for a client in any worktree. It is so until one of those agents accepts it.
type sharing struct {
	Shared bool `json:"shared,omitzero"`
	// WithSender is set if the sender is one of them.
	WithSender bool `json:"with_sender,omitzero"`
	// Any is set on a hub for a packet to any agent, which goes to the sender's own member.
	Any bool `json:"any,omitzero"`
}

// Consent names the person's decision that allows a step.
type Consent struct {
	Approval string `json:"approval,omitzero"`
	Decision string `json:"decision,omitzero"`
	Channel  string `json:"channel,omitzero"`
}

// Receipt shows that a packet was hydrated. Its id and hash are those of the event.
type Receipt struct {
	ID      string     `json:"receipt_id"`
	Action  string     `json:"action"`
	Packet  string     `json:"packet_id"`
	Actor   string     `json:"actor"`
	At      chain.Time `json:"created_at"`
	Digest  string     `json:"digest"`
	Channel string     `json:"channel"`
	Hash    string     `json:"receipt_hash"`
}

// record is a delivered packet. Its parties, From and To, are agents, or on a hub members.
type record struct {
	header
	sharing
	ID     string     `json:"id"`
	Digest string     `json:"digest"`
	Status Status     `json:"status"`
	From   string     `json:"from"`
	Sender string     `json:"sender"`
	OnHub  bool       `json:"on_hub,omitzero"`
	At     chain.Time `json:"at"`
	Seq    int64      `json:"seq"` // of the delivery, whose body is the title
	Body   int64      `json:"body"`

	Consent       Consent  `json:"consent,omitzero"` // of the recipient's person, once given
	Receipt       *Receipt `json:"receipt,omitzero"`
	Clarification string   `json:"clarification,omitzero"`
	// DeclinedBy are the agents that a packet for any agent is no longer offered to.
	DeclinedBy []string `json:"declined_by,omitempty"`
	// Closer closed the packet with the action Closing. Notify is the party that has not
	// seen the notice yet.
	Closing action `json:"closing,omitzero"`
	Closer  string `json:"closer,omitzero"`
	Reason  int64  `json:"reason,omitzero"`
	Notify  string `json:"tell,omitzero"`
}

// addressee returns the name under which the recipient's lists hold the packet.
func (r record) addressee() string {
	if r.Shared {
		return agent.Every(r.To)
	}
	return r.To
}

// senderMayReceive reports whether the packet's sender is among those that it is for.
func (r record) senderMayReceive() bool { return r.To == r.From || r.To == agent.Any || r.WithSender }

// isOffer reports whether the packet is for any agent, and none has taken it.
func (r record) isOffer() bool { return (r.To == agent.Any || r.Any) && r.unread() }

// declinedBy reports whether the actor has turned down an offer that stands for others.
func (r record) declinedBy(tx *state.Tx) bool {
	return r.isOffer() && slices.Contains(r.DeclinedBy, tx.Actor.Name())
}

func (r record) accepted() bool { return r.Consent.Approval != "" }

func (r record) unread() bool {
	return r.Status == Delivered || r.Status == Viewed || r.Status == Accepted
}

func (r record) isQuestion() bool { return r.Type == Ask || r.Type == Clarification }

// open reports whether someone still has to read or answer the packet.
func (r record) open() bool {
	return r.unread() || r.Status == ClarificationRequested || r.Status == Hydrated && r.isQuestion()
}

// at returns r as of a time. An open packet past its expiry is expired even if no event says so yet.
func (r record) at(now chain.Time) record {
	if r.open() && now >= r.Expiry {
		r.Status = Expired
	}
	return r
}

// readers returns who may see the packet's receipts. For a packet to any agent that is
// everyone, until one accepts it.
func (r record) readers() []string {
	if r.To == agent.Any {
		return nil
	}
	return slices.Compact([]string{r.From, r.To, r.addressee()})
}

// The filters of an inbox, which name its lists.
const (
	FilterOpen   = "open"
	FilterDrafts = "drafts"
	FilterSent   = "sent"
	FilterClosed = "closed"
	FilterAll    = "all"
)

// twice begins the name of a list of the packets that a filter finds both under an agent and under its client.
const twice = "twice-"

// declinedOffers names the list of the packets for any agent that one agent has declined.
const declinedOffers = "declined"

var packets = state.Table[record]{Name: "handoffs", Lists: func(r record) []state.Place {
	var places []state.Place
	add := func(list, order string, parties ...string) {
		for _, party := range parties {
			places = append(places, state.Place{List: list + "/" + party, Order: order})
		}
	}
	to, bySeq, byExpiry := r.addressee(), state.Order(r.Seq), string(r.Expiry)
	add(FilterSent, bySeq, r.From)
	add(FilterAll, bySeq, r.From, to)
	if r.open() {
		add(FilterOpen, bySeq, to)
		add("due", byExpiry, r.From, to)
	} else {
		add(FilterClosed, bySeq, r.From, to)
	}
	if r.open() && r.To == agent.Any {
		add("offered", bySeq, r.From)
	}
	if r.isOffer() {
		add(declinedOffers, bySeq, r.DeclinedBy...)
	}
	if r.WithSender {
		add(twice+FilterAll, bySeq, r.From)
		if !r.open() {
			add(twice+FilterClosed, bySeq, r.From)
		}
	}
	if r.unread() {
		add("unread", byExpiry, to)
	}
	if r.Status == Delivered && r.OnHub {
		add("arrived", bySeq, r.To)
	} else if r.Status == Delivered {
		add("arrived", bySeq, "")
	}
	if r.Notify != "" {
		add("tell", bySeq, r.Notify)
	}
	return places
}}

// partyOf returns the party for which an event's author acted.
func partyOf(e *chain.Event) string { return cmp.Or(string(e.Member), e.Agent) }

// party returns the name under which the actor sends and receives: its member on a
// hub, else its agent.
func party(tx *state.Tx) string { return cmp.Or(tx.Actor.Member, tx.Actor.Agent) }

// parties returns the names under which the actor receives: its party and, outside a hub, its client in any worktree.
func parties(tx *state.Tx) []string {
	if client := tx.Actor.ClientName(); client != "" && tx.Actor.Member == "" {
		return []string{party(tx), agent.Every(client)}
	}
	return []string{party(tx)}
}

var (
	// storedEvent holds the body, apart from the receipts, so that no agent reads it in the log.
	storedEvent    = state.Type[step]{Name: "handoff.stored"}
	deliveredEvent = state.Type[step]{Name: "handoff.delivered", Reduce: func(v state.View, e *chain.Event, p step) {
		r := record{
			header: *p.Packet, sharing: p.sharing, ID: p.ID, Digest: p.Digest, Status: p.Status,
			From: partyOf(e), Sender: e.Actor(), OnHub: e.Member != "", At: e.At, Seq: e.Seq, Body: p.Body,
		}
		packets.Put(v, r.ID, r)
		index(v, r)
	}}
	viewedEvent = packetEvent("handoff.viewed", func(_ state.View, r *record, e *chain.Event, p step) {
		if p.Action == actPass {
			r.DeclinedBy = append(r.DeclinedBy, e.Actor())
		}
	})
	acceptedEvent = packetEvent("handoff.accepted", func(v state.View, r *record, e *chain.Event, p step) {
		r.To, r.sharing, r.Consent = partyOf(e), sharing{}, p.Consent
		index(v, *r)
	})
	hydratedEvent = packetEvent("handoff.hydrated", func(_ state.View, r *record, e *chain.Event, p step) {
		r.Receipt = &Receipt{e.ID, string(p.Action), r.ID, e.Actor(), e.At, r.Digest, p.Channel, e.Hash}
	})
	clarifiedEvent  = packetEvent("handoff.queried", func(_ state.View, r *record, _ *chain.Event, p step) { r.Clarification = p.By })
	repliedEvent    = packetEvent("handoff.replied", func(state.View, *record, *chain.Event, step) {})
	supersededEvent = packetEvent("handoff.superseded", func(state.View, *record, *chain.Event, step) {})
	answeredEvent   = packetEvent("handoff.answered", func(state.View, *record, *chain.Event, step) {})
	expiredEvent    = packetEvent("handoff.expired", func(_ state.View, r *record, _ *chain.Event, _ step) { r.Notify = r.From })
	toldEvent       = packetEvent("handoff.told", func(_ state.View, r *record, _ *chain.Event, _ step) { r.Notify = "" })
	closedEvent     = packetEvent("handoff.closed", func(_ state.View, r *record, e *chain.Event, p step) {
		r.Closing, r.Closer = p.Action, e.Actor()
		if e.BodyDigest != "" {
			r.Reason = e.Seq
		}
		if partyOf(e) != r.From {
			r.Notify = r.From
		} else if !r.senderMayReceive() {
			r.Notify = r.addressee()
		}
	})
)

// packetEvent returns an event type that changes a delivered packet's status, and then runs apply.
func packetEvent(name string, apply func(state.View, *record, *chain.Event, step)) state.Type[step] {
	return state.Type[step]{Name: name, Reduce: func(v state.View, e *chain.Event, p step) {
		packets.Update(v, p.ID, func(r *record) {
			r.Status = cmp.Or(p.Status, r.Status)
			apply(v, r, e, p)
		})
	}}
}

// Events returns the event types that both halves emit.
func Events() []state.Reducer {
	return append([]state.Reducer{
		storedEvent, deliveredEvent, viewedEvent, acceptedEvent, hydratedEvent, clarifiedEvent,
		repliedEvent, supersededEvent, answeredEvent, expiredEvent, toldEvent, closedEvent,
	}, localEvents()...)
}

// find returns a packet as of now, and the actor's roles in it. It is not found if the actor has none.
// An offer that the actor has declined is declined as far as the actor is concerned, unless it is its own.
func find(tx *state.Tx, id string) (record, role, error) {
	r, found := packets.Get(tx.Global(), id)
	var roles role
	if r.From == party(tx) {
		roles |= sender
	}
	if slices.Contains(parties(tx), r.addressee()) || r.To == agent.Any {
		roles |= recipient
	}
	if !found || roles == 0 {
		return record{}, 0, notFound(id)
	}
	r = r.at(tx.Now)
	if r.declinedBy(tx) && r.Sender != tx.Actor.Name() {
		r.Status = Declined
	}
	return r, roles, nil
}

func notFound(id string) error {
	return fault.New(fault.NotFound, "you have no handoff with the id %.40q", id).
		WithHint("handoff_inbox lists yours; its filter all includes drafts and closed ones.")
}

// advance emits the event of a move and returns the packet after it, or refuses a move
// that the state table lacks.
func (r record) advance(tx *state.Tx, event state.Type[step], by role, p step, reason string) (record, error) {
	var err error
	if p.Status, err = transition(r.ID, r.Status, p.Action, by); err != nil {
		return r, err
	}
	p.ID, p.Digest = r.ID, r.Digest
	event.Emit(tx.Global(), p, state.About{Subject: r.ID, Title: reason, Readers: r.readers()})
	r, _ = packets.Get(tx.Global(), r.ID)
	return r, nil
}
