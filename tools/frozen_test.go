package tools_test

import (
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"encoding/pem"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/tools"
)

// These tests open what an earlier build wrote. A change that fails them would strand people's data.

// erased is the text of the frozen message that was redacted.
const erased = "xylophone"

// frozenFacts are the ids and hashes that were chosen when the files were made.
type frozenFacts struct {
	Proposal, Question string
	Store, Hub         teamFacts
}

type teamFacts struct{ Head, Handoff, Corrected, Redacted, Task, Vote string }

func frozen(name ...string) string {
	return filepath.Join(rig.Module(), "testdata", "frozen", filepath.Join(name...))
}

func readFacts(t *testing.T) (facts frozenFacts) {
	encoded, err := os.ReadFile(frozen("facts.json"))
	rig.Must(t, err)
	rig.Must(t, json.Unmarshal(encoded, &facts))
	return facts
}

// giveFrozenKey makes the person the one who wrote the frozen files. The key's seed is all zeros.
func giveFrozenKey(p *rig.Project) {
	block, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "")
	rig.Must(p.T, err)
	writePrivate(p.T, filepath.Join(p.Home, ".ledger-mcp", "id_ed25519"), pem.EncodeToMemory(block))
}

func writePrivate(t testing.TB, file string, data []byte) {
	rig.Must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	rig.Must(t, os.WriteFile(file, data, 0o600))
}

// thaw returns a person who has a frozen database in the folder that dir gives.
func thaw(t *testing.T, name string, dir func(*rig.Project) string) *rig.Project {
	p := rig.New(t)
	giveFrozenKey(p)
	packed, err := os.ReadFile(frozen(name))
	rig.Must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	rig.Must(t, err)
	database, err := io.ReadAll(r)
	rig.Must(t, err)
	writePrivate(t, filepath.Join(dir(p), "journal.db"), database)
	return p
}

func hubDir(p *rig.Project) string { return filepath.Join(p.Home, ".ledger-mcp", "hub") }

// want reads back what [teamFacts.tell] did, and then writes.
func (f *teamFacts) want(a rig.Agent) {
	read := func(tool string, args rig.Args, texts ...string) {
		a.T.Helper()
		rig.Contains(a.T, a.Call(tool, args).OK().String(), texts...)
	}
	read("message_inbox", rig.Args{"id": f.Corrected}, "It is grün", "acked_by")
	for _, branch := range []string{"main", "trial"} {
		read("message_inbox", rig.Args{"id": f.Redacted, "branch": branch}, `"redacted":true`)
		read("task_list", rig.Args{"id": f.Task, "branch": branch}, `"status":"done"`, "It builds.", "README.md")
	}
	read("note_read", rig.Args{"kind": "kb", "name": "retries"}, "Three at most.")
	read("note_read", rig.Args{"kind": "kb", "name": "retries", "branch": "trial"}, "Five at most.")
	read("vote_cast", rig.Args{"id": f.Vote}, `"winner":"tabs"`)
	read("search", rig.Args{"query": "grun"}, f.Corrected)
	read("search", rig.Args{"query": erased}, `"hits":[]`)
	read("handoff_inbox", rig.Args{"filter": "all", "limit": 50}, f.Handoff)
	read("search", rig.Args{"query": rig.HandoffBody}, f.Handoff)
	rig.Contains(a.T, a.Open(f.Handoff).Get("context"), rig.HandoffBody)

	a.Call("note_write", rig.Args{"kind": "kb", "name": "retries", "version": 1, "text": "Four at most."}).OK()
	read("search", rig.Args{"query": "four"}, "Four at most.")
}

func TestAFrozenStoreOpensWhole(t *testing.T) {
	t.Parallel()
	facts, p := readFacts(t), thaw(t, "journal.db.gz", (*rig.Project).Store)
	rig.Must(t, os.CopyFS(filepath.Join(p.Store(), "ledger"), os.DirFS(frozen("entries"))))
	p.Run("check", "--head", facts.Store.Head, "--json").Want(0).JSON().Want("head", facts.Store.Head)

	a := p.Agent("claude-code")
	a.Call("ask", rig.Args{"id": facts.Question}).Want("status", "go", "note", "Before noon.")
	facts.Store.want(a)
	p.Run("verify", facts.Proposal, "--require-trusted").Want(0, "SHA256:")
	p.Run("show", facts.Proposal).Want(0, "approved", "One is too few.", "Three is enough.")
	p.Run("land", facts.Proposal).Want(0)
	rig.Contains(t, p.Read("limit"), "3\n")
	p.Run("check").Want(0)
	p.Run("rebuild").Want(0)
	p.Run("check").Want(0)
}

func TestAFrozenHubOpensWhole(t *testing.T) {
	t.Parallel()
	facts, p := readFacts(t), thaw(t, "hub.db.gz", hubDir)
	p.Run("hub", "check", "--head", facts.Hub.Head, "--json").Want(0).JSON().Want("head", facts.Hub.Head)

	h := p.StartHub()
	p.Run("hub", "join").Want(0)
	p.Run("hub", "members").Want(0, "alice", "bob", "revoked")
	facts.Hub.want(p.Agent("claude-code"))
	h.Join("dave")
	h.Stop()
	p.Run("hub", "check").Want(0)
}

func TestEveryEventTypeIsFrozen(t *testing.T) {
	t.Parallel()
	p := thaw(t, "hub.db.gz", hubDir)
	p.StartHub()
	p.Run("hub", "join").Want(0)
	logOf := func(store string) string {
		return thaw(t, store, (*rig.Project).Store).Run("log", "--json", "--limit", "0").Want(0).Stdout
	}
	log := p.Run("log", "--hub", "--json", "--limit", "0").Want(0).Stdout + logOf("journal.db.gz") + logOf("wakes.db.gz") + logOf("endings.db.gz")
	for _, event := range tools.Table().Events() {
		if name := event.EventType(); !strings.Contains(log, `"type":"`+name+`"`) {
			t.Errorf("no frozen event is a %s", name)
		}
	}
}
