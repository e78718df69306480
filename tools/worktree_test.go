package tools_test

import (
	"net/url"
	"path/filepath"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// linked adds a worktree whose folder is always named repo.
func linked(p *rig.Project, parent string) *rig.Project {
	dir := filepath.Join(filepath.Dir(p.Dir), "worktrees", parent, "repo")
	p.Git("worktree", "add", "-q", "--detach", dir)
	return p.In(dir)
}

func committed(p *rig.Project) *rig.Project {
	p.Write("a.txt", "one\n")
	p.Commit()
	return p
}

const addFile = "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+new\n"

func TestWorkForAClientReachesItInAnyWorktree(t *testing.T) {
	t.Parallel()
	p := committed(rig.New(t))
	first := linked(p, "1")
	a, b, claude := first.Agent("codex-mcp-client"), linked(p, "2").Agent("codex-mcp-client"), p.Agent("claude-code")
	chosen := first.Serve("codex-mcp-client", "--toolsets", "all", "--agent", "codex-reviewer")
	a.Call("status", nil).Want("agent", "codex-repo")
	b.Call("status", nil).Want("agent", "codex-repo1")

	from := claude.Call("ledger_propose", rig.Args{"to": "codex", "title": "Add", "rationale": "Needed", "diff": addFile}).OK()
	label := claude.Call("ledger_list", nil).Get("entries.0.from")
	claude.Call("ledger_propose", rig.Args{"to": filepath.ToSlash(filepath.Dir(label)) + "/codex", "title": "Again", "rationale": "Needed", "diff": addFile}).OK()
	packet := claude.Send(rig.Handoff("share", "codex", nil))
	claude.Call("message_send", rig.Args{"to": "codex", "text": "about the zeppelin"}).OK()
	claude.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Build", "assignee": "codex"}}}).OK()
	for _, codex := range []rig.Agent{a, b} {
		status := codex.Call("status", nil).WantLen("proposals", 2).WantLen("tasks", 1)
		rig.Contains(t, status.Want("waiting.handoffs", "1", "waiting.messages", "1", "waiting.tasks", "1").Get("proposals"), from.Get("id"))
		codex.Call("search", rig.Args{"query": "zeppelin"}).WantLen("hits", 1)
	}
	first.Run("hook", "codex").Want(0, "2 proposals", "1 handoff", "1 message", "1 task")
	chosen.Call("status", nil).WantNo("waiting", "proposals")
	chosen.Call("search", rig.Args{"query": "zeppelin"}).WantLen("hits", 0)
	chosen.Call("task_claim", nil).Refused("no-ready-task")

	a.Open(packet)
	b.Call("task_claim", nil).Want("holder", "codex-repo1")
	a.Call("task_claim", nil).Refused("no-ready-task")
	b.Call("status", nil).WantNo("waiting.handoffs", "waiting.tasks")
}

func TestWorkForAMembersClientReachesItInAnyWorktree(t *testing.T) {
	t.Parallel()
	p := committed(rig.New(t))
	hub := p.StartHub()
	bob := hub.Join("bob")
	bob.Git("commit", "-q", "--allow-empty", "-m", "Start")
	codex, claude := linked(bob, "bob").ServeAll("codex-mcp-client"), p.ServeAll("claude-code")
	claude.Call("message_send", rig.Args{"to": "bob/codex", "text": "hello"}).OK()
	claude.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Build", "assignee": "bob/codex"}}}).OK()
	codex.Call("message_inbox", nil).WantLen("messages", 1).Want("waiting.messages", "1", "waiting.tasks", "1")
	codex.Call("task_claim", nil).OK()
	for _, to := range []string{"bob/codex", "eve/codex"} {
		bob.Serve("cursor").Call("ledger_propose", rig.Args{"to": to, "title": "Add", "rationale": "Needed", "diff": addFile}).OK()
	}
	codex.Call("status", nil).WantLen("proposals", 1).Want("proposals.0.to", "bob/codex")
}

func TestToolsActOnTheWorktreeThatTheClientHasEntered(t *testing.T) {
	rig.Eras(t, func(t *testing.T, protocol string) {
		p := committed(rig.New(t))
		entered := linked(p, "1")
		serve := func(root string, flags ...string) *rig.Server {
			uri := (&url.URL{Scheme: "file", Path: filepath.ToSlash(root)}).String()
			return p.ServeWith(probe.Options{Name: "claude-code", Protocol: protocol, Root: uri, Form: rig.Answering(rig.Args{"decision": "go"})}, flags...)
		}
		claude := serve(entered.Dir)
		claude.Call("status", nil).Want("agent", "claude-code", "tree", entered.Dir, "project.root", entered.Dir)
		claude.Call("ledger_list", nil).Want("tree", entered.Dir)

		entered.Write("a.txt", "two\n")
		id := claude.Call("ledger_propose", rig.Args{"to": "any", "title": "Two", "rationale": "Needed", "git_diff": "worktree"}).Want("tree", entered.Dir).OK().Get("id")
		entered.Git("checkout", "a.txt")
		// It is still the author, so the landing goes through the person's form.
		claude.Call("ledger_review", rig.Args{"target": id, "verdict": "approved"}).Want("ignored", "self-approval")
		claude.Call("ledger_land", rig.Args{"id": id}).Want("tree", entered.Dir).OK()
		if here, there := p.Read("a.txt"), entered.Read("a.txt"); here != "one\n" || there != "two\n" {
			t.Errorf("the main tree has %q, and the worktree %q", here, there)
		}

		serve(entered.Dir, "--root", p.Dir).Call("status", nil).Want("tree", p.Dir)
		serve(p.Sibling("other").Dir).Call("status", nil).Want("tree", p.Dir)
		serve(entered.Dir, "--store", t.TempDir()).Call("status", nil).Want("tree", entered.Dir)
	})
}

func TestAHookInAnEnteredWorktreeSpeaksForTheServersAgent(t *testing.T) {
	t.Parallel()
	p := committed(rig.New(t))
	said := p.ServeAll("claude-code").Call("message_send", rig.Args{"to": "codex", "text": "Why?"}).Get("id")
	p.ServeAll("codex").Call("message_send", rig.Args{"reply_to": said, "text": "Because."}).OK()
	hook := linked(p, "1").Command("hook", "claude")
	hook.Env = append(hook.Env, "CLAUDE_PROJECT_DIR="+p.Dir)
	rig.Contains(t, string(rig.Value(hook.Output())), "1 message")
}
