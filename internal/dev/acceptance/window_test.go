package acceptance

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// This file runs the clients as a person does: interactively, on a pseudo-terminal.

// claudeWindow opens Claude Code, for a person who has been through its first-run questions.
func claudeWindow(t *testing.T, p *rig.Project) *session {
	t.Helper()
	home := p.In(p.Home)
	settled := probe.Encode(rig.Args{
		"hasCompletedOnboarding": true, "customApiKeyResponses": rig.Args{"approved": []string{"unused"}},
		"projects": rig.Args{p.Dir: rig.Args{"hasTrustDialogAccepted": true}},
	})
	if state := home.Read(".claude.json"); !strings.Contains(state, "hasCompletedOnboarding") {
		home.Write(".claude.json", string(settled[:len(settled)-1])+","+strings.TrimPrefix(state, "{"))
	}
	s := newSession(t, anthropic{})
	s.process = onTerminal(t, s.claudeCommand(p, "--allowedTools=mcp__ledger-mcp,Write", "--permission-mode=default"))
	s.awaitScreen("for shortcuts")
	return s
}

// codexWindow opens Codex in a project that its person trusts. Its threads run in a daemon, which takes its model from the config.
func codexWindow(t *testing.T, p *rig.Project) *session {
	t.Helper()
	s := newSession(t, openAI{})
	home := p.In(p.Home)
	home.Write(".codex/config.toml", fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
model_providers.scripted = {name = "scripted", base_url = %q, wire_api = "responses"}
%s
[projects.%q]
trust_level = "trusted"
`, s.url, home.Read(".codex/config.toml"), p.Dir))
	s.process = onTerminal(t, p.Program(codexProgram(t)))
	s.awaitScreen("scripted default")
	return s
}

// onTerminal starts cmd on a pseudo-terminal, and answers its questions about the cursor.
func onTerminal(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	rig.Must(t, err)
	p := &process{in: tty, ended: make(chan struct{})}
	go func() {
		for chunk := make([]byte, 64<<10); ; {
			n, err := tty.Read(chunk)
			if err != nil {
				return
			}
			if bytes.Contains(chunk[:n], []byte("\x1b[6n")) {
				_, _ = tty.WriteString("\x1b[1;1R")
			}
			_, _ = p.Write(chunk[:n])
		}
	}()
	go func() {
		p.err = cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Kill)
		<-p.ended
		_ = tty.Close()
		if t.Failed() {
			t.Logf("the terminal showed:\n%s", p.screen())
		}
	})
	return p
}

var escapes = regexp.MustCompile(`(\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|.)|\s)+`)

// screen returns all that was printed, with one space for each run of spaces and escape sequences.
func (p *process) screen() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return escapes.ReplaceAllString(p.printed.String(), " ")
}

// awaitScreen ignores spaces, which a client may draw by moving the cursor.
func (s *session) awaitScreen(text string) {
	s.t.Helper()
	squeeze := strings.NewReplacer(" ", "").Replace
	rig.Eventually(s.t, "the terminal shows "+text, func() bool { return strings.Contains(squeeze(s.screen()), squeeze(text)) })
}

// enter has the person type a line. Clients take an Enter that comes with the text as part of a paste.
func (s *session) enter(line string) *session {
	s.t.Helper()
	before := len(s.screen())
	_, err := s.in.Write([]byte(line))
	rig.Must(s.t, err)
	// A client may redraw other parts of its window between any two letters.
	rig.Eventually(s.t, "the terminal shows "+line, func() bool {
		screen := s.screen()
		return hasInOrder(screen[min(before, len(screen)):], strings.ReplaceAll(line, " ", ""))
	})
	time.Sleep(300 * time.Millisecond)
	_, err = s.in.Write([]byte("\r"))
	rig.Must(s.t, err)
	return s
}

func hasInOrder(text, letters string) (found bool) {
	for _, letter := range letters {
		if _, text, found = strings.Cut(text, string(letter)); !found {
			return false
		}
	}
	return true
}

// rest ends the model's turn, and leaves the window open.
func (s *session) rest() { s.moves <- move{} }
