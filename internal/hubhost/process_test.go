package hubhost_test

import (
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/dev/rig/hubwire"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/probe"
)

func TestAHubInTheBackground(t *testing.T) {
	t.Parallel()
	alice, bob := rig.New(t), rig.New(t)
	alice.Run("hub", "status").Want(1, "no-hub")
	t.Cleanup(func() { alice.Run("hub", "stop") })
	start := []string{"hub", "start", "--background", "--listen", "127.0.0.1:0", "--name", "alice"}
	url := strings.TrimSpace(alice.Run(start...).Want(0).Stdout)
	alice.Run(start...).Want(1, "did not start", "already serving")
	alice.Run("hub", "status", "--json").Want(0).JSON().Want("running.0.url", url, "hub.member", "alice").WantLen("running", 1)

	link := alice.Run("hub", "invite", "bob", "--json").Want(0).JSON().Get("link")
	bob.Run("hub", "join", link, "--install", "emacs").Want(2, "emacs")
	bob.Run("hub", "join", link, "--install", "codex", "--toolsets", "all").Want(0, "as bob", "config.toml")
	rig.Contains(t, bob.In(bob.Home).Read(".codex/config.toml"), "ledger", "all")
	bob.Run("hub", "status").Want(0, "as bob")
	bob.Run("hub", "stop").Want(0, "No hub")

	alice.Run("hub", "stop").Want(0, url)
	alice.Run("hub", "status").Want(1, "not running")
	bob.Run("hub", "status").Want(1, "hub-unreachable")
	rig.Contains(t, alice.In(alice.Home).Read(".ledger-mcp/hub/hub.log"), `"member":"bob"`)
}

func TestAHubBehindPgBouncer(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	alice, url := rig.New(t), rig.StartPostgres(t).BehindPgBouncer()
	h := alice.StartHub("--database", url)
	a := alice.ServeAll("claude-code")
	a.Call("status", nil).OK()
	b := alice.StartHub("--database", url).Join("bob").ServeAll("codex")
	waiting := a.Go("message_inbox", rig.Args{"wait": 3600})
	id := b.Call("message_send", rig.Args{"to": "alice/claude-code", "text": "through the pool"}).OK().Get("id")
	waiting().Want("messages.0.id", id)
	b.Call("search", rig.Args{"query": "pool"}).Want("hits.0.id", id)

	h.Kill() // the next client of its connections must not meet its prepared statements
	h.Start()
	alice.Run("hub", "check", "--database", url).Want(0)
}

// askForReview has p's Claude Code propose a change, and returns that and the task to review it.
func askForReview(p *rig.Project, file string) (proposal, task string) {
	author := p.ServeAll("claude-code")
	proposal = author.Call("ledger_propose", rig.Args{"to": "app", "title": "Add it", "rationale": "Needed.", "diff": rig.AddFile(file, "1")}).OK().Get("id")
	task = author.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Review it", "proposal": proposal}}}).OK().Get("ids.0")
	rig.Must(p.T, author.Close())
	return proposal, task
}

func TestAHubHearsOfAReviewWithNoFurtherCall(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	alice := rig.New(t)
	bob, watcher := alice.StartHub().Join("bob"), alice.ServeAll("claude-code")
	for name, review := range map[string]func(proposal string){
		"command": func(proposal string) { bob.Run("review", "--target", proposal, "--verdict", "rejected").Want(0) },
		"server": func(proposal string) {
			bob.Serve("codex").Call("ledger_review", rig.Args{"target": proposal, "verdict": "rejected"}).OK()
		},
	} {
		proposal, task := askForReview(bob, name)
		review(proposal)
		rig.Eventually(t, "the review by a "+name+" completes its task", func() bool {
			return watcher.Call("task_list", rig.Args{"id": task}).Get("tasks.0.status") == "done"
		})
	}
	rig.Eventually(t, "both are reported", func() bool {
		return strings.Count(bob.Run("log", "--local", "--type", "review.reported").Stdout, "review.reported") == 2
	})
}

func TestAReviewThatAnotherWorktreeReportsCompletesItsClientsTask(t *testing.T) {
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	alice.CommitBase()
	reviewer, author := alice.WorkTree("side").ServeAll("codex"), alice.ServeAll("claude-code")
	reviewer.Call("status", nil).OK()
	proposal := author.ProposeTo("app", "Add it").Get("id")
	draft := rig.Args{"title": "Review it", "proposal": proposal, "assignee": "codex"}
	task := author.Call("task_create", rig.Args{"tasks": []rig.Args{draft}}).OK().Get("ids.0")

	h.Kill()
	reviewer.Call("ledger_review", rig.Args{"target": proposal, "verdict": "rejected"}).OK()
	rig.Must(t, reviewer.Close())
	h.Start()
	rig.Eventually(t, "the author's server has reported the review", func() bool {
		return strings.Contains(alice.Run("log", "--local", "--type", "review.reported").Stdout, "review.reported")
	})
	author.Call("task_list", rig.Args{"id": task}).Want("tasks.0.status", "done")
}

func TestLocalWorkGoesOnBesideASilentHub(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	alice, bob := rig.New(t), rig.New(t)
	h := alice.StartHub()
	link := startTap(t, h.Address())
	bob.Run("hub", "join", strings.Replace(h.Invite("bob"), h.URL, link.url, 1)).Want(0)
	proposal, task := askForReview(bob, "it")
	alice.Run("team", "lock", "src/").Want(0)
	hook := func(event, file string) string {
		input := rig.Args{"hook_event_name": event, "session_id": "one", "cwd": bob.Dir, "tool_name": "Edit", "tool_input": rig.Args{"file_path": file}}
		return bob.Pipe(string(probe.Encode(input)), "hook", "claude", "--installed").Want(0).Stdout
	}
	silence := hubwire.Profile(bob).Silence(filepath.Join(bob.Home, ".ledger-mcp"))
	rig.Eventually(t, "the hub has told of the lock", func() bool {
		silence.End() // a busy machine can miss the hook's second
		return strings.Contains(hook("PreToolUse", "src/a.go"), "alice/cli holds")
	})

	link.silent.Store(true)
	reviewer := bob.Serve("codex")
	reviewer.Call("ledger_review", rig.Args{"target": proposal, "verdict": "rejected"}).OK()
	reviewer.Kill()
	silence.End()
	hook("UserPromptSubmit", "")
	hook("Stop", "")
	hook("PreToolUse", filepath.Join(t.TempDir(), "outside.go"))
	if silence.Patience() != hub.FullPatience {
		t.Error("a hook that needs nothing from the hub has waited for it")
	}
	rig.Contains(t, hook("PreToolUse", "src/a.go"), "alice/cli holds", "does not answer")
	connections := link.accepted.Load()
	if said := hook("PreToolUse", "free.go"); said != "" || link.accepted.Load() > connections {
		t.Errorf("a hub that was known to be silent was asked again, or a free file refused: %s", said)
	}

	link.silent.Store(false)
	bob.Run("team", "tasks", task).Want(0, "done")
	if silence.Patience() != hub.FullPatience {
		t.Error("the hub has answered, and still counts as silent")
	}
}
