package hubhost_test

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/dev/rig/hubwire"
)

// tap is a link to a hub that records what crosses it, and can fall silent.
type tap struct {
	url      string
	silent   atomic.Bool
	accepted atomic.Int32
	mu       sync.Mutex
	seen     bytes.Buffer
}

func startTap(t *testing.T, target string) *tap {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	link := &tap{url: "https://" + listener.Addr().String()}
	go func() {
		for {
			member, err := listener.Accept()
			if err != nil {
				return
			}
			link.accepted.Add(1)
			if hub, err := net.Dial("tcp", target); err == nil {
				go link.carry(member, hub)
				go link.carry(hub, member)
			}
		}
	}()
	return link
}

func (link *tap) carry(from, to net.Conn) {
	defer to.Close()
	for chunk := make([]byte, 32<<10); ; {
		n, err := from.Read(chunk)
		if err != nil {
			return
		}
		link.mu.Lock()
		link.seen.Write(chunk[:n])
		link.mu.Unlock()
		if !link.silent.Load() {
			_, _ = to.Write(chunk[:n])
		}
	}
}

func TestTheLinkIsOpaqueAndCanBeCut(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	alice := rig.New(t)
	h := alice.StartHub()
	link, bob := startTap(t, h.Address()), rig.New(t)
	invite := h.Invite("bob")
	bob.Run("hub", "join", strings.Replace(invite, h.URL, link.url, 1)).Want(0)
	a, b := alice.ServeAll("claude-code"), bob.ServeAll("codex")
	b.Call("message_send", rig.Args{"to": "alice/claude-code", "text": "the quince is ripe"}).OK()

	waiting := b.Go("message_inbox", rig.Args{"wait": 3600})
	link.silent.Store(true)
	retry := rig.Args{"to": "alice/claude-code", "text": "second", "key": "k"}
	b.Call("message_send", retry).Refused("hub-unreachable", link.url)
	waiting().Refused("hub-unreachable")
	b.Ask("Do local verbs work?")
	rig.Contains(t, b.Call("status", nil).OK().Get("problems"), link.url)
	rig.Contains(t, b.Call("search", rig.Args{"query": "local verbs"}).Want("hits.0.kind", "question").Get("problem"), link.url)

	link.silent.Store(false)
	rig.Eventually(t, "the link is back", func() bool { return b.Call("message_send", retry).Get("ok") == "true" })
	if n := len(a.Call("message_inbox", nil).Want("waiting.messages", "2").At("messages").Items()); n != 2 {
		t.Fatalf("%d messages arrived", n)
	}
	link.mu.Lock()
	defer link.mu.Unlock()
	for _, secret := range []string{"quince", hubwire.Profile(bob).Token, invite[strings.Index(invite, "#")+1:]} {
		if bytes.Contains(link.seen.Bytes(), []byte(secret)) || strings.Contains(h.Log(), secret) {
			t.Errorf("%s is readable on the wire or in the log", secret)
		}
	}
	rig.Contains(t, h.Log(), `"op":"message_send"`, `"member":"bob"`)
}

// survive sends messages, repeating each with its key until it is acknowledged,
// while crash comes again and again. Each must then have arrived once, in order.
func survive(t *testing.T, alice *rig.Project, h *rig.Hub, crash func(), flags ...string) {
	sender, reader := h.Join("bob").ServeAll("codex"), alice.ServeAll("claude-code")
	var stop atomic.Bool
	var sent, failed atomic.Int32
	done := make(chan struct{})
	go func() {
		defer close(done)
		for n := 0; !stop.Load() || failed.Load() == 0; n = int(sent.Add(1)) {
			args := rig.Args{"to": "alice/claude-code", "text": fmt.Sprint("message ", n, "."), "key": fmt.Sprint(n)}
			for result := sender.Call("message_send", args); result.Get("ok") != "true"; result = sender.Call("message_send", args) {
				failed.Add(1)
				if result.Get("code") != "hub-unreachable" {
					t.Error(result)
					return
				}
				time.Sleep(5 * time.Millisecond)
			}
		}
	}()
	for range 4 {
		before := sent.Load()
		rig.Eventually(t, "writes go through", func() bool { return sent.Load() > before+3 || t.Failed() })
		crash()
	}
	stop.Store(true)
	<-done
	arrived := 0
	for ack := []string{}; ; {
		messages := reader.Call("message_inbox", rig.Args{"ack": ack}).OK().At("messages").Items()
		ack = nil
		if len(messages) == 0 {
			break
		}
		for _, m := range messages {
			rig.Contains(t, m.Get("text"), fmt.Sprint("message ", arrived, "."))
			ack, arrived = append(ack, m.Get("id")), arrived+1
		}
	}
	if arrived != int(sent.Load()) {
		t.Fatalf("%d arrived of %d acknowledged", arrived, sent.Load())
	}
	alice.Run(append([]string{"hub", "check"}, flags...)...).Want(0)
}

func TestAKilledHubLosesAndRepeatsNothing(t *testing.T) {
	rig.Engines(t, func(t *testing.T, flags ...string) {
		alice := rig.New(t)
		h := alice.StartHub(flags...)
		survive(t, alice, h, func() { h.Kill(); h.Start() }, flags...)
	})
}

func TestAKilledDatabaseLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	alice, db := rig.New(t), rig.StartPostgres(t)
	h := alice.StartHub("--database", db.URL)
	health := func(want int) {
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
		response, err := client.Get(h.URL + "/health")
		rig.Must(t, err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != want {
			t.Errorf("health is %s %s, want %d", response.Status, body, want)
		}
	}
	survive(t, alice, h, func() {
		db.Crash()
		health(http.StatusServiceUnavailable)
		db.Start()
		health(http.StatusOK)
	}, "--database", db.URL)
}

func TestTwoHubsOnOneDatabase(t *testing.T) {
	t.Parallel()
	alice, db := rig.New(t), rig.StartPostgres(t)
	b := alice.StartHub("--database", db.URL).Join("bob").ServeAll("codex")
	second := alice.StartHub("--database", db.URL)
	c := second.Join("carol").ServeAll("cursor")

	for i := range 50 {
		id := b.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": fmt.Sprint("Task ", i)}}}).OK().Get("ids.0")
		first, other := b.Go("task_claim", rig.Args{"id": id}), c.Go("task_claim", rig.Args{"id": id})
		if x, y := first(), other(); x.Get("ok") == y.Get("ok") {
			t.Fatalf("not one winner:\n%s\n%s", x, y)
		}
	}
	for _, way := range []struct {
		from, to *rig.Server
		name     string
	}{{b, c, "carol/cursor"}, {c, b, "bob/codex"}} {
		for ack := []string{}; len(ack) < 10; {
			waiting := way.to.Go("message_inbox", rig.Args{"wait": 3600, "ack": ack})
			ack = append(ack, way.from.Call("message_send", rig.Args{"to": way.name, "text": "wake up"}).OK().Get("id"))
			waiting().Want("messages.0.id", ack[len(ack)-1])
		}
	}
	rig.Contains(t, second.Log(), `"member":"carol"`)
	if strings.Contains(second.Log(), `"member":"bob"`) {
		t.Fatal("bob did not use the first hub")
	}
	alice.Run("hub", "check", "--database", db.URL).Want(0)
}

func TestAHubMovesWhole(t *testing.T) {
	t.Parallel()
	alice, db := rig.New(t), rig.StartPostgres(t)
	h := alice.StartHub()
	bob := h.Join("bob")
	b := bob.ServeAll("codex")
	message := rig.Args{"to": "#general", "text": "kept across engines", "key": "k"}
	id := b.Call("message_send", message).OK().Get("id")
	redacted := b.Call("message_send", rig.Args{"to": "#general", "text": "a regretted remark"}).Get("id")
	b.Call("message_amend", rig.Args{"id": redacted, "redact": true}).OK()
	rig.Absent(t, filepath.Join(alice.Home, ".ledger-mcp", "hub"), "regretted")
	rig.Must(t, b.Close())

	alice.Run("hub", "start", "--listen", "127.0.0.1:0").Want(1, "already serving")
	alice.Run("hub", "move", db.URL).Want(1, "already serving")
	h.Stop()
	head := alice.Run("hub", "move", db.URL, "--json").Want(0).JSON().Get("head")
	alice.Run("hub", "move", db.URL).Want(2, "not empty")
	alice.Run("hub", "check", "--database", db.URL, "--head", head).Want(0)

	bob.Run("hub", "join", alice.StartHub("--database", db.URL).URL).Want(0, "as bob")
	b = bob.ServeAll("codex")
	b.Call("message_send", message).Want("id", id)
	b.Call("search", rig.Args{"query": "engines"}).Want("hits.0.id", id)
	restored := t.TempDir()
	alice.Run("hub", "backup", filepath.Join(restored, "journal.db"), "--database", db.URL).Want(0)
	alice.Run("check", "--store", restored, "--head", head).Want(0)
}

func TestLeasesOnAHubFollowTheProcess(t *testing.T) {
	rig.Engines(t, func(t *testing.T, flags ...string) {
		bob := rig.New(t).StartHub(flags...).Join("bob")
		holder, twin := bob.ServeAll("codex"), bob.ServeAll("codex")
		paths := rig.Args{"paths": []string{"src/**"}}
		holder.Call("lock_acquire", paths).OK()
		twin.Call("lock_acquire", paths).Want("ok", "false")
		rig.Must(t, holder.Close())
		twin.Call("lock_acquire", paths).OK()
	})
}

func TestEveryTeamToolRunsOnAHub(t *testing.T) {
	rig.Engines(t, func(t *testing.T, flags ...string) {
		alice := rig.New(t)
		h := alice.StartHub(flags...)
		a, b := alice.ServeAll("claude-code"), h.Join("bob").ServeAll("codex")
		b.Call("agent_set", rig.Args{"name": "builder", "profile": "Builds things"}).OK()
		b.Call("channel_set", rig.Args{"join": "#design"}).OK()
		message := a.Call("message_send", rig.Args{"to": "bob/builder", "text": "Frist"}).OK().Get("id")
		a.Call("message_amend", rig.Args{"id": message, "text": "First"}).OK()
		rig.Contains(t, b.Call("message_inbox", nil).Get("messages.0.text"), `<untrusted from="alice/claude-code">First`)
		b.Call("message_inbox", rig.Args{"ack": []string{message}}).Want("messages", "[]").WantNo("waiting")

		task := a.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Build", "assignee": "bob/builder"}}}).OK().Get("ids.0")
		b.Call("task_list", nil).Want("tasks.0.id", task, "waiting.tasks", "1")
		b.Call("task_claim", nil).OK()
		b.Call("task_update", rig.Args{"id": task, "progress": 50}).OK()
		b.Call("lock_acquire", rig.Args{"paths": []string{"README.md"}}).OK()
		b.Call("lock_release", nil).OK()
		b.Call("task_complete", rig.Args{"id": task, "summary": "Built", "verification": "Ran it", "files": []string{"README.md"}}).OK()
		a.Call("note_write", rig.Args{"kind": "rule", "name": "style", "text": "Be brief"}).OK()
		rig.Contains(t, b.Call("note_read", rig.Args{"kind": "rule", "name": "style"}).String(), "Be brief")
		vote := a.Call("vote_call", rig.Args{"question": "Ship?", "voters": []string{"bob/builder"}}).OK().Get("id")
		b.Call("vote_cast", rig.Args{"id": vote, "choice": "yes"}).OK()
		a.Call("branch_fork", rig.Args{"name": "other"}).OK()
		b.Call("task_list", rig.Args{"branch": "other", "id": task}).OK()

		// Another project on the same hub has none of it.
		elsewhere := alice.Sibling("elsewhere")
		elsewhere.Run("hub", "join").Want(0)
		e := elsewhere.ServeAll("claude-code")
		e.Call("task_list", rig.Args{"id": task}).Refused("not-found")
		e.Call("search", rig.Args{"query": "brief"}).Want("hits", "[]")
		alice.Run("export").Want(0)
		alice.Run(append([]string{"hub", "check"}, flags...)...).Want(0)
	})
}
