package handoff_test

import (
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/handoff"
	st "ledger-mcp/kernel/state/statetest"
)

func TestOneApprovalCoversBothEndsOnlyIfItSaysSo(t *testing.T) {
	for _, c := range []struct {
		to, member, channel, home string
		says, does                bool
	}{
		{"cursor", "", "terminal", "home", true, true},
		{"gemini,cursor", "", "web", "home", true, true},
		{"any", "", "terminal", "home", false, false},
		{"cursor", "", "terminal", "another home", true, false},
		{"cursor", "", "relayed", "home", true, false},
		{"cursor", "cursor", "form", "home", true, true},
		{"cursor", "ann", "form", "home", false, false},
	} {
		w := newWorld(t)
		id := st.Write(w.codex, handoff.Compose, handoff.Composition{Packet: handoff.Packet{Content: content("share", c.to, "")}, Member: c.member}).OK()
		asked := draft(w.codex, id).Approval
		w.decideBy(c.channel, asked.ID, "go").OK()
		w.flush()
		id = st.Read(w.cursor, handoff.Peek, id).OK().ID
		q := show(w.cursor, id, c.home)
		w.flush()
		read := st.Write(w.cursor, handoff.Hydrate, ticket(w.cursor, id)).Err == nil
		st.Equal(t, []bool{strings.Contains(asked.Question, "covers both ends"), q.ID == asked.ID, read}, []bool{c.says, c.does, c.does})
	}
}

func TestEachRecipientHasItsOwnGateAndState(t *testing.T) {
	w := newWorld(t)
	gemini, vscode := w.Agent("gemini"), w.Agent("vscode")
	id := w.send(w.codex, content("ask", "cursor,gemini,vscode", ""))
	first, second, third := id+".1", id+".2", id+".3"
	st.Equal(t, ids(inbox(gemini, "all").Rows), []string{second})
	st.Read(gemini, handoff.Peek, first).Refused("not-found")

	w.open(w.cursor, first)
	st.Write(gemini, handoff.Hydrate, ticket(gemini, second)).Refused("not-approved")
	w.decide(show(gemini, second, "theirs").ID, "deny").OK()
	w.flush()
	query := content("clarification", "codex", first)
	query.Requested = []string{"The failing assertion"}
	asked := w.open(w.codex, w.send(w.cursor, query))
	st.Equal(t, strings.Contains(parsed(t, asked).Text(), "Requested evidence\n  - The failing assertion"), true)
	st.Equal(t, st.Read(w.codex, handoff.Peek, id).OK().Copies, []handoff.Copy{
		{first, "cursor", "clarification_requested"}, {second, "gemini", "declined"}, {third, "vscode", "delivered"},
	})

	st.Equal(t, closeAs(w.codex, id, "recalled").OK().Copies, []handoff.Copy{{first, "cursor", "archived"}, {second, "gemini", "declined"}, {third, "vscode", "archived"}})
	st.Equal(t, inbox(vscode, "open").Notices[0].Recalled, true)
	for to, code := range map[string]string{"cursor,any": "invalid-argument", "cursor,nobody": "unknown-recipient", ",": "invalid-argument"} {
		st.Read(w.codex, handoff.Route, handoff.Address{To: to}).Refused(code)
	}
	st.Equal(t, st.Read(w.codex, handoff.Route, handoff.Address{To: "cursor, gemini,cursor"}).OK(), "cursor,gemini")
	st.Equal(t, handoff.Parties("ann/codex, ann/cursor,bob"), "ann,bob")
}

func parsed(t *testing.T, o handoff.Opened) *handoff.Packet {
	p, err := handoff.Parse(o.Body, o.Row.Digest)
	st.Equal(t, err, nil)
	return p
}

func TestRefusingOneOpenerLeavesAnOfferToTheOthers(t *testing.T) {
	w := newWorld(t)
	gemini, vscode, id := w.Agent("gemini"), w.Agent("vscode"), w.send(w.codex, content("share", "any", ""))
	pending := show(gemini, id, "home")
	for _, refused := range []*st.Process{w.cursor, w.codex} {
		w.decide(show(refused, id, "home").ID, "deny").OK()
		w.flush()
		st.Write(refused, handoff.Fetch, ticket(refused, id)).Refused("invalid-state-transition")
	}
	st.Equal(t, closeAs(vscode, id, "declined").OK().DeclinedBy, []string{"cursor", "codex", "vscode"})
	st.Equal(t, waitingFor(w.cursor, w.codex, vscode, gemini), []int{0, 0, 0, 1})
	st.Equal(t, []int{inbox(w.cursor, "open").Total, len(inbox(w.cursor, "open").Rows), inbox(gemini, "open").Total}, []int{0, 0, 1})
	st.Equal(t, []handoff.Status{inbox(w.cursor, "all").Rows[0].Status, status(w.codex, id)}, []handoff.Status{"declined", "viewed"})

	w.decide(pending.ID, "go").OK()
	w.flush()
	st.Equal(t, st.Write(gemini, handoff.Hydrate, ticket(gemini, id)).OK().Row.To, "gemini")

	closeAs(w.cursor, w.send(w.codex, content("share", "any", "")), "declined").OK()
	w.Advance(8 * 24 * time.Hour)
	st.Equal(t, waitingFor(w.cursor, gemini), []int{0, 0})
}
