package clients

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"ledger-mcp/kernel/agent"
)

// The agents' names of the two clients that can be woken when idle.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
)

// A Window is the conversation from which a server gets a call.
type Window struct {
	// ID is the [Event.Window] of the same conversation's hooks.
	ID string
	// Thread is set if a [CodexQueue] can wake it.
	Thread string
}

func windowID(client, id string) string { return client + "/" + id }

// WindowOf returns the window that makes a call with the given _meta, or the zero Window if the client does not tell.
//
// Claude Code's is its process, which starts the server: its session's id changes
// at /clear. Codex's windows share a process, and name their session in each call.
func WindowOf(client string, meta map[string]any) (w Window) {
	session, _ := meta["sessionId"].(string)
	switch name := agent.Default(client, ""); {
	case name == ClaudeCode && os.Getenv("CLAUDECODE") != "":
		w.ID = windowID(ClaudeCode, strconv.Itoa(os.Getppid()))
	case name == Codex && session != "":
		w.ID = windowID(Codex, session)
		turn, _ := meta["x-codex-turn-metadata"].(map[string]any)
		if turn["turn_trigger"] != "exec" { // `codex exec` ends with its turn
			w.Thread = session
		}
	}
	return w
}

// A CodexQueue hands messages to one thread of Codex.
type CodexQueue struct{ program, thread string }

// FindCodexQueue fails if Codex is not on the PATH.
func FindCodexQueue(thread string) (CodexQueue, error) {
	program, err := exec.LookPath("codex")
	return CodexQueue{program, thread}, err
}

// Send starts a turn with text. Home is the CODEX_HOME that the thread's stop hook saw, or "".
// The server has that variable too only if its entry names it in env_vars.
func (q CodexQueue) Send(ctx context.Context, home, text string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, q.program, "queue", "--thread", q.thread, "--message", text)
	cmd.WaitDelay = time.Second
	if home != "" {
		cmd.Env = append(os.Environ(), "CODEX_HOME="+home)
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("codex queue: %w: %s", err, bytes.TrimSpace(output))
	}
	return nil
}
