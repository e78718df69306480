package activity_test

import (
	"testing"

	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/chain"
	st "ledger-mcp/kernel/state/statetest"
)

func TestAnEventIsToldPlainlyAndCreditedToWhoDecided(t *testing.T) {
	const byWeb, relayed = `{"id":"ask-1","decision":"go","channel":"web"}`, `{"id":"ask-1","decision":"deny","channel":"relayed"}`
	for _, c := range []struct{ member, agent, kind, payload, want string }{
		{"", "human", "question.decided", byWeb, "human said GO, decided in the web inbox"},
		{"", "codex", "question.decided", relayed, "codex said No, relayed with no proof of a person"},
		{"", "human", "question.decided", relayed, "an agent said No, relayed with no proof of a person"},
		{"bob", "codex", "handoff.accepted", byWeb, "bob/human accepted a handoff, decided in the web inbox"},
		{"bob", "codex", "handoff.accepted", relayed, "bob/codex accepted a handoff, relayed with no proof of a person"},
		{"bob", "codex", "handoff.hydrated", byWeb, "bob/codex read a handoff, decided in the web inbox"},
		{"bob", "codex", "approval.signed", `{}`, "bob signed the step with the member's key"},
		{"", "codex", "question.asked", `{"action":"land"}`, "codex asked for approval"},
		{"", "codex", "ledger.minted", `{"kind":"review"}`, "codex wrote a review"},
		{"", "human", "task.updated", `{"action":"reassign"}`, "human gave a task to any agent"},
		{"", "codex", "lock.released", `{"paths":["a","b"]}`, "codex unlocked a, b"},
		{"", "human", "lock.released", `{"paths":["a"],"reason":"forced"}`, "human freed a lock"},
		{"", "codex", "conversation.channel_joined", `{"channel":"#web"}`, "codex joined a channel"},
		{"bob", "codex", "conversation.channel_left", `{"channel":"#web"}`, "bob/codex left a channel"},
		{"", "codex", "handoff.viewed", `{"action":"view"}`, "codex looked at a handoff"},
		{"", "codex", "handoff.viewed", `{"action":"pass"}`, "codex declined a handoff that stays open to others"},
		{"", "codex", "newer.thing_done", `[]`, "codex newer thing done"},
	} {
		story := activity.Tell(&chain.Event{Member: chain.Optional(c.member), Agent: c.agent, Type: c.kind, Payload: []byte(c.payload)})
		st.Equal(t, story.Who+" "+story.What, c.want)
	}
	st.Equal(t, activity.Tell(&chain.Event{Type: "handoff.sent", Payload: []byte(`{"id":"pkt-1","approval":"ask-2"}`)}).Question, "ask-2")
}
