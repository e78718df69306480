package tools_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/dev/rig"
)

var freeze = flag.Bool("freeze", false, "replace testdata/frozen; needs PostgreSQL")

// TestFreeze makes testdata/frozen by using the product.
func TestFreeze(t *testing.T) {
	if !*freeze {
		t.Skip("runs with -freeze")
	}
	p := rig.NewWithClaims(t)
	giveFrozenKey(p)
	a, b := p.Agent("claude-code"), p.Agent("codex")
	var facts frozenFacts

	facts.Proposal = a.Call("ledger_propose", rig.Args{"to": "app", "title": "Raise the limit", "rationale": "One is too few.", "diff": rig.AddFile("limit", "3")}).OK().Get("id")
	a.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Review it", "proposal": facts.Proposal}}}).OK()
	b.Call("ledger_review", rig.Args{"target": facts.Proposal, "verdict": "approved", "findings": []string{"Three is enough."}}).OK()
	a.Call("ledger_land", rig.Args{"id": facts.Proposal, "wait": 0}).OK()
	p.Run("import", filepath.Join(rig.Module(), "testdata/vectors/valid/no-diff.json")).Want(0)
	a.Call("packet_ingest", rig.Args{"text": rig.FirstPacket("A", "Bounded.\n")}).OK()

	facts.Question = a.Call("ask", rig.Args{"question": "Ship on Friday?", "wait": 0}).OK().Get("id")
	p.AnswerAtTerminal(facts.Question, "go", "Before noon.")
	a.Call("ask", rig.Args{"id": facts.Question}).Want("status", "go")
	a.Call("ask", rig.Args{"question": "Anyone there?", "timeout": "1s"}).OK()
	facts.Store.Handoff = handoffStory(a, b)
	facts.Store.tell(a.Server, b.Server, "codex")

	h := p.StartHub()
	bob := h.Join("bob")
	a, b = p.Agent("claude-code"), bob.Agent("codex")
	facts.Hub.tell(a.Server, b.Server, "bob/codex")
	facts.Hub.Handoff = b.Send(rig.Handoff("share", "alice", nil))
	a.Open(facts.Hub.Handoff)
	h.Join("carol")
	returned := a.Call("handoff_send", rig.Handoff("share", "carol", nil)).OK()
	p.Run("hub", "revoke", "carol").Want(0)
	p.AnswerAtTerminal(returned.Get("approval"), "go", "")
	bob.Run("hub", "rotate").Want(0)
	bob.Run("hub", "rotate", "key").Want(0)
	p.Run("hub", "alias", "set", "other", "project").Want(0)
	p.Run("hub", "set", "admin_body_access", "on").Want(0)
	p.Run("hub", "leave").Want(0)
	h.Stop()
	database := rig.StartPostgres(t).URL
	p.Run("hub", "move", database).Want(0)

	rig.Must(t, os.RemoveAll(frozen()))
	rig.Must(t, os.CopyFS(frozen("entries"), os.DirFS(filepath.Join(p.Store(), "ledger"))))
	facts.Store.Head = keepBackup(p, "journal.db.gz", "backup")
	facts.Hub.Head = keepBackup(p, "hub.db.gz", "hub", "backup", "--database", database)
	encoded, err := json.Marshal(facts, jsontext.Multiline(true))
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(frozen("facts.json"), append(encoded, '\n'), 0o644))
}

// keepBackup freezes the file that a backup command writes, and returns its head.
func keepBackup(p *rig.Project, name string, command ...string) string {
	head := p.Run(append(command, p.Path("backup.db"), "--json")...).Want(0).JSON().Get("hash")
	database := []byte(p.Read("backup.db"))
	rig.Must(p.T, os.Remove(p.Path("backup.db")))
	for _, private := range []string{p.T.Name(), "lmcp_", "PRIVATE KEY", erased} {
		if bytes.Contains(database, []byte(private)) {
			p.T.Fatalf("%s holds %q", name, private)
		}
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(database)
	rig.Must(p.T, w.Close())
	rig.Must(p.T, os.WriteFile(frozen(name), packed.Bytes(), 0o644))
	return head
}

// handoffStory takes packets to each of their ends, and returns one that a has read.
func handoffStory(a, b rig.Agent) string {
	ask := a.Send(rig.Handoff("ask", "codex", nil))
	b.Open(ask)
	a.Open(b.Send(rig.Handoff("clarification", "", rig.Args{"parent": ask})))
	amended := a.Send(rig.Args{"id": ask, "known_failures": []string{"expected 200"}, "wait": 0})
	b.Open(amended)
	reply := b.Send(rig.Handoff("reply", "", rig.Args{"parent": amended}))
	a.Open(reply)

	draft := a.Call("handoff_send", rig.Handoff("share", "codex", nil)).OK().Get("id")
	a.Person.AnswerAtTerminal(a.Call("handoff_send", rig.Args{"id": draft, "summary": "Shorter", "wait": 0}).OK().Get("approval"), "deny", "")
	draft = a.Call("handoff_send", rig.Handoff("share", "codex", rig.Args{"title": "Recalled"})).OK().Get("id")
	a.Call("handoff_close", rig.Args{"id": draft, "outcome": "recalled"}).OK()
	b.Call("handoff_close", rig.Args{"id": a.Send(rig.Handoff("share", "codex", rig.Args{"title": "Unwanted"})), "outcome": "declined", "reason": "Not mine."}).OK()
	a.Call("handoff_send", rig.Handoff("share", "codex", rig.Args{"title": "Never sent", "expires_in": "1s"})).OK()
	a.Send(rig.Handoff("share", "codex", rig.Args{"title": "Never read", "expires_in": "3s"}))
	time.Sleep(3 * time.Second)
	a.Call("handoff_inbox", nil).OK()
	return reply
}

// tell has two agents do all that a team does, and notes the ids to read it by.
func (f *teamFacts) tell(a, b *rig.Server, nameOfB string) {
	do := func(s *rig.Server, tool string, args rig.Args) rig.JSON { return s.Call(tool, args).OK() }
	nameOfA := do(a, "status", nil).Get("agent")
	do(b, "agent_set", rig.Args{"profile": "Reviews Go."})
	do(b, "channel_set", rig.Args{"join": "#build"})
	f.Corrected, f.Redacted = a.Say("#build", "It is red"), a.Say(nameOfB, erased)
	do(a, "message_amend", rig.Args{"id": f.Corrected, "text": "It is grün"})
	do(b, "message_inbox", rig.Args{"ack": []string{f.Corrected}})
	do(b, "channel_set", rig.Args{"leave": "#build"})
	do(a, "channel_set", rig.Args{"mode": "managed", "floor": nameOfB, "phase": "Planning"})
	do(a, "channel_set", rig.Args{"mode": "group"})

	batch := do(a, "task_create", rig.Args{"workflow": "Release", "tasks": []rig.Args{{"title": "Build"}, {"title": "Ship", "depends_on": []string{"Build"}}}})
	f.Task = batch.Get("ids.0")
	do(a, "task_update", rig.Args{"id": "Release", "action": "pause"})
	do(a, "task_update", rig.Args{"id": "Release", "action": "resume"})
	do(a, "task_update", rig.Args{"id": batch.Get("ids.1"), "assignee": nameOfB})
	for _, id := range []string{f.Task, batch.Get("ids.1")} {
		do(b, "task_claim", rig.Args{"id": id})
		do(b, "task_update", rig.Args{"id": id, "progress": 50, "note": "Half way."})
		do(b, "task_complete", rig.Args{"id": id, "summary": "It builds.", "verification": "go build", "files": []string{"README.md"}})
	}
	do(a, "task_create", rig.Args{"workflow": "Dropped", "tasks": []rig.Args{{"title": "Port"}}})
	do(a, "task_update", rig.Args{"id": "Dropped", "action": "stop"})
	do(a, "lock_acquire", rig.Args{"paths": []string{"src/**"}})
	do(a, "lock_release", nil)
	for _, kind := range []string{"kb", "decision", "rule", "workspace"} {
		do(a, "note_write", rig.Args{"kind": kind, "name": "retries", "text": "Three at most."})
	}
	do(a, "note_write", rig.Args{"kind": "rule", "name": "retries", "version": 1, "active": false})
	f.Vote = do(a, "vote_call", rig.Args{"question": "Tabs?", "voters": []string{nameOfA, nameOfB}, "options": []string{"tabs", "spaces"}}).Get("id")
	do(a, "vote_cast", rig.Args{"id": f.Vote, "choice": "tabs"})
	do(b, "vote_cast", rig.Args{"id": f.Vote, "choice": "tabs"})

	do(a, "branch_fork", rig.Args{"name": "trial"})
	do(a, "agent_set", rig.Args{"branch": "trial"})
	do(a, "note_write", rig.Args{"kind": "kb", "name": "retries", "version": 1, "text": "Five at most."})
	do(a, "agent_set", rig.Args{"branch": "main"})
	do(a, "message_amend", rig.Args{"id": f.Redacted, "redact": true})
}
