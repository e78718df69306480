package roster_test

import (
	"fmt"
	"strings"
	"testing"

	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
)

func enroll(p *st.Process) []string {
	return st.Do(p, func(tx *state.Tx) error { roster.Enroll(tx); return nil }).Emitted
}

func check(p *st.Process, name string) st.Result[struct{}] {
	return st.Do(p, func(tx *state.Tx) error { return roster.Check(tx, name) })
}

func TestAnAgentCanBeAddressedOnceItHasEnrolled(t *testing.T) {
	j := st.New(t, roster.Events())
	codex, reviewer := j.Agent("codex"), j.Agent("reviewer")
	check(reviewer, "reviewer").OK()
	check(reviewer, "cursor").OK()
	st.Equal(t, check(codex, "reviewer").Refused("unknown-recipient").Message,
		`no agent of this project is named "reviewer"; known: claude-code, codex, cursor, gemini, vscode, cli`)

	st.Equal(t, enroll(reviewer), []string{"agent.registered"})
	st.Equal(t, enroll(reviewer), nil)
	st.Equal(t, enroll(codex), nil)
	st.Equal(t, enroll(j.Start(state.Actor{Agent: "operator", Person: true})), nil)
	check(codex, "reviewer").OK()
}

func TestOnAHubEachProjectKnowsOnlyItsOwnAgents(t *testing.T) {
	j := st.New(t)
	enroll(j.Start(state.Actor{Member: "bob", Agent: "codex", Project: "shop"}))
	shop, blog := j.Start(state.Actor{Member: "ann", Agent: "cli", Project: "shop"}), j.Start(state.Actor{Member: "ann", Agent: "cli", Project: "blog"})
	check(shop, "bob/codex").OK()
	check(blog, "bob/codex").Refused("unknown-recipient")
	st.Equal(t, check(shop, "codex").Refused("unknown-recipient").Message, `no agent of this project is named "codex"; known: bob/codex`)
}

func TestARefusalListsFiftyNames(t *testing.T) {
	j := st.New(t)
	for i := range 51 {
		enroll(j.Agent(fmt.Sprintf("a%02d", i)))
	}
	message := check(j.Agent("codex"), "nobody").Refused("unknown-recipient").Message
	if !strings.HasSuffix(message, "a48, a49, claude-code, codex, cursor, gemini, vscode, cli, and more") {
		t.Error(message)
	}
}
