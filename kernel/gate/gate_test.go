package gate_test

import (
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
)

func setUp(t *testing.T) (j *st.Journal, codex, person *st.Process) {
	j = st.New(t, gate.Events())
	return j, j.Agent("codex"), j.Person()
}

func ask(p *st.Process, question string, timeout time.Duration) string {
	return st.Write(p, gate.Ask, gate.Request{Question: question, Timeout: timeout}).OK()
}

func decide(person *st.Process, id, decision string) st.Result[gate.Question] {
	return st.Write(person, gate.Decide, gate.Answer{ID: id, Decision: decision, Channel: "terminal"})
}

func texts(questions []gate.Question) (all []string) {
	for _, q := range questions {
		all = append(all, q.Question+" "+q.Status)
	}
	return all
}

func TestAQuestionIsPendingUntilAPersonDecidesItOnce(t *testing.T) {
	j, codex, person := setUp(t)
	id := st.Write(codex, gate.Ask, gate.Request{Question: "Where to?", Context: "The build is green.", Options: []string{"staging", "production"}}).OK()
	want := gate.Question{
		ID: id, Question: "Where to?", AskedBy: "codex", AskedAt: "2030-01-01T09:00:00.000Z", ExpiryAt: "2030-01-01T09:30:00.000Z",
		Status: "pending", Options: []string{"staging", "production"},
	}
	pending := st.Read(codex, gate.Get, id)
	st.Equal(t, pending.OK(), want)
	st.Equal(t, pending.Unsettled, true)
	st.Equal(t, pending.Recheck, "2030-01-01T09:30:00.000Z")
	st.Equal(t, st.Read(person, gate.Show, id).OK().Context, "The build is green.")
	st.Read(codex, gate.Show, id).Refused("human-required")
	decide(codex, id, "go").Refused("human-required")

	j.Advance(time.Minute)
	st.Write(person, gate.Decide, gate.Answer{ID: id, Decision: "go", Choice: "production", Note: " after the backup\n", Channel: "web"}).OK()
	want.Status, want.By, want.DecidedAt = "go", "you", "2030-01-01T09:01:00.000Z"
	want.Choice, want.Note, want.Channel = "production", "after the backup", "web"
	decision, channel := gate.Receipt(j.Events()[1])
	st.Equal(t, decision+" "+channel, "go web")

	decide(person, id, "deny").Refused("already-decided")
	j.Advance(time.Hour)
	decided := st.Read(codex, gate.Get, id)
	st.Equal(t, decided.OK(), want)
	st.Equal(t, decided.Unsettled, false)
}

func TestAQuestionIsDeniedAtItsExpiryThoughNothingRuns(t *testing.T) {
	j, codex, person := setUp(t)
	id := ask(codex, "Deploy?", 0)
	j.Advance(30*time.Minute - time.Millisecond)
	st.Equal(t, st.Read(codex, gate.Get, id).OK().Status, "pending")
	j.Advance(time.Millisecond)
	want := gate.Question{
		ID: id, Question: "Deploy?", AskedBy: "codex", AskedAt: "2030-01-01T09:00:00.000Z", ExpiryAt: "2030-01-01T09:30:00.000Z",
		Status: "deny", By: "timeout", Expired: true, DecidedAt: "2030-01-01T09:30:00.000Z",
	}
	st.Equal(t, st.Read(codex, gate.Get, id).OK(), want)
	decide(person, id, "go").Refused("already-decided")

	// The next write logs the expiry, which changes nothing that a reader sees.
	j.Advance(time.Hour)
	st.Equal(t, st.Write(codex, gate.Ask, gate.Request{Question: "Deploy?"}).Emitted, []string{"question.expired", "question.asked"})
	st.Equal(t, st.Read(codex, gate.Get, id).OK(), want)
}

func TestTheSameOpenQuestionFromTheSameAgentIsOneQuestion(t *testing.T) {
	j, codex, person := setUp(t)
	id := ask(codex, "Deploy?", 0)
	st.Equal(t, ask(j.Agent("codex"), "Deploy?", time.Hour), id)
	ask(j.Agent("cursor"), "Deploy?", 0)
	st.Write(codex, gate.Ask, gate.Request{Question: "Deploy?", Context: "To staging."}).OK()
	decide(person, id, "go").OK()
	j.Advance(time.Second)
	ask(codex, "Deploy?", 0)
	all := texts(st.Query(person, gate.All))
	st.Equal(t, len(all), 4)
	st.Equal(t, all[3], "Deploy? pending")
}

func TestBadQuestionsAndAnswersAreRefused(t *testing.T) {
	_, codex, person := setUp(t)
	st.Write(codex, gate.Ask, gate.Request{Question: " \n"}).Refused("invalid-argument")
	st.Read(codex, gate.Get, "ask-none").Refused("not-found")
	st.Read(person, gate.Show, "ask-none").Refused("not-found")
	st.Equal(t, gate.Refused(decide(person, "ask-none", "go").Err), false)

	plain := ask(codex, "Deploy?", 0)
	choice := st.Write(codex, gate.Ask, gate.Request{Question: "Which?", Options: []string{"a", "b"}}).OK()
	for _, c := range []struct {
		answer gate.Answer
		want   string
	}{
		{gate.Answer{ID: plain, Decision: "maybe"}, "decision must be go or deny"},
		{gate.Answer{ID: plain, Decision: "go", Note: strings.Repeat("x", 4001)}, "note is longer than 4000 bytes"},
		{gate.Answer{ID: plain, Decision: "go", Choice: "a"}, "choice was given, but the question has no options"},
		{gate.Answer{ID: choice, Decision: "go"}, "choice must be one of the question's options when the decision is go"},
		{gate.Answer{ID: choice, Decision: "go", Choice: "A"}, "choice must be one of the question's options when the decision is go"},
	} {
		result := st.Write(person, gate.Decide, c.answer)
		st.Equal(t, result.Refused("invalid-argument").Message, c.want)
		st.Equal(t, gate.Refused(result.Err), true)
	}
	denied := st.Write(person, gate.Decide, gate.Answer{ID: choice, Decision: "deny", Choice: "a", Note: strings.Repeat("x", 4000)}).OK()
	st.Equal(t, denied.Choice, "")
}

func TestAnAnswerWaitsUntilItsAskerHasReadIt(t *testing.T) {
	j, codex, person := setUp(t)
	answered, missed, open := ask(codex, "Answered?", 0), ask(codex, "Missed?", time.Minute), ask(codex, "Open?", 0)
	decide(person, answered, "go").OK()
	j.Advance(time.Minute)
	answers := func(limit int) []string {
		return texts(st.Query(codex, func(tx *state.Tx) []gate.Question { return gate.Answers(tx, limit) }))
	}
	st.Equal(t, answers(10), []string{"Answered? go", "Missed? deny"})
	st.Equal(t, answers(1), []string{"Answered? go"})
	st.Equal(t, st.Query(codex, gate.Unread), 2)
	st.Equal(t, st.Query(j.Agent("cursor"), gate.Unread), 0)

	st.Equal(t, st.Write(j.Agent("cursor"), gate.MarkRead, answered).OK(), false)
	st.Equal(t, st.Write(codex, gate.MarkRead, open).OK(), false)
	st.Equal(t, st.Write(codex, gate.MarkRead, answered).OK(), true)
	st.Equal(t, st.Write(codex, gate.MarkRead, answered).OK(), false)
	st.Equal(t, st.Write(codex, gate.MarkRead, missed).Emitted, []string{"question.expired", "question.read"})
	st.Equal(t, st.Query(codex, gate.Unread), 0)
}

func TestAPersonSeesOpenQuestionsOldestFirstAndDecisionsNewestFirst(t *testing.T) {
	j, codex, person := setUp(t)
	ask(codex, "Missed?", 2*time.Minute)
	denied := ask(codex, "Denied?", 0)
	for _, question := range []string{"First?", "Second?", "Third?"} {
		ask(codex, question, 0)
	}
	decide(person, denied, "deny").OK()
	j.Advance(2 * time.Minute)
	result := st.Read(person, gate.ReadQueue, 2)
	st.Equal(t, texts(result.OK().Open), []string{"First? pending", "Second? pending"})
	st.Equal(t, result.OK().More, 1)
	st.Equal(t, texts(result.OK().Decided), []string{"Missed? deny", "Denied? deny"})
	st.Equal(t, result.Recheck, "2030-01-01T09:30:00.000Z")
}

func TestSearchFindsQuestionsAndNotesButNoApproval(t *testing.T) {
	_, codex, person := setUp(t)
	id := ask(codex, "Deploy the parser?", 0)
	st.Write(person, gate.Decide, gate.Answer{ID: id, Decision: "go", Note: "after the backup"}).OK()
	st.Write(codex, gate.Ask, gate.Request{Question: "Land the parser backup?", Action: "land", Digest: "d1"}).OK()
	find := func(tx *state.Tx, q search.Query) (search.Page, error) { return state.Search(tx, "", q) }
	st.Equal(t, st.Read(person, find, search.Query{Text: "parser backup", Limit: 10}).OK().Hits[0].ID, id)
	st.Equal(t, len(st.Read(person, find, search.Query{Text: "parser", Limit: 10}).OK().Hits), 1)
}
