package note_test

import (
	"testing"

	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/note"
)

func setUp(t *testing.T) (codex, cursor *st.Process) {
	j := st.New(t, team.Events(), note.Events())
	return j.Agent("codex"), j.Agent("cursor")
}

func write(p *st.Process, args note.WriteArgs) st.Result[note.Written] {
	return st.Write(p, note.Write, team.Command[note.WriteArgs]{Args: args})
}

func read(p *st.Process, args note.ReadArgs) st.Result[team.Page[note.Note]] {
	return st.Read(p, note.Read, team.Command[note.ReadArgs]{Args: args})
}

func texts(notes []note.Note) (all []string) {
	for _, n := range notes {
		all = append(all, n.Text)
	}
	return all
}

func TestAWriteMustNameTheVersionThatItReplaces(t *testing.T) {
	codex, cursor := setUp(t)
	write(codex, note.WriteArgs{Kind: "kb", Name: "Ports", Text: "Use 80", Version: 1}).Refused("stale-version")
	st.Equal(t, write(codex, note.WriteArgs{Kind: "kb", Name: "Ports", Text: "Use 80"}).OK(), note.Written{ID: "note-2", Version: 1})
	st.Equal(t, write(cursor, note.WriteArgs{Kind: "kb", Name: "Ports", Text: "Use 443"}).Refused("stale-version").Message,
		"note-2 is at version 1, and you gave version 0")
	st.Equal(t, write(cursor, note.WriteArgs{Kind: "kb", Name: "Ports", Text: "Use 443", Version: 1}).OK(), note.Written{ID: "note-2", Version: 2})

	st.Equal(t, read(codex, note.ReadArgs{Kind: "kb", Name: "Ports"}).OK().Items,
		[]note.Note{{ID: "note-2", Kind: "kb", Name: "Ports", Version: 2, By: "cursor", At: "2030-01-01T09:00:00.000Z", Text: "Use 443"}})
	st.Equal(t, texts(read(codex, note.ReadArgs{ID: "note-2", Version: 1}).OK().Items), []string{"Use 80"})
	read(codex, note.ReadArgs{ID: "note-2", Version: 3}).Refused("not-found")

	find := func(tx *state.Tx, q search.Query) (search.Page, error) { return state.Search(tx, "main", q) }
	st.Equal(t, st.Read(codex, find, search.Query{Text: "443"}).OK().Hits[0].ID, "note-2")
	st.Equal(t, st.Read(codex, find, search.Query{Text: "80"}).OK().Hits, nil)
}

func TestEachKindAndEachWorkspaceHasItsOwnNames(t *testing.T) {
	codex, cursor := setUp(t)
	st.Equal(t, write(codex, note.WriteArgs{Kind: "workspace", Name: "Plan", Text: "codex's"}).Emitted, []string{"session.started", "workspace.written"})
	st.Equal(t, write(codex, note.WriteArgs{Kind: "decision", Name: "Plan", Text: "settled"}).Emitted, []string{"decision.logged"})
	write(cursor, note.WriteArgs{Kind: "workspace", Name: "Plan", Text: "cursor's"}).OK()
	for _, c := range []struct {
		args note.ReadArgs
		want []string
	}{
		{note.ReadArgs{}, []string{"codex's", "settled", "cursor's"}},
		{note.ReadArgs{Kind: "workspace"}, []string{"codex's", "cursor's"}},
		{note.ReadArgs{Kind: "workspace", Name: "Plan"}, []string{"codex's"}},
		{note.ReadArgs{Owner: "cursor", Name: "Plan"}, []string{"cursor's"}},
		{note.ReadArgs{Owner: "cursor"}, []string{"cursor's"}},
		{note.ReadArgs{Kind: "kb"}, nil},
	} {
		st.Equal(t, texts(read(codex, c.args).OK().Items), c.want)
	}
	first := st.Query(codex, func(tx *state.Tx) team.Page[note.Note] { return note.All(tx, tx.Branch("main"), team.Paging{Limit: 2}) })
	st.Equal(t, texts(read(codex, note.ReadArgs{Paging: team.Paging{Cursor: first.Next}}).OK().Items), []string{"cursor's"})
}

func TestARuleIsActiveUntilAWriteTurnsItOff(t *testing.T) {
	codex, cursor := setUp(t)
	active := func(tx *state.Tx) []string {
		rules, total := note.Rules(tx.Branch("main"), 10)
		st.Equal(t, total, len(rules))
		return texts(rules)
	}
	id := write(codex, note.WriteArgs{Kind: "rule", Name: "Tests", Text: "Run them"}).OK().ID
	st.Equal(t, st.Query(cursor, active), []string{"Run them"})

	write(cursor, note.WriteArgs{Kind: "rule", Name: "Tests", Version: 1, Active: new(false)}).OK()
	st.Equal(t, read(codex, note.ReadArgs{ID: id}).OK().Items, []note.Note{
		{ID: id, Kind: "rule", Name: "Tests", Version: 2, By: "codex", At: "2030-01-01T09:00:00.000Z", Active: new(false), Text: "Run them"},
	})
	write(codex, note.WriteArgs{Kind: "rule", Name: "Tests", Version: 2, Text: "Run all"}).OK()
	st.Equal(t, st.Query(cursor, active), nil)
	write(codex, note.WriteArgs{Kind: "rule", Name: "Tests", Version: 3, Active: new(true)}).OK()
	st.Equal(t, st.Query(cursor, active), []string{"Run all"})
}

func TestBadArgumentsAreRefused(t *testing.T) {
	codex, _ := setUp(t)
	for _, args := range []note.WriteArgs{
		{Kind: "kb", Text: "x"}, {Kind: "kb", Name: "n"}, {Kind: "kb", Name: "n", Text: "x", Active: new(true)}, {Kind: "rule", Name: "n", Active: new(true)},
		{Kind: "kb", Name: "n", Remove: true}, {Kind: "rule", Name: "n", Text: "x", Remove: true},
	} {
		write(codex, args).Refused("invalid-argument")
	}
	for _, args := range []note.ReadArgs{{Name: "n"}, {Version: 1}, {Kind: "kb", Owner: "codex"}, {Paging: team.Paging{Cursor: "x"}}} {
		read(codex, args).Refused("invalid-argument")
	}
	read(codex, note.ReadArgs{Owner: "nobody"}).Refused("unknown-recipient")
	read(codex, note.ReadArgs{Branch: "x"}).Refused("unknown-branch")
}

func TestARemovedRuleIsGoneAndItsNameIsFree(t *testing.T) {
	codex, cursor := setUp(t)
	remove := note.WriteArgs{Kind: "rule", Name: "Tests", Remove: true}
	write(codex, remove).Refused("not-found")
	id := write(codex, note.WriteArgs{Kind: "rule", Name: "Tests", Text: "Run them"}).OK().ID
	write(cursor, remove).Refused("stale-version")
	remove.Version = 1
	st.Equal(t, write(codex, remove).Emitted, []string{"rule.removed"})

	read(codex, note.ReadArgs{ID: id}).Refused("not-found")
	st.Equal(t, texts(read(codex, note.ReadArgs{Kind: "rule"}).OK().Items), nil)
	st.Equal(t, st.Query(codex, func(tx *state.Tx) int { _, total := note.Rules(tx.Branch("main"), 10); return total }), 0)
	find := func(tx *state.Tx, q search.Query) (search.Page, error) { return state.Search(tx, "main", q) }
	st.Equal(t, st.Read(codex, find, search.Query{Text: "run"}).OK().Hits, nil)
	st.Equal(t, write(cursor, note.WriteArgs{Kind: "rule", Name: "Tests", Text: "Skip them"}).OK().Version, 1)
}
