package talk_test

import (
	"strconv"
	"testing"

	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
)

func set(p *st.Process, args talk.SetArgs) st.Result[talk.Conversation] {
	return st.Write(p, talk.Set, team.Command[talk.SetArgs]{Args: args})
}

func TestAChannelDeliversToItsMembersAtThatMoment(t *testing.T) {
	_, codex, cursor, gemini := setUp(t)
	st.Equal(t, send(codex, "#dev", "x").Refused("unknown-recipient").Message, `branch main has no channel "#dev"; known: #general`)
	st.Equal(t, set(codex, talk.SetArgs{Join: "Dev"}).OK().Joined, []string{"#general", "#dev"})
	st.Equal(t, set(codex, talk.SetArgs{Join: "#dev"}).Emitted, nil)
	send(codex, "#dev", "before").OK()
	set(cursor, talk.SetArgs{Join: "#dev"}).OK()
	send(codex, "#DEV", "during").OK()
	st.Equal(t, set(cursor, talk.SetArgs{Leave: "dev"}).OK().Joined, []string{"#general"})
	send(gemini, "#dev", "after").OK()
	send(codex, "#general", "to all").OK()

	st.Equal(t, inbox(codex), []string{"after"})
	st.Equal(t, inbox(cursor), []string{"during", "to all"})
	st.Equal(t, inbox(gemini), []string{"to all"})
	st.Equal(t, texts(read(gemini, talk.ReadArgs{Channel: "#dev"}).OK().Items), []string{"before", "during", "after"})
	st.Equal(t, st.Query(gemini, func(tx *state.Tx) []string { return talk.Channels(tx, tx.Branch("main"), team.Paging{}).Items }), []string{"#dev"})
}

func TestJoinsAndLeavesThatAreRefused(t *testing.T) {
	_, codex, _, _ := setUp(t)
	set(codex, talk.SetArgs{Leave: "#general"}).Refused("invalid-argument")
	set(codex, talk.SetArgs{Join: "two words"}).Refused("invalid-argument")
	set(codex, talk.SetArgs{Join: "dev", Leave: "none"}).Refused("unknown-recipient")
	for i := range 50 {
		set(codex, talk.SetArgs{Join: strconv.Itoa(i)}).OK()
	}
	set(codex, talk.SetArgs{Join: "one-more"}).Refused("too-large")
}

func TestDirectModeClosesTheChannels(t *testing.T) {
	_, codex, cursor, _ := setUp(t)
	set(codex, talk.SetArgs{Mode: "direct"}).OK()
	send(cursor, "#general", "x").Refused("wrong-mode")
	send(cursor, "codex", "x").OK()
	set(codex, talk.SetArgs{Floor: "cursor"}).Refused("wrong-mode")
	set(codex, talk.SetArgs{Phase: "Review"}).Refused("wrong-mode")
	set(cursor, talk.SetArgs{Mode: "group"}).OK()
	send(cursor, "#general", "x").OK()
}

func TestInManagedModeTheManagerGivesTheFloor(t *testing.T) {
	_, manager, cursor, gemini := setUp(t)
	set(manager, talk.SetArgs{Mode: "managed"}).OK()
	send(cursor, "codex", "x").Refused("out-of-turn")
	for _, args := range []talk.SetArgs{{Mode: "group"}, {Mode: "managed"}, {Floor: "cursor"}, {Phase: "Mine"}} {
		set(cursor, args).Refused("not-manager")
	}

	st.Equal(t, set(manager, talk.SetArgs{Floor: "cursor", Phase: "Review"}).OK(),
		talk.Conversation{Branch: "main", Mode: "managed", Manager: "codex", Floor: "cursor", Phase: "Review", Joined: []string{"#general"}})
	st.Equal(t, set(manager, talk.SetArgs{Mode: "managed", Floor: "cursor", Phase: "Review"}).Emitted, nil)
	notice := read(cursor, talk.ReadArgs{}).OK().Items[0]
	st.Equal(t, []string{notice.About, notice.Text}, []string{"floor", "You have the floor."})
	amend(manager, talk.AmendArgs{ID: notice.ID, Redact: true}).Refused("forbidden")
	send(cursor, "#general", "x").OK()
	send(manager, "#general", "x").OK()
	st.Equal(t, send(gemini, "#general", "x").Refused("out-of-turn").Message, "cursor has the floor, and codex manages the conversation")

	set(cursor, talk.SetArgs{Floor: "gemini"}).Refused("not-manager")
	st.Equal(t, set(cursor, talk.SetArgs{Floor: "codex"}).OK().Floor, "codex")
	send(cursor, "#general", "x").Refused("out-of-turn")
}

func TestOnAHubAnAdminCanOverruleTheManager(t *testing.T) {
	j, _, _, _ := setUp(t)
	set(j.Start(state.Actor{Member: "bob", Agent: "codex", Project: "p"}), talk.SetArgs{Mode: "managed", Phase: "Review"}).OK()
	admin := j.Start(state.Actor{Member: "ann", Agent: "cli", Project: "p", Admin: true})
	st.Equal(t, set(admin, talk.SetArgs{Mode: "group"}).OK(), talk.Conversation{Branch: "main", Mode: "group", Joined: []string{"#general"}})
}
