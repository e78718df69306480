// Package activity records work whose result lies outside the journal, in
// sealed entries, the work tree or a claims ledger, so that the audit trail and
// search cover it too.
package activity

import (
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
)

// The types of work.
const (
	Minted   = "ledger.minted"
	Imported = "ledger.imported"
	Landed   = "ledger.landed"
	Ingested = "packet.ingested"
)

// Work is something that was done.
type Work struct {
	Type string `json:"-"`
	// Kind and ID are what search calls it, such as "proposal" and the entry's id.
	Kind   string `json:"kind"`
	ID     string `json:"id"`
	Digest string `json:"digest,omitzero"`
	// From is its author, if that is not the actor.
	From  string   `json:"from,omitzero"`
	Files []string `json:"files,omitempty"`
	// Approval is the question that allowed it, if it needed one.
	Approval string `json:"approval,omitzero"`
	Title    string `json:"-"`
	Text     string `json:"-"`
}

func eventType(name string) state.Type[Work] {
	return state.Type[Work]{Name: name, Reduce: func(v state.View, e *chain.Event, w Work) {
		if w.From == "" {
			w.From = e.Actor()
		}
		if e.Body != nil {
			v.Index(search.Doc{Kind: w.Kind, ID: w.ID, From: w.From, Files: w.Files, Source: e.Seq, At: e.At, Title: e.Body.Title, Text: e.Body.Text})
		}
	}}
}

// Events returns the event types that this package emits.
func Events() []state.Reducer {
	return []state.Reducer{eventType(Minted), eventType(Imported), eventType(Landed), eventType(Ingested), migrated, joined, left}
}

// Record appends work to the log, and returns its sequence number.
func Record(tx *state.Tx, w Work) (int64, error) {
	return eventType(w.Type).Emit(tx.Global(), w, state.About{Subject: w.ID, Title: w.Title, Text: w.Text}).Seq, nil
}

var migrated = state.Type[chain.Head]{Name: "migration.completed"}

// Migrate records, in the store that a journal was copied to, the head of the copy.
func Migrate(tx *state.Tx, copied chain.Head) (struct{}, error) {
	migrated.Emit(tx.Global(), copied, state.About{})
	return struct{}{}, nil
}

var (
	joined = state.Type[struct{}]{Name: "hub.joined"}
	left   = state.Type[struct{}]{Name: "hub.left"}
)

// Join records that the project has joined the hub at url, or with an empty url that
// it has left its hub.
func Join(tx *state.Tx, url string) (struct{}, error) {
	event := joined
	if url == "" {
		event = left
	}
	event.Emit(tx.Global(), struct{}{}, state.About{Title: url})
	return struct{}{}, nil
}
