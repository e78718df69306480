package handoff_test

import (
	"testing"

	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
)

func (w world) codexIn(worktree string) *st.Process {
	return w.Start(state.Actor{Agent: "codex-" + worktree, Client: "codex"})
}

func waitingFor(all ...*st.Process) (counts []int) {
	for _, p := range all {
		counts = append(counts, st.Query(p, handoff.Waiting))
	}
	return counts
}

func TestAPacketForAClientGoesToTheFirstOfItsAgentsThatAccepts(t *testing.T) {
	w := newWorld(t)
	main, a, b, chosen, cursor := w.Agent("codex"), w.codexIn("a"), w.codexIn("b"), w.Agent("codex-reviewer"), w.Agent("cursor")
	id := w.send(cursor, content("share", "codex", ""))
	st.Equal(t, waitingFor(main, a, b, chosen), []int{1, 1, 1, 0})
	st.Read(chosen, handoff.Peek, id).Refused("not-found")
	st.Equal(t, w.open(a, id).Row.To, "codex-a")
	st.Equal(t, waitingFor(main, a, b), []int{0, 0, 0})
	st.Read(b, handoff.Peek, id).Refused("not-found")
	st.Read(main, handoff.Peek, id).Refused("not-found")

	closeAs(cursor, w.send(cursor, content("share", "codex", "")), "recalled").OK()
	st.Equal(t, len(st.Read(b, handoff.Inbox, handoff.Query{Filter: "open"}).OK().Notices), 1)
}

func TestAReplyToTheMainWorkTreesAgentIsItsAlone(t *testing.T) {
	w := newWorld(t)
	main, a, cursor := w.Agent("codex"), w.codexIn("a"), w.Agent("cursor")
	question := w.send(main, content("ask", "cursor", ""))
	w.open(cursor, question)
	w.send(cursor, content("reply", "codex", question))
	st.Equal(t, waitingFor(main, a), []int{1, 0})
}

func TestAPacketForTheSendersOwnClientIsListedOnce(t *testing.T) {
	w := newWorld(t)
	a := w.codexIn("a")
	closeAs(a, w.send(a, content("share", "codex", "")), "recalled").OK()
	for _, filter := range []string{"all", "closed"} {
		listing := st.Read(a, handoff.Inbox, handoff.Query{Filter: filter, Limit: 10}).OK()
		st.Equal(t, []int{listing.Total, len(listing.Rows), len(listing.Notices)}, []int{1, 1, 0})
	}
}
