// Package talk holds the rules for messages, channels and turns.
//
// A message is put in the inbox of each recipient when it is sent, and stays
// there until that recipient acknowledges it. Reading changes nothing, so no
// crash or cancelled call can lose one. A direct message can be read by its
// two parties; a channel's history by everyone in the project.
//
// A message to a client's name goes to one inbox that the client's agents in all
// worktrees share. The first of them to acknowledge it does so for all.
package talk

import (
	"cmp"
	"slices"
	"strings"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

const kind team.Kind = "msg"

// envelope is what a message is sent with.
type envelope struct {
	To      string `json:"to"`
	ReplyTo string `json:"reply_to,omitzero"`
	Thread  string `json:"thread,omitzero"` // the first message, in a reply
	// About is the task or vote that a notice concerns.
	About string `json:"about,omitzero"`
	// Shared is set if To is a client's name, and means that client in any worktree.
	Shared bool `json:"shared,omitzero"`
}

type sent struct {
	envelope
	Recipients []string `json:"recipients"`
}

type record struct {
	envelope
	Seq        int64      `json:"seq"`
	From       string     `json:"from"`
	At         chain.Time `json:"at"`
	Correction int64      `json:"correction,omitzero"`
	AckedBy    []string   `json:"acked_by,omitzero"`
}

type acknowledged struct {
	IDs []string `json:"ids"`
}

type amended struct {
	ID    string  `json:"id"`
	Erase []int64 `json:"erase,omitzero"`
}

var (
	messages = state.Table[record]{Name: "messages", Lists: func(r record) []state.Place {
		places := []state.Place{{List: conversation(r.From, r.To)}}
		if r.Thread != "" {
			places = append(places, state.Place{List: r.Thread})
		}
		return places
	}}
	unread = state.Table[int]{Name: "unread"}
	// corrections holds, for the whole project, the events that reworded a
	// message, so that redacting it on one branch leaves no wording on another.
	corrections = state.Table[[]int64]{Name: "corrections"}
)

func isChannel(name string) bool { return strings.HasPrefix(name, "#") }

// conversation names the list of a channel's messages, or of those between two agents.
func conversation(from, to string) string {
	if isChannel(to) {
		return to
	}
	return min(from, to) + "," + max(from, to)
}

// readers returns who may read a message: its two parties, or for a channel nil, which is everyone.
func (e envelope) readers(from string) []string {
	if isChannel(e.To) {
		return nil
	}
	parties := slices.Compact([]string{from, e.To})
	if e.Shared {
		return append(parties, agent.Every(e.To))
	}
	return parties
}

func (r record) id() string                  { return kind.ID(r.Seq) }
func (r record) root() string                { return cmp.Or(r.Thread, r.id()) }
func (r record) visibleTo(tx *state.Tx) bool { return tx.Actor.MayRead(r.readers(r.From)) }

func (r record) index(v state.View, e *chain.Event) {
	if e.Body != nil && r.About == "" {
		v.Index(search.Doc{Kind: "message", Erasable: true, ID: r.id(), From: r.From, Source: e.Seq, At: e.At, Text: e.Body.Text, Readers: e.Readers})
	}
}

var (
	sentEvent = state.Type[sent]{Name: "message.sent", Reduce: func(v state.View, e *chain.Event, p sent) {
		r := record{envelope: p.envelope, Seq: e.Seq, From: e.Actor(), At: e.At}
		messages.Put(v, state.Order(e.Seq), r)
		for _, recipient := range p.Recipients {
			r.setUnread(v, recipient, true)
		}
		r.index(v, e)
	}}
	acknowledgedEvent = state.Type[acknowledged]{Name: "message.acknowledged", Reduce: func(v state.View, e *chain.Event, p acknowledged) {
		for _, id := range p.IDs {
			messages.Update(v, kind.Key(id), func(r *record) {
				r.AckedBy = append(r.AckedBy, e.Actor())
				r.setUnread(v, e.Actor(), false)
			})
		}
	}}
	correctedEvent = state.Type[amended]{Name: "message.corrected", Reduce: func(v state.View, e *chain.Event, p amended) {
		messages.Update(v, kind.Key(p.ID), func(r *record) {
			r.Correction = e.Seq
			r.index(v, e)
		})
		if team.HappenedOn(v, e) {
			earlier, _ := corrections.Get(v.On(""), p.ID)
			corrections.Put(v.On(""), p.ID, append(earlier, e.Seq))
		}
	}}
	redactedEvent = state.Type[amended]{Name: "message.redacted", Reduce: func(v state.View, _ *chain.Event, p amended) {
		for _, seq := range p.Erase {
			v.Erase(seq)
		}
	}}
)

// Events returns the event types that this package emits.
func Events() []state.Reducer {
	return []state.Reducer{
		sentEvent, acknowledgedEvent, correctedEvent, redactedEvent,
		joinedEvent, leftEvent, modeEvent, managerEvent, floorEvent, phaseEvent,
	}
}

func find(tx *state.Tx, v state.View, id string) (record, error) {
	r, found := messages.Get(v, kind.Key(id))
	if !found || !r.visibleTo(tx) {
		return record{}, team.NotFound(v, "message", id, "Use an id that message_inbox or message_send returned.")
	}
	return r, nil
}
