package admin_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// logged returns every event of a project's journal.
func logged(p *rig.Project, filters ...string) []rig.JSON {
	p.T.Helper()
	var events []rig.JSON
	for line := range strings.Lines(p.Run(append([]string{"log", "--json", "--limit", "0"}, filters...)...).Want(0).Stdout) {
		events = append(events, rig.JSON{T: p.T, Raw: []byte(line)})
	}
	return events
}

func TestEightWritersStartTogether(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	const writers, each = 8, 20
	var servers []*rig.Server
	for range writers {
		servers = append(servers, p.Serve("codex"))
	}
	var wg sync.WaitGroup
	for w, s := range servers {
		wg.Go(func() {
			for i := range each {
				if result := s.Call("ask", rig.Args{"question": fmt.Sprint(w, " ", i), "wait": 0}); result.Get("ok") != "true" {
					t.Error(result)
				}
			}
		})
	}
	wg.Wait()
	events := logged(p)
	for i, e := range events {
		e.Want("seq", fmt.Sprint(i+1))
	}
	p.Run("check", "--json").Want(0).JSON().Want("events", fmt.Sprint(writers*each+len(logged(p, "--type", "agent"))))
}

func TestKillsLoseNothingAcknowledged(t *testing.T) {
	rig.Long(t)
	t.Parallel()
	p := rig.New(t)
	random := rand.New(rand.NewPCG(1, 2))
	acknowledged := map[string]bool{}
	rounds := rig.Rounds(40, 200)
	for round := range rounds {
		s := p.Serve("codex")
		var killer *time.Timer
		for i := 0; ; i++ {
			// Most rounds prove that the store takes a write at once; the others die while opening it.
			if killer == nil && (i == 1 || round%4 == 0) {
				process, _ := os.FindProcess(s.PID())
				killer = time.AfterFunc(time.Duration(random.Int64N(int64(6*time.Millisecond))), func() { _ = process.Kill() })
			}
			result, err := s.Client.Call(t.Context(), "ask", probe.Encode(rig.Args{"question": fmt.Sprint(round, " ", i), "wait": 0}))
			if err != nil {
				break
			}
			acknowledged[rig.JSON{T: t, Raw: result.Structured}.OK().Get("id")] = true
		}
		s.Kill()
	}
	if len(acknowledged) < rounds*3/4 {
		t.Fatalf("only %d writes were acknowledged", len(acknowledged))
	}
	for _, e := range logged(p) {
		delete(acknowledged, e.Get("correlation_id"))
	}
	if len(acknowledged) > 0 {
		t.Fatalf("lost: %v", acknowledged)
	}
	p.Run("check").Want(0)
}

func TestAFullStoreIsAnError(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Run("call", "ask", `{"question":"First?","wait":0}`).Want(0)
	client, err := probe.Start(t.Context(), p.Program(rig.Need(t, "sh"), "-c", `ulimit -f 600; exec "$0" serve`, rig.Binary(t)), probe.Options{Name: "codex"})
	rig.Must(t, err)
	s := &rig.Server{Client: client, T: t}
	stored := 1
	for ; stored < 1000; stored++ {
		if result := s.Call("ask", rig.Args{"question": fmt.Sprint(stored), "context": strings.Repeat("x ", 5000), "wait": 0}); result.Get("ok") != "true" {
			result.Refused("store-unavailable", p.Store())
			break
		}
	}
	s.Call("status", nil).OK()
	s.Kill()
	p.Run("check", "--json").Want(0).JSON().Want("events", fmt.Sprint(stored+len(logged(p, "--type", "agent"))))
	if stored == 1000 {
		t.Fatal("the store never filled")
	}
}

func tamper(t *testing.T, p *rig.Project, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(p.Store(), "journal.db"))
	rig.Must(t, err)
	defer db.Close()
	_, err = db.Exec(statements)
	rig.Must(t, err)
}

// fiveQuestions returns a project whose journal has five events and no process.
func fiveQuestions(t *testing.T) *rig.Project {
	p := rig.New(t)
	for i := range 5 { // by commands, since a server also records that it runs
		p.Run("call", "ask", fmt.Sprintf(`{"question":"Question %d","wait":0}`, i+1), "--agent", "codex").Want(0)
	}
	return p
}

func TestAStoreThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	const write = `{"question":"Stored?","wait":0}`
	p := fiveQuestions(t)
	p.Run("call", "ask", write, "--store", p.Path("README.md/store")).Want(1).JSON().Refused("store-unavailable", "README.md")

	tamper(t, p, "PRAGMA user_version = 99")
	p.Run("call", "ask", write).Want(1).JSON().Refused("store-too-new", "99")
	p.Run("status").Want(0, "Question 5")
	tamper(t, p, "PRAGMA user_version = 1")

	// Permissions do not bind root, but SQLite opens a file with this header byte read-only for anyone.
	file, err := os.OpenFile(filepath.Join(p.Store(), "journal.db"), os.O_WRONLY, 0)
	rig.Must(t, err)
	_, err = file.WriteAt([]byte{3}, 18)
	rig.Must(t, err)
	rig.Must(t, file.Close())
	p.Run("call", "ask", write).Want(1).JSON().Refused("store-unavailable", "readonly", p.Store())
}

func TestARemovedStoreTakesNoWrites(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("codex")
	s.Call("ask", rig.Args{"question": "Before?", "wait": 0.01}).OK()
	rig.Must(t, os.RemoveAll(p.Store()))
	id := s.Ask("After?")
	waiting := s.Go("ask", rig.Args{"id": id, "wait": 600})
	p.Decide(id, "go")
	waiting().Want("status", "go")
}

func TestCheckNamesTheDamage(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ damage, code, names string }{
		{`UPDATE events SET actor_agent = 'cursor' WHERE seq = 3`, "journal-broken", "event 3"},
		{`UPDATE events SET payload = '{' WHERE seq = 3`, "journal-broken", "event 3"},
		{`UPDATE events SET title = 'Question 9' WHERE seq = 2`, "journal-broken", "event 2"},
		{`UPDATE events SET salt = NULL, title = NULL, text = NULL WHERE seq = 4`, "journal-broken", "event 4"},
		{`DELETE FROM events WHERE seq = 2`, "journal-broken", "event 2 is missing"},
		{`UPDATE events SET seq = seq + 10 WHERE seq IN (2, 3); UPDATE events SET seq = 15 - seq WHERE seq > 10`, "journal-broken", "event 2"},
		{`UPDATE projections SET value = replace(value, 'pending', 'go') WHERE bucket = 'questions'`, "projection-mismatch", "questions ask-"},
		{`DELETE FROM projections WHERE bucket = 'questions:open'`, "projection-mismatch", "is missing"},
		{`INSERT INTO projections VALUES ('', '', 'zebra', 'k', '1')`, "projection-mismatch", "zebra"},
		{`UPDATE docs SET title = 'other'`, "projection-mismatch", "search entry"},
	} {
		t.Run(c.damage, func(t *testing.T) {
			t.Parallel()
			p := fiveQuestions(t)
			tamper(t, p, c.damage)
			p.Run("check", "--json").Want(1).JSON().Refused(c.code, c.names)
			if c.code == "journal-broken" {
				p.Run("rebuild").Want(1, c.names)
				return
			}
			p.Run("rebuild").Want(0, "5 events")
			p.Run("check").Want(0)
			p.Run("search", "question 3").Want(0, "Question 3")
		})
	}
}

func TestCheckSeesACutTail(t *testing.T) {
	t.Parallel()
	p := fiveQuestions(t)
	p.Run("check").Want(0, "Completeness was not checked")
	head := p.Run("check", "--json").JSON().Want("completeness_checked", "true").Get("head")
	tamper(t, p, `DELETE FROM events WHERE seq = 5`)
	cut := p.Run("rebuild", "--json").Want(0).JSON().Get("hash")
	p.Run("check").Want(1, "ends at event 4", "event 5")
	p.Run("check", "--home", t.TempDir(), "--head", head).Want(1, head)
	p.Run("check", "--head", cut).Want(0)
	p.Run("check").Want(0)
}

func TestBackupOfALiveStore(t *testing.T) {
	t.Parallel()
	p := fiveQuestions(t)
	s := p.Serve("codex")
	id := s.Call("ask", rig.Args{"question": "Live?", "key": "k", "wait": 0}).Get("id")
	restored := t.TempDir()
	p.Run("backup", filepath.Join(restored, "journal.db")).Want(0, "7 events") // one says that the server runs
	p.Run("backup", filepath.Join(restored, "journal.db")).Want(2, "exists")
	p.Run("check", "--store", restored).Want(0, "7 events")
	p.Serve("codex", "--store", restored).Call("ask", rig.Args{"question": "Other?", "key": "k"}).Refused("key-conflict")
	p.Run("search", "live", "--store", restored).Want(0, id)
}

func TestLog(t *testing.T) {
	t.Parallel()
	p := fiveQuestions(t)
	if out := p.Run("log", "--limit", "2").Want(0, "Question 4", "Question 5").Stdout; strings.Count(out, "\n") != 2 {
		t.Fatalf("not the last two:\n%s", out)
	}
	following := p.Terminal("log", "--follow", "--type", "question.decided")
	first := logged(p)[0].Want("stream", "runtime", "branch_id", "null", "prev", "null", "body.title", "Question 1").Get("correlation_id")
	p.Decide(first, "go")
	following.Expect(first + "  go by form")
	if n := len(logged(p, "--id", first, "--actor", "human")); n != 1 {
		t.Fatalf("%d events, want the decision alone", n)
	}
}
