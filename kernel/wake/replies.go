package wake

import (
	"cmp"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// This file finds the replies that lie in the journal itself.

// answers returns the actor's questions that a person has answered. One that only expired wakes nobody.
func answers(tx *state.Tx) (items []Item) {
	for _, q := range gate.LatestAnswers(tx, recent) {
		if q.Channel != "" && q.Action != Action {
			items = append(items, Item{Kind: Answer, ID: q.ID, Work: cmp.Or(q.Subject, q.ID)})
		}
	}
	return items
}

// An Outcome is the end of something that an agent left running, such as a proposal's checks.
type Outcome struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"` // the proposal's
}

func (o Outcome) key() string { return string(o.Kind) + " " + o.ID }

// posted is an outcome that its agent has neither collected nor been woken for.
type posted struct {
	Outcome
	Event string `json:"event"`
}

func outcomesOf(agent string) state.Table[posted] {
	return state.Table[posted]{Name: "wake/outcomes/" + agent}
}

var (
	postedEvent = state.Type[Outcome]{Name: "wake.posted", Reduce: func(v state.View, e *chain.Event, o Outcome) {
		outcomesOf(e.Actor()).Put(v, o.key(), posted{o, e.ID})
	}}
	collectedEvent = state.Type[Outcome]{Name: "wake.collected", Reduce: func(v state.View, e *chain.Event, o Outcome) {
		outcomesOf(e.Actor()).Delete(v, o.key())
	}}
)

// Post makes an outcome news for the actor.
func Post(tx *state.Tx, o Outcome) (struct{}, error) {
	postedEvent.Emit(tx.Global(), o, state.About{Subject: o.ID})
	return struct{}{}, nil
}

// IsPosted reports whether an outcome is still news for the actor.
func IsPosted(tx *state.Tx, o Outcome) (bool, error) {
	_, found := outcomesOf(tx.Actor.Name()).Get(tx.Global(), o.key())
	return found, nil
}

// Collect records that the actor has learned an outcome by itself.
func Collect(tx *state.Tx, o Outcome) (struct{}, error) {
	collectedEvent.Emit(tx.Global(), o, state.About{Subject: o.ID})
	return struct{}{}, nil
}

func outcomes(tx *state.Tx) (items []Item) {
	for _, p := range outcomesOf(tx.Actor.Name()).All(tx.Global(), state.Range{}) {
		items = append(items, Item{Kind: p.Kind, ID: p.ID, Cause: p.Event, Work: p.ID})
	}
	return items
}
