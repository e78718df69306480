package ask_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

func TestFormAnswersAQuestion(t *testing.T) {
	rig.Eras(t, func(t *testing.T, protocol string) {
		shown := make(chan rig.JSON, 1)
		s := rig.New(t).ServeWith(probe.Options{Name: "codex-mcp-client", Protocol: protocol, Form: func(form jsontext.Value) jsontext.Value {
			shown <- rig.JSON{T: t, Raw: form}
			return rig.Answering(rig.Args{"decision": "go", "choice": "green", "note": "carefully"})(form)
		}})
		s.Call("ask", rig.Args{"question": "Which\u202e colour?", "context": "For the button.", "options": []string{"red", "green"}}).
			Want("status", "go", "choice", "green", "note", "carefully", "channel", "form", "by", "you", "askedBy", "codex").WantNo("waiting")
		form := (<-shown).Want("requestedSchema.required", `["decision"]`, "requestedSchema.properties.decision.enum", `["go","deny"]`)
		rig.Contains(t, form.Get("message"), `Which\u202e colour?`, "For the button.")
	})
}

func TestOnlyAFilledFormDecides(t *testing.T) {
	rig.Eras(t, func(t *testing.T, protocol string) {
		responses := make(chan string, 1)
		s := rig.New(t).ServeWith(probe.Options{Name: "codex", Protocol: protocol, Form: func(jsontext.Value) jsontext.Value {
			return jsontext.Value(<-responses)
		}})
		id := s.Call("ask", rig.Args{"question": "Which?", "options": []string{"a", "b"}, "wait": 0}).Get("id")
		for _, response := range []string{
			`{"action":"decline"}`, `{"action":"cancel"}`, `{"action":"accept"}`, `{"action":"accept","content":{}}`,
			`{"action":"decline","content":{"decision":"deny"}}`,
			`{"action":"accept","content":{"decision":"yes"}}`, `{"action":"accept","content":{"decision":true}}`,
			`{"action":"accept","content":{"decision":"go"}}`, `{"action":"accept","content":{"decision":"go","choice":"c"}}`,
			`{"action":"accept","content":{"decision":"deny","extra":1}}`,
		} {
			responses <- response
			rig.Contains(t, s.Call("answer", rig.Args{"id": id}).Want("status", "pending").Get("next"), "ledger-mcp answer "+id)
		}
		responses <- `{"action":"accept","content":{"decision":"deny"}}`
		s.Call("answer", rig.Args{"id": id}).Want("status", "deny", "expired", "false")
	})
}

func TestFormTokenWorksOnceAndForItsOwnCall(t *testing.T) {
	t.Parallel()
	s := rig.New(t).ServeWith(probe.Options{Name: "codex", Form: rig.Answering(nil)})
	first, second := s.Ask("First?"), s.Ask("Second?")
	send := func(id, token, action string) rig.JSON {
		raw, err := s.Request(t.Context(), "tools/call", probe.Object{
			"name": probe.Encode("answer"), "arguments": probe.Encode(rig.Args{"id": id}), "requestState": probe.Encode(token),
			"inputResponses": probe.Encode(rig.Args{"decision": rig.Args{"action": action, "content": rig.Args{"decision": "go"}}}),
		})
		rig.Must(t, err)
		return rig.JSON{T: t, Raw: raw}
	}
	token := send(first, "made-up", "accept").Want("resultType", "input_required").Get("requestState")
	send(second, token, "accept").Want("resultType", "input_required")
	send(first, token, "cancel").Want("structuredContent.status", "pending")
	send(first, token, "accept").Want("resultType", "input_required")
	s.Call("status", nil).Want("questions.0.id", first, "questions.1.id", second)
}

func TestOpenFormGivesWayToAnotherChannel(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	showing := make(chan struct{})
	s := p.ServeWith(probe.Options{Name: "cursor", Protocol: probe.Legacy, Form: func(jsontext.Value) jsontext.Value {
		close(showing)
		<-t.Context().Done()
		return jsontext.Value(`{"action":"cancel"}`)
	}})
	id := s.Ask("Ship it?")
	waiting := s.Go("ask", rig.Args{"id": id})
	<-showing
	p.AnswerAtTerminal(id, "go", "")
	waiting().Want("status", "go", "channel", "terminal")
}

func TestLongContentIsNotPutInAForm(t *testing.T) {
	t.Parallel()
	s := rig.New(t).ServeWith(probe.Options{Name: "codex", Form: rig.Answering(rig.Args{"decision": "go"})})
	s.Call("ask", rig.Args{"question": "Read all this?", "context": strings.Repeat("word ", 5000), "wait": 0.01}).Want("status", "pending")
}

func TestTheAskerCannotAnswer(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	id := s.Ask("Drop the table?")
	s.Call("answer", rig.Args{"id": id, "decision": "go"}).Refused("human-required")
	s.Call("ask", rig.Args{"id": id, "decision": "go"}).Refused("invalid-argument", "decision")
	s.Call("answer", rig.Args{"id": id}).Want("status", "pending")
	p.Pipe("go\n\n", "answer", id).Want(1, "human-required")
	p.Run("call", "answer", `{"id":"`+id+`","decision":"go"}`).Want(1, "human-required")
	s.Call("ask", rig.Args{"id": id, "wait": 0}).Want("status", "pending", "decidedAt", "null")

	p.Serve("codex", "--agent-approvals").Call("answer", rig.Args{"id": id, "decision": "go"}).Want("status", "go", "channel", "relayed")
}

func TestAQuestionOutlivesItsProcess(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	id := s.Ask("Migrate tonight?")
	if again := s.Ask("Migrate tonight?"); again != id {
		t.Fatalf("the same open question became %s and %s", id, again)
	}
	s.Kill()
	p.AnswerAtTerminal(id, "d", "after the freeze")

	s = p.Serve("codex")
	s.Call("status", nil).Want("waiting.answers", "1", "answers.0.id", id, "answers.0.note", "after the freeze", "questions", "[]")
	s.Call("search", rig.Args{"query": "freeze"}).Want("hits.0.id", id)
	s.Call("ask", rig.Args{"id": id}).Want("status", "deny", "channel", "terminal").WantNo("waiting")
	if again := s.Ask("Migrate tonight?"); again == id {
		t.Fatal("a decided question was reused")
	}
	p.Run("check").Want(0)
}

func TestSilenceIsDeny(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	s.Call("ask", rig.Args{"question": "While waiting?", "timeout": 0.05, "wait": 600}).Want("status", "deny", "expired", "true", "by", "timeout")

	id := s.Call("ask", rig.Args{"question": "While away?", "timeout": "1s", "wait": 0}).Get("id")
	s.Kill()
	s = p.Serve("codex", "--agent-approvals")
	rig.Eventually(t, "it expires", func() bool { return s.Call("status", nil).Get("answers.0.expired") == "true" })
	s.Call("answer", rig.Args{"id": id, "decision": "go"}).Refused("already-decided", "timeout").Want("waiting.answers", "1")
	p.Terminal("answer").Expect(`codex asked "While away?"`)
	p.Run("ask", "Anyone?", "--timeout", "0.05").Want(1, "missed")
	s.Call("ask", rig.Args{"question": "x", "timeout": "soon"}).Refused("invalid-argument", "timeout")
	p.Run("check").Want(0)
}

func TestOfAnswersAtOnceOneWins(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	yes, no := p.Serve("codex", "--agent-approvals"), p.Serve("cursor", "--agent-approvals")
	for i := range 25 {
		id := yes.Ask(fmt.Sprint("Round ", i))
		a, b := yes.Go("answer", rig.Args{"id": id, "decision": "go"}), no.Go("answer", rig.Args{"id": id, "decision": "deny"})
		winner, loser := a(), b()
		if loser.Get("ok") == "true" {
			winner, loser = loser, winner
		}
		loser.Refused("already-decided")
		yes.Call("ask", rig.Args{"id": id}).Want("status", winner.OK().Get("status"))
	}
}

func TestBlockedWaitsStarveNothing(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	id := s.Ask("All wait for this")
	var returned atomic.Int32
	results := make(chan rig.JSON)
	for range 150 {
		go func() {
			result := s.Call("ask", rig.Args{"id": id, "wait": 600})
			returned.Add(1)
			results <- result
		}()
	}
	for i := range 10 {
		s.Ask(fmt.Sprint("Other work ", i))
	}
	if n := returned.Load(); n != 0 {
		t.Fatalf("%d waits ended early", n)
	}
	p.Decide(id, "go")
	for range 150 {
		(<-results).Want("status", "go")
	}
}

func TestACancelledWaitConsumesNothing(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	id := s.Ask("Later?")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Client.Call(ctx, "ask", probe.Encode(rig.Args{"id": id, "wait": 600})); err == nil {
		t.Fatal("the cancelled call returned")
	}
	p.Decide(id, "go")
	s.Call("status", nil).Want("waiting.answers", "1")
}

func TestAKeyMakesARetrySafe(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	id := s.CallRaw("ask", `{"question":"Once?","key":"k1","wait":0}`).Get("id")
	p.Decide(id, "go")
	s.CallRaw("ask", `{"wait":5,"key":"k1","question":"Once?"}`).Want("id", id, "status", "go")
	s.CallRaw("ask", `{"question":"Twice?","key":"k1","wait":0}`).Refused("key-conflict")
	p.Serve("cursor").CallRaw("ask", `{"question":"Twice?","key":"k1","wait":0}`).Want("status", "pending")
}

func TestTerminalPrompt(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	asker := p.Terminal("ask", "Deploy \x1b[2Jwhere?", "--context", "line one\nline two", "--options", "staging", "--options", "production")
	asker.Expect("ledger-mcp answer ask-")
	skipped := p.Serve("codex").Ask("And this?")

	person := p.Sibling("elsewhere").Terminal("answer", "--all")
	rig.Contains(t, person.Type("[s]kip: ", ""), `Deploy \x1b[2Jwhere?`, "│ line two", "2. production")
	person.Type("[s]kip: ", "go")
	person.Type("Which option", "3")
	person.Type("Which option", "2")
	person.Type("Note", "at noon")
	rig.Contains(t, person.Type("[s]kip: ", "s"), "Recorded go: production (at noon)", "And this?")
	asker.Expect("go: production (at noon)")
	if a, b := asker.Wait(), person.Wait(); a != 0 || b != 0 {
		t.Fatalf("exits %d and %d", a, b)
	}
	p.Run("status", "--json").JSON().Want("questions.0.id", skipped)
}

func TestOnlyAPersonAllowsASecret(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	token := "gh" + "p_" + "x7Kq9mVw2LpZ4nRb8TcY1dFg6HsJ3uAe5WoN"
	args := rig.Args{"question": "Rotate this?", "context": "the log says\nusing " + token, "wait": 0}

	refusal := s.Call("ask", args).Refused("secret-detected", "context, line 2", "github-pat")
	denied := refusal.Get("question")
	s.Call("ask", args).Want("question", denied)
	shown := p.AnswerAtTerminal(denied, "deny", "not "+token)
	rig.Contains(t, shown, "context, line 2", "using ")
	if strings.Contains(shown+refusal.String(), token) {
		t.Fatal("the value was repeated")
	}
	rig.Absent(t, p.Store(), token)
	s.Call("ask", args).Refused("secret-detected").WantNo("question")

	p.Decide(s.Call("ask", args).Get("question"), "go")
	s.Call("ask", rig.Args{"question": "Rotate that?", "context": args["context"], "wait": 0}).Refused("secret-detected")
	p.Serve("cursor").Call("ask", args).Refused("secret-detected")
	s.Call("ask", args).OK()
	s.Call("ask", args).Refused("secret-detected")
	p.Run("log", "--type", "approval").Want(0, "approval.used")
}
