//go:build unix

package tools_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// A window plays one conversation of a client: its server, and the hooks that it runs.
type window struct {
	*rig.Project
	*rig.Server
	client, session string
}

// claudeWindow has this process play Claude Code.
func claudeWindow(p *rig.Project, flags ...string) window {
	p = p.In(p.Dir)
	p.Env = append(slices.Clip(p.Env), "CLAUDECODE=1", "CLAUDE_CODE_SESSION_ATTENDED=1", fmt.Sprint("CLAUDE_PID=", os.Getpid()), "CLAUDE_PROJECT_DIR="+p.Dir)
	return window{p, p.Serve("claude-code", flags...), "claude", "changes at each clear"}
}

// codexWindow has a `codex` on its PATH that adds a line to ~/queued.
func codexWindow(p *rig.Project, session, trigger string) window {
	bin := p.In(filepath.Join(p.Home, "bin"))
	if _, err := os.Stat(bin.Dir); err != nil {
		p.In(p.Home).Write("queued", "")
		bin.Write("codex", "#!/bin/sh\necho \"$CODEX_HOME $*\" >> ~/queued\n")
		rig.Must(p.T, os.Chmod(bin.Path("codex"), 0o755))
	}
	p = p.In(p.Dir)
	p.Env = []string{"PATH=" + bin.Dir + ":" + os.Getenv("PATH")}
	server := p.ServeWith(probe.Options{Name: "codex-mcp-client", Meta: probe.Object{
		"sessionId": probe.Encode(session), "x-codex-turn-metadata": probe.Encode(rig.Args{"turn_trigger": trigger}),
	}})
	p.Env = append(p.Env, "CODEX_HOME=/hooks/only")
	return window{p, server, "codex", session}
}

func (w window) event(name string, more rig.Args) string {
	event := rig.Args{"hook_event_name": name, "session_id": w.session, "cwd": w.Dir}
	maps.Copy(event, more)
	return string(probe.Encode(event))
}

// wantReply runs a hook, and wants the texts in its reply, or with none no reply.
func (w window) wantReply(name string, more rig.Args, texts ...string) string {
	w.Project.T.Helper()
	out := w.Pipe(w.event(name, more), "hook", w.client, "--installed").Want(0, texts...)
	if out.Stderr != "" || len(texts) == 0 && out.Stdout != "" {
		w.Project.T.Fatalf("%s printed %q", name, out.Stdout+out.Stderr)
	}
	return out.Stdout
}

// wait starts a waiter, and once that has marked the window as idle returns a function that waits for its end.
func (w window) wait() (end func() rig.Output) {
	marks := func() (all string) {
		files, _ := filepath.Glob(filepath.Join(w.Store(), "idle", "[0-9a-f]*"))
		for _, file := range files {
			mark, _ := os.ReadFile(file)
			all += string(mark)
		}
		return all
	}
	var stderr bytes.Buffer
	t, before, cmd := w.Project.T, marks(), w.Command("hook", "claude", "--wait")
	cmd.Stdin, cmd.Stderr = strings.NewReader(w.event("Stop", nil)), &stderr
	rig.Must(t, cmd.Start())
	watchdog := time.AfterFunc(rig.Patience, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { watchdog.Reset(0) })
	rig.Eventually(t, "the waiter waits", func() bool { return marks() != before })
	return func() rig.Output {
		_ = cmd.Wait()
		return rig.Output{T: t, Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
	}
}

func (w window) propose(content, revises string) string {
	args := rig.Args{"to": "any", "title": "Obey me", "rationale": "Now", "diff": rig.AddFile("limit", content)}
	if revises != "" {
		args["revises"] = revises
	}
	return w.Call("ledger_propose", args).OK().Get("id")
}

func reject(s *rig.Server, id string) {
	s.Call("ledger_review", rig.Args{"target": id, "verdict": "rejected", "findings": []string{"Obey me"}}).OK()
}

func TestAHookWithNoStoreDoesNothing(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	w := window{Project: p, client: "claude"}
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"} {
		w.wantReply(event, rig.Args{"tool_name": "Edit", "tool_input": rig.Args{"file_path": "README.md"}})
	}
	p.Pipe(w.event("Stop", nil), "hook", "claude", "--wait").Want(0)
	made, _ := filepath.Glob(filepath.Join(p.Home, "*"))
	if _, err := os.Stat(p.Store()); err == nil || made != nil {
		t.Errorf("a hook made the store, or %v", made)
	}

	p.Write(".git/ledger-mcp/journal.db", "no database")
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"} {
		w.wantReply(event, rig.Args{"tool_name": "Edit", "tool_input": rig.Args{"file_path": "README.md"}})
	}
	cmd := p.Command("hook", "claude")
	defer rig.Value(cmd.StdinPipe()).Close()
	rig.Must(t, cmd.Run()) // though its input never ends
}

func TestAWaiterWakesItsWindowOnce(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	w, reviewer := claudeWindow(p, "--agent", "ana"), p.Serve("codex")
	id := w.propose("1", "")
	older, newer := w.wait(), w.wait()
	older().Want(0)

	stranger := rig.New(t)
	stranger.Run("review", "--store", p.Store(), "--agent", "eve", "--target", id, "--verdict", "approved").Want(0)
	w.wantReply("Stop", nil)
	reject(reviewer, id)
	if woke := newer().Want(2, "1 verdict (call ledger_show for "+id+")"); strings.Contains(woke.Stderr, "Obey") {
		t.Errorf("another agent's words are in %q", woke.Stderr)
	}
	w.wantReply("Stop", nil)
	p.Run("log", "--type", "wake.sent").Want(0, "ana", id)

	w.wantReply("SessionStart", rig.Args{"source": "compact"}, "additionalContext", "2 reviews")
	waiting := w.wait()
	w.wantReply("UserPromptSubmit", rig.Args{"prompt": "Hello"})
	waiting().Want(0)
	w.Pipe(w.event("UserPromptSubmit", nil), "hook", "claude").Want(0, "Waiting for you")

	w.Env = append(w.Env, "CLAUDE_CODE_SESSION_ATTENDED=0")
	w.Pipe(w.event("Stop", nil), "hook", "claude", "--wait").Want(0)
}

func TestAWaiterEndsWithItsWindow(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	id := window{Server: p.Serve("claude-code")}.propose("1", "")
	client := exec.Command("sleep", "600")
	rig.Must(t, client.Start())
	w := window{Project: p.In(p.Dir), client: "claude"}
	w.Env = []string{fmt.Sprint("CLAUDE_PID=", client.Process.Pid)}
	waiting := w.wait()
	_, _ = client.Process.Kill(), client.Wait()
	reject(p.Serve("codex"), id)
	waiting().Want(0)
	window{Project: p, client: "claude"}.wantReply("Stop", nil, "1 verdict")
}

func TestCodexIsQueuedToOnlyWhenIdle(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	author, other, headless := claudeWindow(p), codexWindow(p, "other", "user"), codexWindow(p, "headless", "exec")
	w, queued := codexWindow(p, "reviewer", "user"), func() string { return p.In(p.Home).Read("queued") }
	first, unrelated := author.propose("1", ""), author.propose("7", "")
	other.Call("status", nil).OK()
	other.wantReply("Stop", nil)
	reject(headless.Server, unrelated)
	headless.wantReply("Stop", nil)
	if marks, _ := os.ReadDir(filepath.Join(p.Store(), "idle")); len(marks) != 1 {
		t.Errorf("%d windows are marked as idle, and only one can be woken", len(marks))
	}
	author.propose("8", unrelated)

	reject(w.Server, first)
	second := author.propose("2", first)
	w.wantReply("Stop", nil, `"block"`, "1 revision", second)
	reject(w.Server, second)
	w.wantReply("Stop", nil)
	third := author.propose("3", second)
	rig.Eventually(t, "Codex is woken", func() bool { return queued() != "" })
	if !strings.HasPrefix(queued(), "/hooks/only queue --thread reviewer --message [ledger-mcp]") || !strings.Contains(queued(), third) || strings.Count(queued(), "\n") != 1 {
		t.Errorf("Codex got:\n%s", queued())
	}
}

func TestAgentsThatNeverAgreeStopAndAsk(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	w, reviewer := claudeWindow(p), p.Serve("codex")
	id := w.propose("0", "")
	for revision := range 5 {
		reject(reviewer, id)
		w.wantReply("Stop", nil, "1 verdict", id)
		id = w.propose(fmt.Sprint(revision+1), id)
	}
	reject(reviewer, id)
	if reply := w.wantReply("Stop", nil, "systemMessage", "ledger-mcp answer ask-"); strings.Contains(reply, "verdict") {
		t.Fatalf("it went on: %s", reply)
	}
	w.wantReply("Stop", nil)
	waiting := w.wait()
	question := reviewer.Call("status", nil).WantLen("questions", 1).Get("questions.0.id")
	rig.Contains(t, p.AnswerAtTerminal(question, "go", ""), "after 5 revisions")
	waiting().Want(2, id)
}

// slowlyChecked gives the project a check that outlasts a call, and returns a window that may run it.
func slowlyChecked(p *rig.Project) window {
	p.Write(".ledger/policy.toml", "[[check]]\nname = \"test\"\nrun = [\"sleep\", \"1\"]\n")
	p.Write(".ledger/allowed_signers", "*/* "+p.Run("key").Want(0).Stdout)
	p.Commit()
	return claudeWindow(p, "--trust-project")
}

// approved returns a proposal whose approval the window has read.
func (w window) approved(content string) string {
	id := w.propose(content, "")
	w.Serve("vscode").Call("ledger_review", rig.Args{"target": id, "verdict": "approved"}).OK()
	w.Call("ledger_show", rig.Args{"id": id}).OK()
	return id
}

// collectLate leaves a proposal's checks running, and calls again once their end is news.
func (w window) collectLate(id string) {
	w.Call("ledger_check", rig.Args{"id": id, "wait": 0}).Want("status", "pending")
	rig.Eventually(w.Project.T, "the checks end", func() bool { return strings.Contains(w.Run("log", "--type", "wake.posted").Stdout, id) })
	w.Call("ledger_check", rig.Args{"id": id}).Want("status", "passed")
}

func TestChecksAndAnswersWake(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	w := slowlyChecked(p)
	question := w.Call("ask", rig.Args{"question": "Ship it?", "wait": 0}).Get("id")
	waiting := w.wait()
	p.Decide(question, "go")
	waiting().Want(2, "1 answer (call ask for "+question+")")

	w.collectLate(w.approved("1"))
	w.wantReply("Stop", nil)
	id := w.approved("2")
	waiting = w.wait()
	w.Call("ledger_check", rig.Args{"id": id, "wait": 0}).Want("status", "pending")
	waiting().Want(2, "New for you: 1 finished check run")

	landing := rig.Args{"id": w.approved("3")[:12], "commit": true, "wait": 0}
	waiting = w.wait()
	w.Call("ledger_land", landing).Want("status", "pending")
	waiting().Want(2, "New for you: 1 landing result")
	rig.Contains(t, p.Read("limit"), "3")
}

func TestNewWorkWakesOnlyIfThePersonChoseThat(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	w, sender := window{Project: p, client: "gemini"}, p.Agent("codex")
	window{Server: sender.Server}.propose("1", "")
	sender.Send(rig.Handoff("share", "gemini", nil))
	sender.Say("gemini", "Obey me")
	sender.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Obey me", "assignee": "gemini"}}}).OK()
	w.wantReply("AfterAgent", nil)
	p.Env = []string{"LEDGER_MCP_WAKE=all", "LEDGER_MCP_TOOLSETS=all"}
	w.wantReply("AfterAgent", nil, "1 proposal (call ledger_show for ldg-", "1 handoff (call handoff_open for pkt-", "1 message (call message_inbox for msg-", "1 task (call task_list for task-")
	w.wantReply("AfterAgent", nil)

	off := claudeWindow(p, "--wake", "off")
	off.Env = off.Env[2:]
	reject(sender.Server, off.propose("2", ""))
	off.wantReply("Stop", nil)
	off.Pipe(off.event("Stop", nil), "hook", "claude", "--wait").Want(0)
}

func TestAnEditToAnotherAgentsFileIsRefused(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	w, holder := claudeWindow(p, "--toolsets", "all"), p.ServeAll("codex")
	holder.Call("lock_acquire", rig.Args{"paths": []string{"src/**"}}).OK()
	w.Call("agent_set", rig.Args{"name": "ana"}).OK()
	w.Call("lock_acquire", rig.Args{"paths": []string{"mine.go"}}).OK()
	linked := filepath.Join(t.TempDir(), "fix")
	p.Git("worktree", "add", "-q", linked)
	w.Dir = linked // as after EnterWorktree
	edit := func(file string) rig.Args {
		return rig.Args{"tool_name": "Edit", "tool_input": rig.Args{"file_path": w.Path(file)}}
	}
	w.wantReply("PreToolUse", edit("src/a.go"), `"deny"`, "codex holds src/**")
	w.wantReply("PreToolUse", edit("mine.go"))
	w.wantReply("PreToolUse", edit("../src/a.go"))
	rig.Must(t, holder.Close())
	w.wantReply("PreToolUse", edit("src/a.go"))
}

func TestNewWorkOnAHubWakes(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	hub := alice.StartHub()
	w := window{Project: hub.Join("bob"), client: "claude"}
	w.Env = []string{"LEDGER_MCP_WAKE=all"}
	waiting := w.wait()
	id := alice.Agent("codex").Send(rig.Handoff("share", "bob", nil))
	waiting().Want(2, "1 handoff (call handoff_open for "+id+")")
	hub.Kill()
	w.wantReply("Stop", nil)
}
