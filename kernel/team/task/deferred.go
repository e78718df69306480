package task

import (
	"time"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

// Deferred is a review that a hub has yet to hear of. It is kept in the project's own journal.
type Deferred struct {
	Review
	Agent   string `json:"agent"`
	Client  string `json:"client,omitzero"` // see [state.Actor]
	Session string `json:"session"`         // of the server that reports it, or "" if any process may
}

var (
	deferred = state.Table[Deferred]{Name: "deferred-reviews"}

	deferredEvent = state.Type[Deferred]{Name: "review.deferred", Reduce: func(v state.View, _ *chain.Event, d Deferred) {
		deferred.Put(v, d.ID, d)
	}}
	reportedEvent = state.Type[Review]{Name: "review.reported", Reduce: func(v state.View, _ *chain.Event, r Review) {
		deferred.Delete(v, r.ID)
	}}
)

// Defer keeps the actor's review until [Reported].
func Defer(tx *state.Tx, review Review) (struct{}, error) {
	d := Deferred{Review: review, Agent: tx.Actor.Agent, Client: tx.Actor.Client}
	if tx.Actor.Served {
		d.Session = tx.Attend()
	}
	deferredEvent.Emit(tx.Project(), d, state.About{Subject: review.ID})
	return struct{}{}, nil
}

// NextDeferred returns a review that the actor's process should report, or else is
// unsettled. A live server reports its own, since it may hold the task's lease.
func NextDeferred(tx *state.Tx, _ struct{}) (*Deferred, error) {
	var recheck chain.Time
	for _, d := range deferred.All(tx.Project(), state.Range{}) {
		if d.Session == "" || d.Session == tx.Actor.Session || !tx.Alive(d.Session) {
			return &d, nil
		}
		recheck = tx.Now.Add(5 * time.Second)
	}
	tx.Unsettled(recheck)
	return nil, nil
}

// Reported forgets a deferred review.
func Reported(tx *state.Tx, review Review) (struct{}, error) {
	if _, found := deferred.Get(tx.Project(), review.ID); found {
		reportedEvent.Emit(tx.Project(), review, state.About{Subject: review.ID})
	}
	return struct{}{}, nil
}
