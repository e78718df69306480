package talk_test

import (
	"testing"

	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
)

func tell(p *st.Process, to, text string) string {
	return st.Write(p, team.AsPerson(talk.Send), team.Command[talk.SendArgs]{Args: talk.SendArgs{To: to, Text: text}}).OK().ID
}

func TestAPersonWritesInAnyModeAndTakesOnlyReplies(t *testing.T) {
	j, codex, cursor, _ := setUp(t)
	st.Write(codex, talk.Set, team.Command[talk.SetArgs]{Args: talk.SetArgs{Mode: talk.Managed}}).OK()
	id := tell(j.Agent("cli"), "cursor", "Stop")
	st.Equal(t, read(cursor, talk.ReadArgs{}).OK().Items[0].From, "human")
	st.Equal(t, reply(cursor, id, "Stopped").OK().To, "human")
	send(codex, "human", "Hello?").Refused("unknown-recipient")
}

func TestAPersonsMessageToARunningAgentIsForItAlone(t *testing.T) {
	j, _, _, _ := setUp(t)
	person, main, linked := j.Agent("cli"), j.Server("codex"), j.Start(state.Actor{Agent: "codex-fix", Client: "codex"})
	tell(person, "codex", "Any of you")
	st.Write(main, team.ReportGitBranch, "main").OK()
	tell(person, "codex", "Only you")
	st.Equal(t, inbox(main), []string{"Any of you", "Only you"})
	st.Equal(t, inbox(linked), []string{"Any of you"})
}

func TestOnAHubAPersonReadsNobodyElsesDirectMessages(t *testing.T) {
	j, _, _, _ := setUp(t)
	bob, alice := j.Start(state.Actor{Member: "bob", Agent: "codex"}), j.Start(state.Actor{Member: "alice", Agent: "cli"})
	id := send(bob, "codex", "A note to myself").OK().ID
	st.Read(alice, team.AsPerson(talk.Read), team.Command[talk.ReadArgs]{Args: talk.ReadArgs{ID: id}}).Refused("not-found")
}
