package wake

import (
	"cmp"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/activity"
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

// An Expectation says that an agent has left something running, such as a proposal's checks.
// Its end is an [activity.Minted] event of that Kind and ID.
type Expectation struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
	// Since is when it began. It is empty once the agent has the outcome.
	Since chain.Time `json:"since,omitzero"`
}

func (x Expectation) key() string { return string(x.Kind) + " " + x.ID }

func expected(agent string) state.Table[Expectation] {
	return state.Table[Expectation]{Name: "wake/expected/" + agent}
}

var expectedEvent = state.Type[Expectation]{Name: "wake.expected", Reduce: func(v state.View, e *chain.Event, x Expectation) {
	if x.Since == "" {
		expected(e.Actor()).Delete(v, x.key())
	} else {
		expected(e.Actor()).Put(v, x.key(), x)
	}
}}

// Expect records that the actor has yet to learn an outcome, or no longer has. Saying so again emits nothing.
func Expect(tx *state.Tx, x Expectation) (struct{}, error) {
	if _, waits := expected(tx.Actor.Name()).Get(tx.Global(), x.key()); waits != (x.Since != "") {
		expectedEvent.Emit(tx.Global(), x, state.About{Subject: x.ID})
	}
	return struct{}{}, nil
}

// ends returns what the actor left running and has since ended.
func ends(tx *state.Tx) (items []Item) {
	for _, x := range expected(tx.Actor.Name()).All(tx.Global(), state.Range{}) {
		for _, e := range eventsOn(tx, x.ID) {
			var end activity.Work
			if e.Type == activity.Minted && e.At >= x.Since && e.Actor() == tx.Actor.Name() && json.Unmarshal(e.Payload, &end) == nil && end.Kind == string(x.Kind) {
				items = append(items, Item{Kind: x.Kind, ID: x.ID, Cause: e.ID, Work: x.ID})
				break
			}
		}
	}
	return items
}
