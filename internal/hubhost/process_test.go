package hubhost_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/dev/rig/hubwire"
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

func TestASilentHubIsAskedOnceAndHearsOfAReviewLater(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	alice, bob := rig.New(t), rig.New(t)
	h := alice.StartHub()
	link := startTap(t, h.Address())
	bob.Run("hub", "join", strings.Replace(h.Invite("bob"), h.URL, link.url, 1)).Want(0)
	author := bob.ServeAll("claude-code")
	proposal := author.Call("ledger_propose", rig.Args{"to": "app", "title": "Add it", "rationale": "Needed.", "diff": rig.AddFile("it", "1")}).OK().Get("id")
	task := author.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Review it", "proposal": proposal}}}).OK().Get("ids.0")
	rig.Must(t, author.Close())

	link.silent.Store(true)
	before := link.accepted.Load()
	bob.Run("hook").Want(0)
	rig.Eventually(t, "the first hook has connected", func() bool { return link.accepted.Load() > before })
	connections := link.accepted.Load()
	bob.Run("hook").Want(0)
	bob.Run("review", "--target", proposal, "--verdict", "rejected", "--finding", "Not yet.").Want(0, "when it is back")
	if n := link.accepted.Load() - connections; n > 0 {
		t.Errorf("%d more connections were made to a hub that was known to be silent", n)
	}

	link.silent.Store(false)
	bob.Run("status").Want(0)
	bob.Run("team", "tasks", task).Want(0, "done")
	if _, err := os.Stat(string(hubwire.Profile(bob).Silence(filepath.Join(bob.Home, ".ledger-mcp")))); err == nil {
		t.Error("the hub has answered, and still counts as silent")
	}
}
