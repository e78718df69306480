// Package roster knows which agents a project has, so that nothing is
// addressed to a name that nobody reads.
package roster

import (
	"slices"
	"strings"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// Unknown is the code of a name that is not on the roster.
const Unknown = "unknown-recipient"

type entry struct {
	Name string `json:"name"`
}

var (
	agents     = state.Table[entry]{Name: "agents"}
	registered = state.Type[entry]{Name: "agent.registered", Reduce: func(v state.View, _ *chain.Event, p entry) {
		agents.Put(v, p.Name, p)
	}}
)

// Events returns the event types that this package emits.
func Events() []state.Reducer { return []state.Reducer{registered} }

// Enroll puts the actor's addresses on the project's roster, unless they are there.
func Enroll(tx *state.Tx) {
	if tx.Actor.Person || tx.Actor.Agent == "" || tx.Actor.Session == "" {
		return
	}
	for _, name := range tx.Actor.Addresses() {
		if !Listed(tx, name) {
			registered.Emit(tx.Project(), entry{name}, state.About{})
		}
	}
}

// Listed reports whether name is on the roster. Outside a hub, a client's name always is.
func Listed(tx *state.Tx, name string) bool {
	if tx.Actor.Member == "" && slices.Contains(agent.Clients(), name) {
		return true
	}
	_, found := agents.Get(tx.Project(), name)
	return found
}

// Names returns up to limit names from the roster, and whether it has more.
func Names(tx *state.Tx, limit int) (names []string, more bool) {
	entries, next := state.Page(agents.All(tx.Project(), state.Range{}), limit)
	for _, e := range entries {
		names = append(names, e.Name)
	}
	if tx.Actor.Member == "" {
		names = append(names, agent.Clients()...)
	}
	return names, next != ""
}

// Check refuses a name that is neither the actor's nor on the roster, and lists those that are.
func Check(tx *state.Tx, name string) error {
	if name == tx.Actor.Name() || Listed(tx, name) {
		return nil
	}
	names, more := Names(tx, 50)
	if more {
		names = append(names, "and more")
	}
	return fault.New(Unknown, "no agent of this project is named %q; known: %s", name, strings.Join(names, ", ")).
		WithHint("Use one of those names. An agent becomes known when it first calls status.")
}
