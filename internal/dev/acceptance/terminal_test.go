package acceptance

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"ledger-mcp/internal/dev/rig"
)

// onScreen runs a command on a terminal of 24 rows, and returns all that it shows.
func onScreen(p *rig.Project, args ...string) string {
	cmd := p.Command(args...)
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	if err != nil {
		rig.Lacking(p.T, "no pseudo-terminal: "+err.Error())
	}
	defer tty.Close()
	shown, _ := io.ReadAll(tty) // Linux ends it with an error
	_ = cmd.Wait()
	erased := regexp.MustCompile(`[^\n]*\r\x1b\[K`) // a progress line, on a slow machine
	return strings.ReplaceAll(erased.ReplaceAllString(string(shown), ""), "\r", "")
}

// proposeQuietly proposes the work tree's changes, and fails if a piped run says more than the entry.
func proposeQuietly(p *rig.Project, title string) rig.JSON {
	out := p.Run("propose", "--agent", "codex", "--to", "any", "--title", title, "--rationale", "Needed", "--git-diff", "worktree").Want(0)
	if out.Stderr != "" {
		p.T.Errorf("a piped propose said %q", out.Stderr)
	}
	return out.JSON()
}

func TestListAndShowAtATerminal(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Env = []string{"PAGER=sed s/^/paged:/"}
	p.Write("README.md", strings.Repeat("line\n", 30))
	long := proposeQuietly(p, "Long \u202eone").Get("id")
	p.Write("README.md", "short\n")
	short := proposeQuietly(p, "Short"+strings.Repeat("x", 80)).Get("id")
	p.Run("withdraw", short, "--agent", "codex").Want(0)

	table := regexp.MustCompile(`^ID +STATUS +AGE +FROM +TITLE\n` +
		long + ` +pending +\d+[sm] +alice/project/codex +Long \\u202eone\n` + short + ` +withdrawn +\d+[sm] +alice/project/codex +Shortx{30}…\n$`)
	if shown := onScreen(p, "list"); !table.MatchString(shown) {
		t.Errorf("list shows:\n%s", shown)
	}
	rig.Contains(t, onScreen(p, "list", "--limit", "1"), long, "and 1 more")
	p.Run("list").JSON().Want("count", "2")
	if log := p.Run("log", "--json").Want(0, `Long \u202eone`).Stdout; strings.Contains(log, "\u202e") {
		t.Error("log --json prints a bidirectional control")
	}

	rig.Contains(t, onScreen(p, "show", long), "paged:  │ +line")
	for _, c := range []struct{ id, env string }{{short, "PAGER=sed s/^/paged:/"}, {long, "CLAUDECODE=1"}, {long, "PAGER=no-such-pager"}} {
		other := p.In(p.Dir)
		other.Env = []string{p.Env[0], c.env}
		rig.Contains(t, onScreen(other, "show", c.id), "\n  │ -# project")
	}
}

func TestShowTakesEveryID(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	call := func(tool, args string) rig.JSON { return p.Run("call", tool, args).JSON() }
	p.Write("README.md", "new\n")
	proposal := proposeQuietly(p, "Retry")
	p.Run("withdraw", proposal.Get("id"), "--agent", "codex", "--reason", "Fixed upstream").Want(0)
	record := regexp.MustCompile(`(ldg-\w+) +withdrawal`).FindStringSubmatch(p.Run("log").Stdout)[1]
	tasks := call("task_create", `{"workflow": "Release", "tasks": [{"title": "Tag it", "description": "Sign the tag"}]}`).OK()
	packet := call("handoff_send", `{"type": "share", "to": "codex", "title": "Rest", "summary": "Half", "finding": "Half is done", "wait": 0}`).OK()
	p.Git("branch", "task-999")
	event := p.Run("log", "--json", "--type", "task.created").JSON()
	for id, want := range map[string]string{
		proposal.Get("digest"):  "+new",
		record:                  "Fixed upstream",
		record[:12]:             "Fixed upstream",
		record[4:]:              "Fixed upstream",
		event.Get("event_id"):   "Command " + event.Get("command_id"),
		event.Get("command_id"): "workflow.created",
		event.Get("session_id"): "Tag it",
		"ldg-12":                "is not an id",
		p.Run("log", "--json", "--type", "session.started").JSON().Get("correlation_id"): "session.started",
		"evt-0":               "not-found",
		tasks.Get("ids.0"):    "Sign the tag",
		tasks.Get("workflow"): "1 of 1 tasks left",
		packet.Get("id"):      "share from cli to codex",
		"task-999":            "no-policy", // a branch, and so a commit's story
		"msg-999":             "not-found",
		call("ask", `{"question": "When?", "options": ["now", "later"], "wait": 0}`).Get("id"): "2. later",
		call("message_send", `{"to": "#general", "text": "Freeze at noon"}`).Get("id"):         "Freeze at noon",
		call("note_write", `{"kind": "kb", "name": "Ports", "text": "Use 8080"}`).Get("id"):    "Use 8080",
		call("vote_call", `{"question": "Tabs?", "voters": ["cli"]}`).Get("id"):                "No ballot from cli",
	} {
		out := p.Run("show", id)
		rig.Contains(t, out.Stdout+out.Stderr, want)
	}
	p.Run("show", record, "--json").JSON().Want("type", "withdrawal", "proposal", proposal.Get("id"))
	p.Run("show", record, "--since", "previous").Want(2, "--since is not for")

	approval := packet.Get("approval")
	rig.Contains(t, onScreen(p, "show", approval), "Half is done")
	if out := p.Run("show", approval, "--json").Want(0, approval); strings.Contains(out.Stdout, "Half is done") {
		t.Error("what an approval covers was piped")
	}
}
