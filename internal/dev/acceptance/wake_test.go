package acceptance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
)

// withClients returns a project in which both clients are installed, on the PATH, and trust our hooks.
func withClients(t *testing.T) *rig.Project {
	t.Helper()
	p := installed(t, "claude", "codex")
	rig.Must(t, os.Symlink(claudeProgram(t), filepath.Join(p.Home, "bin", "claude")), os.Symlink(codexProgram(t), filepath.Join(p.Home, "bin", "codex")))
	trustHooks(t, p)
	return p
}

// said returns what the model has been told since it last spoke.
func (s *session) said() (text string) {
	for _, message := range append(s.shown.At("messages").Items(), s.shown.At("input").Items()...) {
		text += string(message.Raw)
		if message.Get("role") == "assistant" {
			text = ""
		}
	}
	return text
}

// goIdle ends the model's turn, and waits until our hook has marked so many windows as idle.
func (s *session) goIdle(p *rig.Project, windows int) {
	s.t.Helper()
	s.rest()
	rig.Eventually(s.t, "the window is idle", func() bool {
		marks, _ := filepath.Glob(filepath.Join(p.Store(), "idle", "[0-9a-f]*"))
		return len(marks) == windows
	})
}

func (s *session) propose(content, revises string) string {
	s.t.Helper()
	args := rig.Args{"to": "any", "title": "Set the limit", "rationale": "It has none.", "diff": rig.AddFile("limit", content)}
	if revises != "" {
		args["revises"] = revises
	}
	return s.Call("ledger_propose", args).OK().Get("id")
}

func rejection(id string) rig.Args {
	return rig.Args{"target": id, "verdict": "rejected", "findings": []string{"limit:1: Too few."}}
}

func TestTwoIdleClientsWakeEachOtherUpToTheCap(t *testing.T) {
	offline(t, func() {
		p := withClients(t)
		author, reviewer := claudeWindow(t, p), codexWindow(t, p)
		id := author.enter("Get a limit reviewed").await().propose("0", "")
		author.goIdle(p, 1)
		author.enter("/clear") // which changes its session's id
		reviewer.enter("Review what waits").await()
		rig.Contains(t, reviewer.shown.Get("input"), "1 proposal (call status)")
		for revision := 1; revision <= 5; revision++ {
			reviewer.Call("ledger_review", rejection(id)).OK()
			rig.Contains(t, author.await().said(), "1 verdict (call ledger_show for "+id+")")
			reviewer.goIdle(p, 1)
			id = author.propose(strings.Repeat("1", revision), id)
			rig.Contains(t, reviewer.await().said(), "1 revision (call ledger_show for "+id+")")
			author.goIdle(p, 1)
		}
		reviewer.Call("ledger_review", rejection(id)).OK()
		reviewer.goIdle(p, 2)

		var question string
		rig.Eventually(t, "the person is asked", func() bool {
			question = p.Run("call", "status").JSON().Get("questions.0.id")
			return question != ""
		})
		wakes := p.Run("log", "--json", "--limit", "0", "--type", "wake").Stdout
		if strings.Count(wakes, `"wake.sent"`) != 10 || strings.Count(wakes, `"count":5`) != 2 || strings.Contains(wakes, "wake.reset") {
			t.Errorf("want five wakes of each window, and none taken for the person's prompt:\n%s", wakes)
		}
		rig.Contains(t, p.AnswerAtTerminal(question, "go", ""), "still disagree after 5 revisions")
		rig.Contains(t, author.await().said(), id)
	})
}

func TestHeadlessClientsGoOnForAReplyAndThenEnd(t *testing.T) {
	offline(t, func() {
		p := withClients(t)
		reviewer := p.Serve("gemini")
		for i, start := range []func() *session{
			func() *session { return claude(t, p, "go", nil) },
			func() *session { return codexExec(t, p, openAI{}) },
		} {
			s := start()
			id := s.propose(strings.Repeat("1", i+1), "")
			reviewer.Call("ledger_review", rejection(id)).OK()
			s.rest()
			rig.Contains(t, s.await().said(), "1 verdict (call ledger_show for "+id+")")
			s.finish()
		}
	})
}

func TestBothClientsAreRefusedALockedFile(t *testing.T) {
	offline(t, func() {
		p := withClients(t)
		p.ServeAll("gemini").Call("lock_acquire", rig.Args{"paths": []string{"locked.txt"}}).OK()
		s := claudeWindow(t, p).enter("Write two files").await()
		rig.Contains(t, string(s.Call("Write", rig.Args{"file_path": p.Path("locked.txt"), "content": "x"}).Raw), "gemini holds locked.txt")
		s.Call("Write", rig.Args{"file_path": p.Path("claude.txt"), "content": "x"})

		s = codexExec(t, p, openAI{codeMode: true}, "--sandbox=danger-full-access")
		for _, file := range []string{"locked.txt", "codex.txt"} {
			s.Call("apply_patch", rig.Args{"patch": "*** Begin Patch\n*** Add File: " + file + "\n+x\n*** End Patch"})
		}
		rig.Contains(t, s.shown.Get("input"), "gemini holds locked.txt")
		if made := p.Git("status", "--short"); made != "?? claude.txt\n?? codex.txt" {
			t.Errorf("the clients made:\n%s", made)
		}
	})
}

func TestDoctorKnowsWhichHooksCodexTrusts(t *testing.T) {
	offline(t, func() {
		p := installed(t, "codex")
		rig.Contains(t, run(t, p, filepath.Join(p.Home, "bin", "ledger-mcp"), "doctor"), "yet to trust 4 of")
		trustHooks(t, p)
		p.Run("doctor").Want(0, "hooks.json has our hooks")
		p.Run("install", "codex", "--agent", "ana").Want(0)
		p.Run("doctor").Want(0, "yet to trust 4 of")
	})
}

func TestAWindowThatHasQuitIsNotWoken(t *testing.T) {
	offline(t, func() {
		p := withClients(t)
		reviewer := p.Serve("gemini")
		for i, open := range []func(*testing.T, *rig.Project) *session{claudeWindow, codexWindow} {
			s := open(t, p).enter("Get a limit reviewed").await()
			id := s.propose(strings.Repeat("1", i+1), "")
			s.goIdle(p, 1)
			s.enter("/quit")
			<-s.ended
			quit := time.Now()
			rig.Eventually(t, "its server and its waiter have ended", func() bool { return !isRunning(filepath.Join(p.Home, "bin", "ledger-mcp")) })
			if time.Since(quit) > 50*time.Second {
				t.Error("Codex kept the thread for its usual minute")
			}
			reviewer.Call("ledger_review", rejection(id)).OK()
		}
		if log := p.Run("log", "--type", "wake.sent").Stdout; strings.Contains(log, "verdict") {
			t.Error(log)
		}
	})
}

// isRunning reports whether a process of this test has text in its command line.
func isRunning(text string) bool {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(files, func(file string) bool {
		line, _ := os.ReadFile(file)
		return strings.Contains(strings.ReplaceAll(string(line), "\x00", " "), text)
	})
}
