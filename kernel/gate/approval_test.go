package gate_test

import (
	"testing"
	"time"

	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
)

func askToLand(p *st.Process) string {
	return st.Write(p, gate.Ask, gate.Request{Question: "Land it?", Context: "the diff", Action: "land", Digest: "d1", Subject: "prop-1"}).OK()
}

func land(p *st.Process, id string) st.Result[gate.Question] {
	return st.Write(p, gate.Use, gate.Claim{ID: id, Action: "land", Digest: "d1"})
}

func void(p *st.Process, id string) []string {
	return st.Do(p, func(tx *state.Tx) error { gate.Void(tx, id); return nil }).Emitted
}

func TestAnApprovalIsUsedOnceByItsAskerForExactlyItsContent(t *testing.T) {
	j, codex, person := setUp(t)
	id := askToLand(codex)
	land(codex, id).Refused("not-approved")
	decide(person, id, "go").OK()
	st.Equal(t, askToLand(codex), id)

	st.Write(codex, gate.Use, gate.Claim{ID: id, Action: "land", Digest: "d2"}).Refused("not-approved")
	st.Write(codex, gate.Use, gate.Claim{ID: id, Action: "send", Digest: "d1"}).Refused("not-approved")
	land(j.Agent("cursor"), id).Refused("not-approved")
	land(codex, "ask-none").Refused("not-found")

	st.Equal(t, land(j.Agent("codex"), id).OK().Status, "go")
	land(codex, id).Refused("not-approved")
	st.Equal(t, st.Query(codex, gate.Unread), 0)
	st.Equal(t, st.Read(codex, gate.Get, askToLand(codex)).OK().Status, "pending")
}

func TestAnApprovalLastsADayFromItsDecision(t *testing.T) {
	j, codex, person := setUp(t)
	cursor := j.Agent("cursor")
	inTime, late := askToLand(codex), askToLand(cursor)
	j.Advance(10 * time.Minute)
	decide(person, inTime, "go").OK()
	decide(person, late, "go").OK()
	j.Advance(24*time.Hour - time.Millisecond)
	land(codex, inTime).OK()
	j.Advance(time.Millisecond)
	land(cursor, late).Refused("not-approved")
}

func TestAPlainQuestionApprovesNothing(t *testing.T) {
	_, codex, person := setUp(t)
	id := ask(codex, "Land it?", 0)
	decide(person, id, "go").OK()
	st.Write(codex, gate.Use, gate.Claim{ID: id}).Refused("not-approved")
	st.Equal(t, void(codex, id), nil)
}

func TestADenialAnswersRetriesUntilItIsRead(t *testing.T) {
	_, codex, person := setUp(t)
	id := askToLand(codex)
	decide(person, id, "deny").OK()
	land(codex, id).Refused("not-approved")
	st.Equal(t, askToLand(codex), id)
	st.Write(codex, gate.MarkRead, id).OK()
	st.Equal(t, st.Read(codex, gate.Get, askToLand(codex)).OK().Status, "pending")
}

func TestOnlyThePersonSeesWhatAnApprovalCovers(t *testing.T) {
	j, codex, person := setUp(t)
	id := askToLand(codex)
	st.Write(person, gate.Decide, gate.Answer{ID: id, Decision: "go", Note: "Tag it too."}).OK()
	seen := func(q gate.Question) []string { return []string{q.Question, q.Context, q.Note} }
	st.Equal(t, seen(st.Read(person, gate.Show, id).OK()), []string{"Land it?", "the diff", "Tag it too."})
	st.Equal(t, seen(st.Read(codex, gate.Get, id).OK()), []string{"Land it?", "", "Tag it too."})
	st.Equal(t, seen(st.Read(j.Agent("cursor"), gate.Get, id).OK()), []string{"An approval that codex asked for", "", ""})
	asked := st.Read(codex, state.Log, state.Filter{Correlation: "prop-1", Limit: 1, Bodies: true}).OK()[0]
	st.Equal(t, asked.Body, nil)

	// Using the approval does not count as reading its note.
	land(codex, id).OK()
	st.Equal(t, st.Query(codex, gate.Unread), 1)
}

func TestAVoidedApprovalCannotBeGivenOrUsed(t *testing.T) {
	_, codex, person := setUp(t)
	open := askToLand(codex)
	st.Equal(t, void(codex, open), []string{"approval.voided"})
	st.Equal(t, void(codex, open), nil)
	q := st.Read(codex, gate.Get, open).OK()
	st.Equal(t, q.Status+" by "+string(q.By), "deny by system")
	decide(person, open, "go").Refused("already-decided")

	given := askToLand(codex)
	decide(person, given, "go").OK()
	void(codex, given)
	land(codex, given).Refused("not-approved")
	st.Equal(t, st.Query(codex, gate.Unread), 0)
}

func TestVoidingAnExpiredApprovalKeepsItsTimeout(t *testing.T) {
	j, codex, _ := setUp(t)
	id := askToLand(codex)
	j.Advance(time.Hour)
	expired := st.Read(codex, gate.Get, id).OK()
	st.Equal(t, expired.By, "timeout")
	void(codex, id)
	st.Equal(t, st.Read(codex, gate.Get, id).OK(), expired)
}

func TestGrantAndRevokeCoverAllWhoAskedForTheSame(t *testing.T) {
	j, codex, person := setUp(t)
	cursor := j.Agent("cursor")
	first, second := askToLand(codex), askToLand(cursor)
	otherContent := st.Write(codex, gate.Ask, gate.Request{Question: "Land it?", Action: "land", Digest: "d2"}).OK()
	otherAction := st.Write(codex, gate.Ask, gate.Request{Question: "Send it?", Action: "send", Digest: "d1"}).OK()
	grant := func(tx *state.Tx) error { return gate.Grant(tx, "land", "d1", gate.Terminal) }
	st.Do(codex, grant).Refused("human-required")
	st.Do(person, grant).OK()
	st.Equal(t, st.Query(cursor, gate.Unread), 1)
	land(codex, first).OK()
	decide(person, otherContent, "go").OK()
	decide(person, otherAction, "go").OK()

	st.Equal(t, len(st.Do(person, func(tx *state.Tx) error { gate.Revoke(tx, "land", "d1"); return nil }).Emitted), 1)
	land(cursor, second).Refused("not-approved")
}
