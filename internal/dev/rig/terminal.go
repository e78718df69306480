package rig

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// Terminal is a command running on a pseudo-terminal.
type Terminal struct {
	t      testing.TB
	cmd    *exec.Cmd
	tty    *os.File
	unread string
}

// Terminal starts a command as a person would.
func (p *Project) Terminal(args ...string) *Terminal {
	p.T.Helper()
	cmd := p.Command(args...)
	tty, err := pty.Start(cmd)
	if err != nil {
		Lacking(p.T, "no pseudo-terminal: "+err.Error())
	}
	watchdog := time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() })
	p.T.Cleanup(func() {
		watchdog.Stop()
		go func() { _, _ = io.Copy(io.Discard, tty) }() // so that the command never waits to print
		endCleanly(p.T, cmd, func() error {
			_ = terminate(cmd) // a command that is stopped at a prompt reports failure, rightly
			return nil
		})
		_ = tty.Close()
	})
	return &Terminal{t: p.T, cmd: cmd, tty: tty}
}

// Expect reads until text appears, and returns what was printed up to its end.
func (term *Terminal) Expect(text string) string {
	term.t.Helper()
	for chunk := make([]byte, 64<<10); ; {
		if before, after, found := strings.Cut(term.unread, text); found {
			term.unread = after
			return before + text
		}
		n, err := term.tty.Read(chunk)
		if err != nil {
			term.t.Fatalf("%q never appeared in:\n%s", text, term.unread)
		}
		term.unread += string(chunk[:n])
	}
}

// Type waits for a prompt, answers it with a line, and returns what was printed before.
func (term *Terminal) Type(prompt, line string) string {
	term.t.Helper()
	shown := term.Expect(prompt)
	_, err := term.tty.WriteString(line + "\n")
	Must(term.t, err)
	return shown
}

// Wait returns the command's exit code.
func (term *Terminal) Wait() int {
	_ = term.cmd.Wait()
	return term.cmd.ProcessState.ExitCode()
}

// AnswerAtTerminal has the person decide a question without options, and returns what they were shown.
func (p *Project) AnswerAtTerminal(id, decision, note string) string {
	p.T.Helper()
	term := p.Terminal("answer", id)
	shown := term.Type("[s]kip: ", decision)
	term.Type("Note", note)
	term.Expect("Recorded")
	if exit := term.Wait(); exit != 0 {
		p.T.Fatalf("answer exited with %d", exit)
	}
	return shown
}
