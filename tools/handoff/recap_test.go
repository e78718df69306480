package handoff_test

import (
	"maps"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// hook runs Claude Code's hook, which must print nothing.
func hook(p *rig.Project, name string, more rig.Args) {
	p.T.Helper()
	event := rig.Args{"hook_event_name": name, "session_id": "one", "cwd": p.Dir}
	maps.Copy(event, more)
	if out := p.Pipe(string(probe.Encode(event)), "hook", "claude", "--installed").Want(0); out.Stdout != "" {
		p.T.Fatalf("%s printed %s", name, out.Stdout)
	}
}

func runOut(p *rig.Project) {
	p.T.Helper()
	hook(p, "StopFailure", rig.Args{"error": "rate_limit", "last_assistant_message": "API Error: 429"})
}

func TestARateLimitLeavesOneDraft(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	a := p.ServeAll("claude-code")
	proposal := a.ProposeTo("codex", "Retitle").Get("id")
	task := a.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Add backoff", "assignee": "claude-code"}}}).OK().Get("tasks.0.id")
	hook(p, "PostCompact", rig.Args{"compact_summary": "So far: retries."})
	hook(p, "Stop", rig.Args{"last_assistant_message": "Next I try " + token})
	hook(p, "StopFailure", rig.Args{"error": "server_error"})
	a.Call("status", nil).WantNo("drafts")

	p.Write("first.txt", "first\n")
	runOut(p)
	stale := a.Call("status", nil).Get("questions.0.id")
	p.Write("second.txt", "second\n")
	p.Write("keys.env", token+"\n")
	p.Write("git~1", "a name that no diff may have\n")
	runOut(p)
	status := a.Call("status", nil).WantLen("drafts", 1).WantLen("questions", 1).Want("drafts.0.to", "any")
	if status.Get("questions.0.id") == stale {
		t.Fatal("the approval of the earlier draft stands")
	}
	shown := p.AnswerAtTerminal(status.Get("questions.0.id"), "go", "")
	rig.Contains(t, shown, "+first", "+second", "git~1 (untracked)", "keys.env (holds what looks like a secret)", "Next I try [hidden]", "So far: retries.", proposal, task+" is ")
	if strings.Contains(shown, "API Error") {
		t.Errorf("the error passes for the agent's message:\n%s", shown)
	}
	rig.Absent(t, p.Store(), token)
}

func TestTheCommandAddressesTheDraftOfTheAgentThatRanOut(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	p.CommitBase()
	from, to := p.WorkTree("a"), p.WorkTree("b")
	a, b := from.ServeAll("claude-code"), to.Serve("codex")
	hook(from, "Stop", rig.Args{"last_assistant_message": "The rename is done."})
	hook(to, "Stop", rig.Args{"last_assistant_message": "In another tree.", "session_id": "two"})
	from.HalfFinish()
	from.Write(`\odd`, "a name that no diff may have\n")
	from.Git("add", `:(literal)\odd`)
	from.Write("huge.bin", noise(2<<20))
	from.Write("large.bin", noise(1400<<10))
	to.MoveBase()
	runOut(from)
	first := a.Call("status", nil)
	runOut(from) // with nothing changed
	a.Call("status", nil).Want("questions.0.id", first.Get("questions.0.id"))

	person := from.Terminal("handoff", "--to", "codex")
	rig.Contains(t, person.Type("[s]kip: ", "go"), "covers both ends", "The rename is done.", "huge.bin (untracked)", "large.bin (too large)", "odd (cannot be applied)")
	person.Type("Note", "")
	person.Expect(first.Get("drafts.0.id"))
	person.Expect("to codex: delivered")
	a.Call("status", nil).WantNo("drafts")
	b.Call("handoff_open", rig.Args{"id": first.Get("drafts.0.id"), "apply": true, "wait": 0}).Want("sender", "claude-code-a")
	to.WantWork()
}
