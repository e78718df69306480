package talk_test

import (
	"slices"
	"strings"
	"testing"

	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
)

func setUp(t *testing.T) (j *st.Journal, codex, cursor, gemini *st.Process) {
	j = st.New(t, team.Events(), talk.Events())
	return j, j.Agent("codex"), j.Agent("cursor"), j.Agent("gemini")
}

func send(p *st.Process, to, text string) st.Result[talk.Receipt] {
	return st.Write(p, talk.Send, team.Command[talk.SendArgs]{Args: talk.SendArgs{To: to, Text: text}})
}

func reply(p *st.Process, parent, text string) st.Result[talk.Receipt] {
	return st.Write(p, talk.Send, team.Command[talk.SendArgs]{Args: talk.SendArgs{ReplyTo: parent, Text: text}})
}

func read(p *st.Process, args talk.ReadArgs) st.Result[team.Page[talk.Message]] {
	return st.Read(p, talk.Read, team.Command[talk.ReadArgs]{Args: args})
}

func ack(p *st.Process, ids ...string) st.Result[[]string] {
	return st.Write(p, talk.Acknowledge, team.Command[talk.ReadArgs]{Args: talk.ReadArgs{Ack: ids}})
}

func amend(p *st.Process, args talk.AmendArgs) st.Result[talk.Amended] {
	return st.Write(p, talk.Amend, team.Command[talk.AmendArgs]{Args: args})
}

func texts(messages []talk.Message) (all []string) {
	for _, m := range messages {
		all = append(all, m.Text)
	}
	return all
}

func inbox(p *st.Process) []string { return texts(read(p, talk.ReadArgs{}).OK().Items) }

func unread(tx *state.Tx) int { return talk.Unread(tx, tx.Branch("main")) }

func hits(p *st.Process, branch, words string) int {
	find := func(tx *state.Tx, q search.Query) (search.Page, error) { return state.Search(tx, branch, q) }
	return len(st.Read(p, find, search.Query{Text: words, Limit: 10}).OK().Hits)
}

func TestAMessageStaysInTheInboxUntilItIsAcknowledged(t *testing.T) {
	j, codex, cursor, _ := setUp(t)
	st.Equal(t, read(cursor, talk.ReadArgs{}).Unsettled, true)
	st.Equal(t, send(codex, "@cursor", "Hello").OK(), talk.Receipt{ID: "msg-2", Seq: 2, To: "cursor", Branch: "main"})
	first := read(cursor, talk.ReadArgs{})
	st.Equal(t, first.OK().Items, []talk.Message{{ID: "msg-2", Seq: 2, From: "codex", To: "cursor", At: "2030-01-01T09:00:00.000Z", Text: "Hello"}})
	st.Equal(t, first.Unsettled, false)
	st.Equal(t, inbox(j.Agent("cursor")), []string{"Hello"})

	ack(cursor, "msg-2", "msg-99").Refused("not-found")
	badRead := talk.ReadArgs{Ack: []string{"msg-2"}, Channel: "#none"}
	st.Write(cursor, talk.Acknowledge, team.Command[talk.ReadArgs]{Args: badRead}).Refused("unknown-recipient")
	st.Equal(t, st.Query(cursor, unread), 1)

	st.Equal(t, ack(cursor, "msg-2", "msg-2").OK(), []string{"msg-2"})
	st.Equal(t, ack(cursor, "msg-2").OK(), nil)
	st.Equal(t, inbox(cursor), nil)
	st.Equal(t, st.Query(cursor, unread), 0)
	st.Equal(t, read(codex, talk.ReadArgs{ID: "msg-2"}).OK().Items[0].AckedBy, []string{"cursor"})
}

func TestADirectMessageIsForItsTwoParties(t *testing.T) {
	j, codex, cursor, gemini := setUp(t)
	id := send(codex, "cursor", "private").OK().ID
	send(codex, "#general", "public").OK()
	read(gemini, talk.ReadArgs{ID: id}).Refused("not-found")
	read(gemini, talk.ReadArgs{Thread: id}).Refused("not-found")
	reply(gemini, id, "me too").Refused("not-found")
	st.Equal(t, []int{hits(codex, "main", "private"), hits(cursor, "main", "private"), hits(gemini, "main", "private")}, []int{1, 1, 0})

	all := func(tx *state.Tx) []talk.Message { return talk.All(tx, tx.Branch("main"), team.Paging{}).Items }
	recent := func(tx *state.Tx) []talk.Message { return talk.Recent(tx, tx.Branch("main"), 5) }
	st.Equal(t, texts(st.Query(gemini, all)), []string{"public"})
	st.Equal(t, texts(st.Query(j.Person(), recent)), []string{"private", "public"})
	history := read(cursor, talk.ReadArgs{Channel: "codex"}).OK().Items
	st.Equal(t, texts(history), []string{"private"})
	st.Equal(t, history[0].Conversation(), "codex,cursor")
}

func TestAReplyGoesWhereItsParentWentOrBackToItsSender(t *testing.T) {
	_, codex, cursor, _ := setUp(t)
	root := send(codex, "cursor", "one").OK().ID
	second := reply(cursor, root, "two").OK()
	third := reply(cursor, second.ID, "three").OK()
	st.Equal(t, []string{second.To, third.To, third.Thread}, []string{"codex", "codex", root})
	st.Equal(t, reply(cursor, send(codex, "#general", "hi").OK().ID, "hi").OK().To, "#general")

	for newest, want := range map[bool][]string{false: {"one", "two", "three"}, true: {"three", "two", "one"}} {
		var got []string
		for args := (talk.ReadArgs{Thread: third.ID, Newest: newest, Paging: team.Paging{Limit: 1}}); got == nil || args.Cursor != ""; {
			page := read(codex, args).OK()
			got, args.Cursor = append(got, texts(page.Items)...), page.Next
		}
		st.Equal(t, got, want)
	}
}

func TestBadCallsAreRefused(t *testing.T) {
	_, codex, _, _ := setUp(t)
	send(codex, "", "x").Refused("invalid-argument")
	send(codex, "cursor", " ").Refused("invalid-argument")
	send(codex, "cursor", strings.Repeat("x", 100_001)).Refused("too-large")
	send(codex, "nobody", "x").Refused("unknown-recipient")
	read(codex, talk.ReadArgs{ID: "msg-1", Channel: "#general"}).Refused("invalid-argument")
	read(codex, talk.ReadArgs{Paging: team.Paging{Cursor: "x"}}).Refused("invalid-argument")
	read(codex, talk.ReadArgs{Branch: "x"}).Refused("unknown-branch")
	amend(codex, talk.AmendArgs{ID: "msg-1"}).Refused("invalid-argument")
	amend(codex, talk.AmendArgs{ID: "msg-1", Text: "x", Redact: true}).Refused("invalid-argument")
	amend(codex, talk.AmendArgs{ID: "msg-1", Redact: true}).Refused("not-found")
}

func TestACorrectionChangesOneBranchAndARedactionErasesAll(t *testing.T) {
	j, codex, cursor, _ := setUp(t)
	id := send(codex, "cursor", "wording one").OK().ID
	amend(cursor, talk.AmendArgs{ID: id, Text: "mine"}).Refused("forbidden")
	amend(codex, talk.AmendArgs{ID: id, Text: "wording two"}).OK()
	st.Write(codex, team.Fork, team.Command[team.ForkArgs]{Args: team.ForkArgs{Name: "b"}}).OK()
	amend(codex, talk.AmendArgs{ID: id, Text: "wording three", Branch: "b"}).OK()
	on := func(branch string) talk.Message { return read(cursor, talk.ReadArgs{Branch: branch}).OK().Items[0] }
	st.Equal(t, []string{on("main").Text, on("b").Text}, []string{"wording two", "wording three"})
	st.Equal(t, on("main").Corrected, true)
	st.Equal(t, []int{st.Query(cursor, unread), hits(cursor, "main", "one"), hits(cursor, "main", "two")}, []int{1, 0, 1})

	st.Equal(t, amend(codex, talk.AmendArgs{ID: id, Redact: true}).OK(), talk.Amended{ID: id, Redacted: true})
	st.Equal(t, []bool{on("main").Redacted, on("b").Redacted}, []bool{true, true})
	st.Equal(t, hits(cursor, "main", "wording")+hits(cursor, "b", "wording"), 0)
	for _, e := range j.Events() {
		st.Equal(t, e.Body, nil)
	}
	amend(codex, talk.AmendArgs{ID: id, Text: "again", Branch: "b"}).Refused("message-redacted")
	st.Equal(t, slices.Contains(amend(codex, talk.AmendArgs{ID: id, Redact: true}).Emitted, "message.redacted"), false)
}
