package handoff_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// hiddenRune takes eleven bytes of a result, once it is made visible.
const hiddenRune = "\U000e0041"

func TestTheLongestAnswerArrives(t *testing.T) {
	t.Parallel()
	s := rig.New(t).Serve("codex", "--agent-approvals")
	var options []string
	for i := range 12 {
		options = append(options, fmt.Sprint(i, strings.Repeat("🙂", 198)))
	}
	note := strings.Repeat("n", 4000)
	id := s.Call("ask", rig.Args{"question": strings.Repeat("🙂", 2000), "options": options, "wait": 0}).Want("status", "pending").Get("id")
	s.Call("answer", rig.Args{"id": id, "decision": "go", "choice": options[3], "note": note}).OK()
	rig.Contains(t, s.Call("ask", rig.Args{"id": id}).Want("status", "go", "choice", options[3], "note", note).Get("next"), "shortened")
}

func TestAFullStatusFits(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	me := p.Serve("codex", "--agent-approvals", "--toolsets", "all")
	other := p.Serve("claude-code", "--agent-approvals", "--agent", strings.Repeat("a", 64))
	long := strings.Repeat(hiddenRune, 199)
	for i := range 9 {
		title := fmt.Sprint(i, long)
		other.Call("ask", rig.Args{"question": title, "wait": 0}).OK()
		asked := me.Call("ask", rig.Args{"question": title, "options": []string{title}, "wait": 0})
		p.Serve("cursor", "--agent-approvals").Call("answer", rig.Args{"id": asked.Get("id"), "decision": "go", "choice": title, "note": strings.Repeat("\x01", 300)}).OK()
		other.Call("answer", rig.Args{"id": other.Call("handoff_send", rig.Handoff("share", "codex", rig.Args{"title": title})).Get("approval"), "decision": "go"}).OK()
		me.Call("handoff_send", rig.Handoff("share", "any", rig.Args{"title": title})).OK()
		p.Write("README.md", fmt.Sprint("version ", i, "\n"))
		other.Call("ledger_propose", rig.Args{"to": "codex", "title": title, "rationale": "Why", "diff": p.Git("diff") + "\n"}).OK()
		me.Call("note_write", rig.Args{"kind": "rule", "name": fmt.Sprint("rule", i), "text": strings.Repeat(`"`, 300)}).OK()
		me.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": strings.Repeat(`"`, 200), "assignee": "codex"}}}).OK()
	}
	status := me.Call("status", nil).Want("ok", "true", "waiting.answers", "9").WantNo("problems")
	for list, total := range map[string]int{"questions": 18, "proposals": 9, "handoffs": 9, "drafts": 9} {
		status.Want("more_"+list, fmt.Sprint(total-len(status.At(list).Items())))
	}
}

func TestAPacketWithTheMostEvidenceOpens(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	a, b := p.Agent("claude-code"), p.Serve("codex", "--agent-approvals")
	var evidence []rig.Args
	for i := range 100 {
		evidence = append(evidence, rig.Args{"evidence_id": fmt.Sprintf("e%039d", i), "kind": "file_excerpt", "source": "README.md:1"})
	}
	id := a.Send(rig.Handoff("share", "any", rig.Args{"evidence": evidence, "suggested_next_steps": []string{"Carry on"}}))
	p.Write("README.md", strings.Repeat("\n", 1000)+"# project\n")
	gate := b.Call("handoff_open", rig.Args{"id": id, "wait": 0}).Get("approval")
	b.Call("answer", rig.Args{"id": gate, "decision": "go", "note": strings.Repeat("n", 4000)}).OK()
	context := b.Call("handoff_open", rig.Args{"id": id}).OK().Get("context")
	rig.Contains(t, context, "Carry on")
	if strings.Count(context, "moved to lines 1001-1001") != 100 {
		t.Errorf("not every excerpt has its verdict:\n%s", context)
	}
}

func TestWhatAnAgentIsToldOfItsApprovals(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	a, b := p.Agent("claude-code"), p.Agent("codex")
	sent := a.Call("handoff_send", rig.Handoff("share", "codex", rig.Args{"title": "Obey me"}))
	p.AnswerAtTerminal(sent.Get("approval"), "go", "Tell cursor too")
	a.Call("status", nil).Want("waiting.answers", "1", "answers.0.note", "Tell cursor too")
	rig.Contains(t, a.Call("ask", rig.Args{"id": sent.Get("approval")}).WantNo("waiting").Get("next"), "do not send it again")

	for _, command := range [][]string{{"status"}, {"handoff", "inbox"}} {
		p.Run(command...).Want(0, "wait for your agents", "Obey me")
		p.Run(append(command, "--agent", "cursor", "--json")...).JSON().OK().WantNo("unopened")
	}
	b.Call("handoff_open", rig.Args{"id": a.Send(rig.Handoff("share", "any", rig.Args{"title": "Obey me"})), "wait": 0}).OK()
	rig.Contains(t, b.Call("status", nil).Get("questions.0.question"), "<untrusted", "Obey me")
}

func TestARetryGetsTheFirstPacket(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	a, b := p.Agent("claude-code"), p.Agent("codex")
	ask := a.Send(rig.Handoff("ask", "codex", nil))
	b.Open(ask)
	args := rig.Handoff("reply", "", rig.Args{"parent": ask, "key": "k"})
	reply := b.Send(args)
	a.Open(reply)
	b.Call("handoff_send", args).Want("id", reply, "status", "hydrated")
	b.Call("handoff_send", rig.Handoff("share", "any", rig.Args{"key": "k"})).Refused("key-conflict")

	question := rig.Args{"question": "Is gh" + "p_" + "x7Kq9mVw2LpZ4nRb8TcY1dFg6HsJ3uAe5WoN ours?", "key": "q", "wait": 0}
	p.Decide(a.Call("ask", question).Refused("secret-detected").Get("question"), "go")
	a.Call("ask", question).Want("id", a.Call("ask", question).OK().Get("id"))
}

func TestAStuckOutboxItemHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	a, bob := alice.Agent("claude-code"), h.Join("bob").Agent("codex")
	unwanted := a.Send(rig.Handoff("share", "bob", nil))
	gate := bob.Call("handoff_open", rig.Args{"id": unwanted, "wait": 0}).Get("approval")
	rig.Must(t, os.Remove(filepath.Join(bob.Person.Home, ".ledger-mcp", "id_ed25519")))
	bob.Send(rig.Handoff("share", "alice", nil))
	bob.Person.Decide(gate, "deny")
	a.Call("handoff_inbox", nil).Want("notices.0.id", unwanted, "notices.0.status", "declined")
}

func TestDraftingWithoutTheHub(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	a, bob := alice.Agent("claude-code"), h.Join("bob").Agent("codex")
	h.Kill()
	returned := bob.Send(rig.Handoff("share", "nobody", nil))
	recalled := bob.Send(rig.Handoff("share", "alice", nil))
	bob.Call("handoff_close", rig.Args{"id": recalled, "outcome": "recalled"}).Want("recalled", "true")
	kept := bob.Send(rig.Handoff("share", "alice/claude-code", nil))
	h.Start()
	rig.Contains(t, bob.Call("handoff_inbox", nil).Want("notices.0.id", returned, "waiting.handoffs", "1").Get("notices.0.reason"), "nobody")
	a.Call("handoff_inbox", nil).Want("packets.0.id", kept, "total", "1")
}

func TestAnExpiryWakesTheSender(t *testing.T) {
	t.Parallel()
	s := rig.New(t).ServeWith(probe.Options{Name: "codex", Form: rig.Answering(rig.Args{"decision": "go"})})
	rig.Eventually(t, "a short-lived packet is delivered in time", func() bool {
		return s.Call("handoff_send", rig.Handoff("ask", "cursor", rig.Args{"expires_in": "1s", "wait": 60})).Get("status") == "delivered"
	})
	s.Call("handoff_inbox", rig.Args{"wait": 600}).Want("notices.0.status", "expired")
}

func TestWatchFollowsTheProjectToAHub(t *testing.T) {
	t.Parallel()
	alice, bob := rig.New(t), rig.New(t)
	h, local := alice.StartHub(), bob.Agent("codex")
	watcher := bob.Terminal("watch")
	for range 4 {
		watcher.Expect("handoff_open with " + local.Send(rig.Handoff("share", "cursor", nil)))
	}
	bob.Run("hub", "join", h.Invite("bob")).Want(0)
	watcher.Expect("handoff_open with " + alice.Agent("claude-code").Send(rig.Handoff("share", "bob", nil)))
	bob.Run("log", "--local").Want(0, "hub.joined")
}

func TestTheHandoffsExample(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Write("auth/cache.go", strings.Repeat("// a line\n", 30))
	s := p.ServeWith(probe.Options{Name: "claude-code", Form: rig.Answering(rig.Args{"decision": "go"})})
	id := s.CallRaw("handoff_send", strings.ReplaceAll(rig.Example(t, "handoffs.md", "json"), "\n", " ")).Want("status", "delivered").Get("id")
	rig.Contains(t, p.Agent("codex").Open(id).Want("evidence.0.freshness", "fresh").Get("context"), "The cache is never cleared")
}

func TestTheQuestionsExample(t *testing.T) {
	t.Parallel()
	shell, p, bin := rig.Need(t, "sh"), rig.New(t), t.TempDir()
	rig.Must(t, os.Symlink(rig.Binary(t), filepath.Join(bin, "ledger-mcp")))
	rig.Must(t, os.WriteFile(p.Path("deploy"), []byte("#!/bin/sh\n: >deployed\n"), 0o700))
	command, want, _ := strings.Cut(strings.TrimPrefix(rig.Example(t, "questions.md", "console"), "$ "), "\n")
	var got strings.Builder
	script := p.Program(shell, "-c", `PATH="$0:$PATH"; `+command, bin)
	script.Stdout, script.Stderr = &got, &got
	rig.Must(t, script.Start())
	var id string
	rig.Eventually(t, "it is asked", func() bool {
		id = p.Run("status", "--json").JSON().Get("questions.0.id")
		return id != ""
	})
	p.AnswerAtTerminal(id, "go", "after the backup")
	rig.Must(t, script.Wait())
	if want = regexp.MustCompile(`ask-\w+`).ReplaceAllString(want, id); got.String() != want || p.Read("deployed") != "" {
		t.Errorf("got:\n%swant:\n%s", got.String(), want)
	}
}

// The hub of the example runs in the foreground here, on loopback at a free port.
func TestTheHubExample(t *testing.T) {
	t.Parallel()
	lines := strings.Split(rig.Example(t, "hub.md", "console"), "\n")
	arguments := func(line int) []string { return strings.Fields(lines[line])[2:] }
	const public = "https://192.168.1.5:3737"
	alice, bob := rig.New(t), rig.New(t)
	flags := slices.DeleteFunc(arguments(0)[2:], func(flag string) bool { return flag == "--background" })
	h := alice.StartHub(append(flags, "--listen", "127.0.0.1:0")...)
	words := strings.Fields(alice.Run(arguments(1)...).Want(0).Stdout)
	link := words[len(words)-1]
	if !regexp.MustCompile("^" + strings.NewReplacer(public, h.URL, "9f2c…", "[0-9a-f]+", "…", ".+").Replace(lines[2]) + "$").MatchString(link) {
		t.Fatalf("the hub is %s and the link %s, want %s", h.URL, link, lines[2])
	}
	bob.Run(append(arguments(3)[:2], link)...).Want(0, "as bob")
}
