package state

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/chain"
)

// schemaVersion is the version of every payload written today.
const schemaVersion = 1

// Type is a kind of event whose payload is a P.
type Type[P any] struct {
	Name string // family.verb
	// Reduce brings the tables in line with an event. Nil for one that is only a record.
	Reduce func(v View, e *chain.Event, payload P)
}

// Reducer is a [Type] of any payload.
type Reducer interface {
	EventType() string
	Apply(store Store, s Scope, e *chain.Event)
}

// About is what an event carries beside its payload. All of it is optional.
type About struct {
	// Subject is the id of what the event concerns; the log filters on it.
	Subject string
	// Title and Text make the body: free text, which can be erased.
	Title, Text string
	// Readers may read the body; see [Actor.MayRead]. On a hub only they, and
	// its admins, see the event at all.
	Readers []string
}

// Emit appends an event in v's scope, applies it, and returns it.
func (t Type[P]) Emit(v View, payload P, about About) *chain.Event {
	tx := v.tx
	if tx.command == "" {
		tx.command = tx.NewID("cmd")
	}
	e := &chain.Event{
		ID: tx.NewID("evt"), Stream: chain.Runtime, Type: t.Name, At: tx.Now, SchemaVersion: schemaVersion,
		Branch: chain.Optional(v.Branch), Project: chain.Optional(v.Project),
		Agent: tx.Actor.Agent, Member: chain.Optional(tx.Actor.Member), Session: chain.Optional(tx.Actor.Session),
		Command: chain.Optional(tx.command), Correlation: chain.Optional(about.Subject),
		Readers: about.Readers, Payload: []byte(encode(v.store, payload)),
	}
	if v.Branch != "" {
		e.Stream = chain.Branch
	}
	if about.Title != "" || about.Text != "" {
		e.Body = &chain.Body{Title: about.Title, Text: about.Text, Salt: tx.random()}
	}
	if tx.last != nil {
		e.Causation = chain.Optional(tx.last.ID)
	}
	tx.last = e
	v.store.Append(e)
	v.store.Apply(v.Scope, e)
	return e
}

// EventType implements [Reducer].
func (t Type[P]) EventType() string { return t.Name }

// Apply implements [Reducer].
func (t Type[P]) Apply(store Store, s Scope, e *chain.Event) {
	if t.Reduce == nil {
		return
	}
	var payload P
	if err := json.Unmarshal(e.Payload, &payload); err != nil {
		store.Fail(fmt.Errorf("event %d (%s): %w", e.Seq, e.Type, err))
		return
	}
	t.Reduce(View{Scope: s, store: store}, e, payload)
}

func encode[T any](store Store, value T) string {
	encoded, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		store.Fail(err)
	}
	return string(encoded)
}
