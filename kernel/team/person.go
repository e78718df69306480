package team

import (
	"strings"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/state"
)

// IsPerson reports whether a name is a person's: human, or on a hub member/human. No agent can have one.
func IsPerson(name string) bool {
	return name == agent.Human || strings.HasSuffix(name, "/"+agent.Human)
}

// PersonOf returns the name of the person whose agent has the given name.
func PersonOf(name string) string {
	return name[:strings.LastIndexByte(name, '/')+1] + agent.Human
}

// AsPerson returns a rule that runs under the name of the actor's person. It is for the ops of
// verbs that only a person can run. On a hub, which holds other people's texts too, the person
// reads no more than any agent would.
func AsPerson[C, R any](rule func(*state.Tx, C) (R, error)) func(*state.Tx, C) (R, error) {
	return func(tx *state.Tx, command C) (R, error) {
		tx.Actor.Agent, tx.Actor.Client, tx.Actor.Person = agent.Human, "", tx.Actor.Member == ""
		return rule(tx, command)
	}
}
