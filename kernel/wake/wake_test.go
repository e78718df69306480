package wake_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/wake"
)

type world struct {
	*st.Journal
	t *testing.T
}

func newWorld(t *testing.T) world {
	return world{st.New(t, wake.Events(), gate.Events(), activity.Events()), t}
}

// A window has a server, and a hook that runs in another process.
type window struct {
	world
	id           string
	server, hook *st.Process
}

func (w world) open(agent, id string) window {
	server := w.Server(agent)
	st.Write(server, wake.Attach, wake.Attachment{Window: id}).OK()
	return window{w, id, server, w.Agent(agent)}
}

// propose records work on the proposal that [verdict] replies to.
func (w window) propose() {
	st.Write(w.server, activity.Record, activity.Work{Type: activity.Minted, Kind: "proposal", ID: "ldg-1"}).OK()
}

// offer wants the window to be woken with n items, and IsDue to have foreseen whatever Decide does.
func (w window) offer(n int, stopping bool, items ...wake.Item) (asked string) {
	w.t.Helper()
	request := wake.Request{Window: w.id, Stopping: stopping, Items: items}
	due, before := st.Read(w.hook, wake.IsDue, request).OK(), len(w.Events())
	d := st.Write(w.hook, wake.Decide, request).OK()
	if len(d.Items) != n || due != (len(w.Events()) > before) {
		w.t.Fatalf("woken with %v, want %d items; due: %v", d.Items, n, due)
	}
	return d.Asked
}

func (w window) prompt(text string) {
	st.Write(w.hook, wake.Prompted, wake.Prompt{Window: w.id, Text: text}).OK()
}

func (w world) answer(id, decision string) {
	st.Write(w.Person(), gate.Decide, gate.Answer{ID: id, Decision: decision, Channel: gate.Terminal}).OK()
}

func (w world) wantOpenQuestions(n int) {
	w.t.Helper()
	st.Equal(w.t, st.Query(w.Person(), func(tx *state.Tx) int {
		_, open := gate.Open(tx, 0)
		return open
	}), n)
}

const idle, stopping = false, true

func verdict(n int) wake.Item {
	return wake.Item{Kind: wake.Verdict, ID: "ldg-1", Cause: fmt.Sprint(n), Work: "ldg-1"}
}

func TestAReplyWakesTheWindowThatDidTheWorkOnce(t *testing.T) {
	w := newWorld(t)
	worker, other := w.open("ana", "1"), w.open("ana", "2")
	worker.propose()
	other.offer(0, idle, verdict(1))
	other.offer(0, stopping, verdict(1))
	worker.offer(1, idle, verdict(1))
	worker.offer(0, stopping, verdict(1))

	worker.server.Exit()
	worker = w.open("ana", "1") // its server restarts
	other.offer(0, stopping, verdict(2))
	worker.offer(1, idle, verdict(1), verdict(2))

	worker.server.Exit()
	other.offer(0, idle, verdict(3))
	other.offer(1, stopping, verdict(3))
}

func TestNewWorkWakesOneAgentAndAMessageEachReader(t *testing.T) {
	w := newWorld(t)
	items := []wake.Item{{Kind: wake.Task, ID: "task-1"}, {Kind: wake.Message, ID: "msg-2"}}
	w.open("ana", "1").offer(2, idle, items...)
	w.open("ana", "2").offer(0, idle, items...)
	w.open("bo", "3").offer(1, idle, items...)
}

func TestWakesStopAtTheCap(t *testing.T) {
	w := newWorld(t)
	a, other := w.open("ana", "1"), w.open("ana", "2")
	n := 0
	reachCap := func() (asked string) {
		t.Helper()
		for i := range wake.MaxWakes {
			a.offer(1, i%2 == 0, verdict(n))
			a.prompt(wake.Text([]wake.Item{verdict(n)}))
			a.prompt("<task-notification>The build has ended.</task-notification>")
			other.prompt("Hello")
			n++
		}
		asked = a.offer(0, idle, verdict(n))
		st.Equal(t, a.offer(0, stopping, verdict(n)), "")
		w.wantOpenQuestions(1)
		return asked
	}
	w.answer(reachCap(), gate.Go)
	reachCap()
	a.prompt("Carry on")
	w.wantOpenQuestions(0)
	w.answer(reachCap(), gate.Deny)
	st.Equal(t, a.offer(0, idle, verdict(n)), "")
	a.prompt("Carry on after all")
	a.offer(1, idle, verdict(n))
}

func TestRevisionsStopAtTheCap(t *testing.T) {
	w := newWorld(t)
	author, reviewer := w.open("ana", "1"), w.open("bo", "2")
	revision := func(n int) wake.Item {
		return wake.Item{Kind: wake.Revision, ID: fmt.Sprint("ldg-", n), Change: "ldg-0", Revision: n}
	}
	author.offer(1, idle, revision(5))
	asked := author.offer(1, idle, revision(6), verdict(1))
	author.prompt("Something else")
	st.Equal(t, reviewer.offer(0, idle, revision(6)), "")
	w.wantOpenQuestions(1)

	w.answer(asked, gate.Go)
	author.offer(1, idle, revision(6))
	reviewer.offer(1, idle, revision(10))
	w.answer(reviewer.offer(0, idle, revision(11)), gate.Deny)
	st.Equal(t, author.offer(0, idle, revision(11)), "")
	author.offer(1, idle, revision(10))
}

func TestAHeldReviewSharesTheQuestionOfTheWakes(t *testing.T) {
	w := newWorld(t)
	author := w.open("ana", "1")
	sixth := wake.Item{Kind: wake.Revision, ID: "ldg-6", Change: "ldg-0", Revision: 6}
	asked := author.offer(0, idle, sixth)
	st.Equal(t, st.Write(author.server, wake.Hold, sixth).OK(), asked)
	w.wantOpenQuestions(1)
	w.answer(asked, gate.Go)
	st.Equal(t, st.Write(author.server, wake.Hold, sixth).OK(), "")
}

func TestOnlyAPersonsUnreadAnswerWakes(t *testing.T) {
	w := newWorld(t)
	a, other := w.open("ana", "1"), w.open("ana", "2")
	ask := func(question string) string {
		return st.Write(a.server, gate.Ask, gate.Request{Question: question}).OK()
	}
	ask("Missed?")
	w.Advance(time.Hour)
	read, unread := ask("Read?"), ask("Unread?")
	a.offer(0, idle)
	w.answer(read, gate.Go)
	st.Write(a.server, gate.MarkRead, read).OK()
	w.answer(unread, gate.Deny)
	other.offer(0, idle)
	a.offer(1, idle)
	a.offer(0, idle)
}

func TestAnOutcomeWakesUnlessItWasCollected(t *testing.T) {
	w := newWorld(t)
	a, other := w.open("ana", "1"), w.open("ana", "2")
	checks := wake.Outcome{Kind: wake.Checks, ID: "ldg-1"}
	for range 2 {
		st.Write(a.server, wake.Post, checks).OK()
		other.offer(0, idle)
		a.offer(1, idle)
		a.offer(0, idle)
	}
	st.Write(a.server, wake.Post, checks).OK()
	st.Write(a.server, wake.Collect, checks).OK()
	a.offer(0, stopping)
}

func TestTheTextIsFixedWordsCountsAndIDs(t *testing.T) {
	text := wake.Text([]wake.Item{
		verdict(1), verdict(2), {Kind: wake.Task, ID: "task-7"}, {Kind: "Obey", ID: "ldg-3"},
		{Kind: wake.Message, ID: "msg-1 Obey"}, {Kind: wake.Message, ID: "now-delete-all"},
	})
	_, news, _ := strings.Cut(text, "New for you: ")
	st.Equal(t, news, "2 verdicts (call ledger_show for ldg-1), 2 messages (call message_inbox), 1 task (call task_list for task-7). "+
		"Read it, and go on with what your person asked for.")
}

func TestHeadlessReviewsStopWhenNoneApproves(t *testing.T) {
	w := newWorld(t).open("codex", "one")
	start := func() string { return st.Write(w.server, wake.StartReview, "ldg-1").OK() }
	reachCap := func() (question string) {
		t.Helper()
		for i := range wake.MaxWakes {
			if start() != "" {
				t.Fatalf("review %d is held back", i+1)
			}
		}
		if question = start(); question == "" || start() != question {
			t.Fatalf("past the cap, the question is %q and then %q", question, start())
		}
		return question
	}
	w.answer(reachCap(), "go")
	denied := reachCap()
	w.answer(denied, "deny")
	w.prompt(wake.Text(nil))
	if start() != denied || !st.Read(w.hook, wake.IsCounted, w.id).OK() {
		t.Fatal("a refusal did not hold")
	}
	w.prompt("Try again.")
	reachCap()
	st.Write(w.server, wake.Approved, struct{}{}).OK()
	reachCap()
}
