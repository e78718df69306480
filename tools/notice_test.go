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

func TestHookRunsNoGitWithNoOpenProposal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("this test uses a shell script")
	}
	t.Parallel()
	p := rig.New(t)
	p.Serve("codex").Ask("Ship it?")
	p.Write("bin/git", "#!"+rig.Need(t, "sh")+"\necho \"$@\" >> trace\nexec '"+rig.Need(t, "git")+"' \"$@\"\n")
	rig.Must(t, os.Chmod(p.Path("bin/git"), 0o755))
	p.Env = []string{"PATH=" + p.Path("bin") + ":" + os.Getenv("PATH")}
	for _, event := range []string{"SessionStart", "Stop"} {
		p.Pipe(`{"hook_event_name": "`+event+`", "session_id": "s"}`, "hook", "codex").Want(0)
	}
	if trace, err := os.ReadFile(p.Path("trace")); err == nil {
		t.Errorf("git ran:\n%s", trace)
	}
	p.Run("propose", "--to", "any", "--title", "T", "--rationale", "R").Want(0)
	rig.Contains(t, p.Read("trace"), "user.email")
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
