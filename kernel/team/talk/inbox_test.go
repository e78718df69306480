package talk_test

import (
	"testing"

	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
)

func TestAClientsAgentsShareWhatIsSentToItsName(t *testing.T) {
	j := st.New(t, team.Events(), talk.Events())
	in := func(worktree string) *st.Process {
		return j.Start(state.Actor{Agent: "codex-" + worktree, Client: "codex"})
	}
	main, a, b, chosen, cursor := j.Agent("codex"), in("a"), in("b"), j.Agent("codex-reviewer"), j.Agent("cursor")
	say := func(p *st.Process, args talk.SendArgs) string {
		args.Text = "hello"
		return st.Write(p, talk.Send, team.Command[talk.SendArgs]{Args: args}).OK().ID
	}
	look := func(p *st.Process, args talk.ReadArgs) st.Result[team.Page[talk.Message]] {
		return st.Read(p, talk.Read, team.Command[talk.ReadArgs]{Args: args})
	}
	take := func(p *st.Process, id string) []string {
		return st.Write(p, talk.Acknowledge, team.Command[talk.ReadArgs]{Args: talk.ReadArgs{Ack: []string{id}}}).OK()
	}
	wantUnread := func(want ...int) {
		t.Helper()
		var counted, listed []int
		for _, p := range []*st.Process{main, a, b, chosen} {
			counted = append(counted, st.Query(p, func(tx *state.Tx) int { return talk.Unread(tx, tx.Branch(team.Main)) }))
			listed = append(listed, len(look(p, talk.ReadArgs{}).OK().Items))
		}
		st.Equal(t, counted, want)
		st.Equal(t, listed, want)
	}

	shared := say(cursor, talk.SendArgs{To: "codex"})
	wantUnread(1, 1, 1, 0)
	look(chosen, talk.ReadArgs{ID: shared}).Refused("not-found")
	st.Equal(t, len(look(b, talk.ReadArgs{Channel: "cursor"}).OK().Items), 1)
	st.Equal(t, take(a, shared), []string{shared})
	st.Equal(t, take(b, shared), nil)
	wantUnread(0, 0, 0, 0)
	st.Equal(t, look(cursor, talk.ReadArgs{ID: say(a, talk.SendArgs{ReplyTo: shared})}).OK().Items[0].To, "cursor")

	// What one agent says, is answered, or is sent by name stays its own.
	said := say(main, talk.SendArgs{To: "cursor"})
	answer := say(cursor, talk.SendArgs{ReplyTo: said})
	say(cursor, talk.SendArgs{To: "codex-a"})
	wantUnread(1, 1, 0, 0)
	look(a, talk.ReadArgs{ID: said}).Refused("not-found")
	look(a, talk.ReadArgs{ID: answer}).Refused("not-found")

	// A sender does not get what it sends to the others, and a channel's message comes once.
	st.Equal(t, take(a, say(a, talk.SendArgs{To: "codex"})), nil)
	wantUnread(2, 1, 1, 0)
	say(cursor, talk.SendArgs{To: "#general"})
	wantUnread(3, 2, 2, 0)
}
