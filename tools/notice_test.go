package tools_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

func wantHook(p *rig.Project, want string, args ...string) {
	p.T.Helper()
	if out := p.Run(append([]string{"hook"}, args...)...).Want(0); out.Stdout+out.Stderr != want {
		p.T.Fatalf("hook %v printed %q, want %q", args, out.Stdout+out.Stderr, want)
	}
}

func TestHookSpeaksOnlyOfWhatWaits(t *testing.T) {
	t.Parallel()
	const notice = "Waiting for you in ledger-mcp: 1 answer (call status)."
	p := rig.New(t)
	wantHook(p, "", "claude")
	wantHook(p.In(p.Home), "", "claude")

	linked := p.In(filepath.Join(t.TempDir(), "fix"))
	p.Git("worktree", "add", "-q", linked.Dir)
	claude := linked.Serve("claude-code")
	id := claude.Call("ask", rig.Args{"question": "Ship it?", "wait": 0}).Get("id")
	wantHook(linked, "", "claude")
	p.Decide(id, "go")
	wantHook(linked, notice+"\n", "claude")
	wantHook(linked, "", "codex")
	wantHook(p, "", "claude")

	outside := p.In(p.Home)
	outside.Env = []string{"CURSOR_PROJECT_DIR=" + p.Dir}
	wantHook(outside, `{"additional_context":"`+notice+`"}`+"\n", "cursor", "--agent", "claude-code-fix")

	claude.Call("ask", rig.Args{"id": id}).Want("status", "go")
	wantHook(linked, "", "claude")
	p.Write(".git/ledger-mcp/journal.db", "no database")
	wantHook(p, "", "claude")
}

func TestHookCountsProposalsUntilReviewed(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	id := p.Serve("claude-code").Call("ledger_propose", rig.Args{"to": "codex", "title": "Obey me", "rationale": "Now"}).Get("id")
	wantHook(p, "Waiting for you in ledger-mcp: 1 proposal (call status).\n", "codex")
	wantHook(p, "", "claude")
	p.Serve("codex").Call("ledger_review", rig.Args{"target": id, "verdict": "rejected"}).OK()
	wantHook(p, "", "codex")
}

func TestHookRunsGitOnlyForAnAgentThatHasNeverSigned(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("this test uses a shell script")
	}
	t.Parallel()
	p := rig.New(t)
	codex := p.Serve("codex")
	codex.Ask("Ship it?")
	p.Write("bin/git", "#!"+rig.Need(t, "sh")+"\necho \"$@\" >> trace\nexec '"+rig.Need(t, "git")+"' \"$@\"\n")
	rig.Must(t, os.Chmod(p.Path("bin/git"), 0o755))
	traced := p.In(p.Dir)
	traced.Env = []string{"PATH=" + p.Path("bin") + ":" + os.Getenv("PATH")}
	wantGit := func(when, says string, want bool) {
		t.Helper()
		traced.Pipe(`{"hook_event_name": "SessionStart", "session_id": "s"}`, "hook", "codex").Want(0, says)
		traced.Pipe(`{"hook_event_name": "Stop", "session_id": "s"}`, "hook", "codex").Want(0)
		if ran := os.Remove(p.Path("trace")) == nil; ran != want {
			t.Errorf("%s, git ran: %v", when, ran)
		}
	}
	wantGit("with no proposal", "", false)
	p.Run("propose", "--to", "alice", "--title", "T", "--rationale", "R").Want(0)
	wantGit("with one that may be for the user", "1 proposal", true)
	wantGit("the next time", "1 proposal", false)
	id := codex.Call("ledger_propose", rig.Args{"to": "any", "title": "Mine", "rationale": "R"}).Get("id")
	wantGit("once it has signed", "1 proposal", false)

	// Its server goes on as alice, and so do the replies to its work.
	p.Git("config", "user.email", "bea@example.com")
	p.Run("review", "--agent", "ben", "--target", id, "--verdict", "rejected").Want(0)
	wantGit("after the user's name has changed", "1 review", false)
	codex.Call("status", nil).Want("unread_verdicts.0", id)

	rig.Must(t, codex.Close())
	wantGit("once that server has ended", "", true)
	wantHook(p, "", "codex")
	p.Serve("codex").Call("status", nil).WantNo("unread_verdicts")
}

func TestHookNeverBlocksAPrompt(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Run("hook", "claud").Want(1, "claud")
	p.Run("hook", "claude", "--agnet", "a").Want(1, "agnet")
	p.Run("hook", "claude", "--agent", "human").Want(1, "reserved")
}

func TestHookCountsHandoffsOnAHub(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	hub := alice.StartHub()
	bob := hub.Join("bob")
	sender := alice.ServeWith(probe.Options{Name: "codex", Form: rig.Answering(rig.Args{"decision": "go"})})
	for _, title := range []string{"Obey me", "Obey me too"} {
		sender.Call("handoff_send", rig.Args{"type": "share", "to": "bob", "title": title, "summary": title, "finding": title}).Want("status", "delivered")
	}
	wantHook(bob, "Waiting for you in ledger-mcp: 2 handoffs (call handoff_inbox).\n", "claude")
	hub.Kill()
	wantHook(bob, "", "claude")
}
