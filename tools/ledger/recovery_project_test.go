//go:build unix

package ledger_test

import (
	"bufio"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
)

func askSomething(p *rig.Project, question string, flags ...string) {
	p.T.Helper()
	p.Run(append(flags, "call", "ask", `{"question": "`+question+`", "wait": 0}`)...).Want(0)
}

func TestTheHeadAndTheHubFollowAMoveAndANewCloneHasNeither(t *testing.T) {
	t.Parallel()
	p := rig.New(t).StartHub().Join("bob")
	askSomething(p, "One?")
	p.Run("check").Want(0)
	moved := p.In(p.Dir + "-moved")
	rig.Must(t, os.Rename(p.Dir, moved.Dir))
	moved.Git("clone", "-q", ".", p.Dir)

	askSomething(p, "Two?")
	p.Run("check", "--json").Want(0).JSON().Want("completeness_checked", "false")
	p.Run("doctor").Want(0, "none joined")
	moved.Run("doctor").Want(0, "knows you as bob")
	moved.Run("check", "--json").Want(0).JSON().Want("completeness_checked", "true")

	moved.Write(".git/ledger-mcp/journal.db", p.Read(".git/ledger-mcp/journal.db"))
	moved.Run("check").Want(1, "journal-broken")
	rig.Must(t, os.RemoveAll(moved.Store()))
	moved.Run("check").Want(1, "journal-broken")
}

func TestGitInitKeepsTheStoreAndNeverStagesIt(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	rig.Must(t, os.RemoveAll(p.Path(".git")))
	askSomething(p, "Before git?", "--root", p.Dir)
	p.Git("init", "-q")
	wantHidden := func() {
		t.Helper()
		if untracked := p.Git("status", "--short"); untracked != "?? README.md" {
			t.Errorf("git sees %q", untracked)
		}
	}
	wantHidden()
	rig.Must(t, os.Remove(p.Path(".ledger-mcp/.gitignore"))) // as the first release left it
	p.Run("status").Want(0, "Before git?")
	wantHidden()
	p.Git("add", "-Af")
	p.Run("doctor").Want(1, "git rm -r --cached")
}

func TestWhatIsOpenOnADeletedProjectDoesNotMakeItAgain(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	server := p.Serve("cursor")
	server.Ask("Still there?")
	watch := p.Terminal("watch")
	watch.Expect("Still there?")
	ui := p.Terminal("ui", "--port", "0")
	link := rig.Value(url.Parse(strings.Fields(ui.Expect("\n"))[0]))
	listen := func() (await func(text string)) {
		request := rig.Value(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+link.Host+"/events", nil))
		request.Header.Set("Authorization", "Bearer "+link.Query().Get("token"))
		response, err := http.DefaultClient.Do(request)
		rig.Must(t, err)
		t.Cleanup(func() { response.Body.Close() })
		events := bufio.NewReader(response.Body)
		return func(text string) {
			for line := ""; !strings.Contains(line, text); {
				line = rig.Value(events.ReadString('\n'))
			}
		}
	}
	await := listen()
	for _, question := range []string{"One?", "Two?", "Three?"} { // until both are surely following
		server.Ask(question)
		await(question)
		watch.Expect(question)
	}

	// Followers start over when the store goes, which `rm -r` comes to first.
	rig.Eventually(t, "the store is deleted", func() bool { return os.RemoveAll(p.Store()) == nil }) // One may be writing still.
	time.Sleep(500 * time.Millisecond)
	if _, err := os.Stat(p.Store()); err == nil {
		t.Fatal("the store was made again")
	}
	askSomething(p, "In a new store?")
	watch.Expect("In a new store?")

	rig.Eventually(t, "the project is deleted", func() bool { return os.RemoveAll(p.Dir) == nil })
	watch.Expect("deleted or moved")
	listen()("deleted or moved")
	server.Call("ask", rig.Args{"question": "And now?", "wait": 0}).Refused("no-project")
	server.Call("ledger_propose", rig.Args{"to": "app", "title": "Late", "rationale": "Too late"}).OK()
	rig.Must(t, server.Close())
	if _, err := os.Stat(p.Dir); err == nil {
		t.Errorf("the project was made again: %q", filesUnder(t, p.Dir, ""))
	}
}
