// Package talk holds the rules for messages, channels and turns.
//
// A message is put in the inbox of each recipient when it is sent, and stays
// there until that recipient acknowledges it. Reading changes nothing, so no
// crash or cancelled call can lose one. A direct message can be read by its
// two parties; a channel's history by everyone in the project.
package talk

import (
	"cmp"
	"slices"
	"strings"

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

// inbox returns an agent's inbox. Each has its own table, so that a waiting call wakes
// only for its own messages.
func inbox(agent string) state.Table[bool] { return state.Table[bool]{Name: "inbox/" + agent} }

func countUnread(v state.View, agent string, change int) {
	n, _ := unread.Get(v, agent)
	unread.Put(v, agent, n+change)
}

func isChannel(name string) bool { return strings.HasPrefix(name, "#") }

// conversation names the list of a channel's messages, or of those between two agents.
func conversation(from, to string) string {
	if isChannel(to) {
		return to
	}
	return min(from, to) + "," + max(from, to)
}

// readers returns who may read a message: its two parties, or for a channel nil, which is everyone.
func readers(from, to string) []string {
	if isChannel(to) {
		return nil
	}
	return slices.Compact([]string{from, to})
}

func (r record) id() string                  { return kind.ID(r.Seq) }
func (r record) root() string                { return cmp.Or(r.Thread, r.id()) }
func (r record) visibleTo(tx *state.Tx) bool { return tx.Actor.MayRead(readers(r.From, r.To)) }

func (r record) index(v state.View, e *chain.Event) {
	if e.Body != nil && r.About == "" {
		v.Index(search.Doc{Kind: "message", Erasable: true, ID: r.id(), From: r.From, Source: e.Seq, At: e.At, Text: e.Body.Text, Readers: e.Readers})
	}
}

var (
	sentEvent = state.Type[sent]{Name: "message.sent", Reduce: func(v state.View, e *chain.Event, p sent) {
		r := record{envelope: p.envelope, Seq: e.Seq, From: e.Actor(), At: e.At}
		messages.Put(v, state.Order(e.Seq), r)
		for _, agent := range p.Recipients {
			inbox(agent).Put(v, state.Order(e.Seq), true)
			countUnread(v, agent, +1)
		}
		r.index(v, e)
	}}
	acknowledgedEvent = state.Type[acknowledged]{Name: "message.acknowledged", Reduce: func(v state.View, e *chain.Event, p acknowledged) {
		for _, id := range p.IDs {
			inbox(e.Actor()).Delete(v, kind.Key(id))
			messages.Update(v, kind.Key(id), func(r *record) { r.AckedBy = append(r.AckedBy, e.Actor()) })
		}
		countUnread(v, e.Actor(), -len(p.IDs))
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
