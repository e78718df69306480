package acceptance

import (
	"strings"
	"sync"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

const (
	edited  = "# project\n\nCheckout retries three times: «é»\t\\n.\n"
	finding = "Retries have no backoff."
)

// reader is a person who says go to every form, and remembers what it showed.
type reader struct {
	mu   sync.Mutex
	read []string
}

func (r *reader) approve(message string) rig.Args {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.read = append(r.read, message)
	return rig.Args{"decision": "go"}
}

// forms returns the texts that were shown since it was last called.
func (r *reader) forms() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	text := strings.Join(r.read, "\n")
	r.read = nil
	return text
}

func share(to string, wait float64) rig.Args {
	return rig.Args{"type": "share", "to": to, "title": "Backoff", "summary": "See the finding.", "finding": finding, "wait": wait}
}

// Two people have a home, a repository and a client each, and share a mirror.
func TestOneClientProposesAndTheOtherLands(t *testing.T) {
	offline(t, func() {
		alice, bob := installed(t, "claude"), installed(t, "codex")
		bob.Git("config", "user.email", "bob@example.com")
		mirror := t.TempDir()
		alice.Git("init", "-q", "--bare", mirror)
		for name, pair := range map[string][2]*rig.Project{"alice/*": {bob, alice}, "bob/*": {alice, bob}} {
			pair[0].Run("remote", "add", "team", mirror).Want(0)
			pair[0].Pipe(pair[1].Run("key").Stdout, "trust", "add", name).Want(0)
		}
		var desk reader
		alices, bobs := claude(t, alice, "go", nil), codex(t, bob, desk.approve)
		change := func(author, reviewer *session, from, to *rig.Project, address, content string) {
			from.Write("README.md", content)
			id := author.Call("ledger_propose", rig.Args{"to": address, "title": "Say so", "rationale": "It does", "git_diff": "worktree"}).OK().Get("id")
			author.Call("ledger_sync", rig.Args{}).Want("mirrors.0.ok", "true", "unsent", "[]")
			reviewer.Call("ledger_sync", rig.Args{}).Want("mirrors.0.ok", "true")
			reviewer.Call("ledger_verify", rig.Args{"id": id}).OK().Want("signer.status", "trusted")
			reviewer.Call("ledger_review", rig.Args{"target": id, "verdict": "approved"}).OK()
			reviewer.Call("ledger_land", rig.Args{"id": id}).OK().Want("resolution", "approved")
			if got := to.Read("README.md"); got != content {
				t.Fatalf("landed %q, want %q", got, content)
			}
			from.Commit()
			to.Commit()
		}
		change(alices, bobs, alice, bob, "bob/project", edited)
		rig.Contains(t, desk.forms(), "ledger_sync", "ledger_land")
		change(bobs, alices, bob, alice, "alice/project", edited+"And then gives up.\n")
		alices.finish()
		bobs.finish()
	})
}

func TestAHandoffPassesEachClientsForm(t *testing.T) {
	offline(t, func() {
		p := installed(t, "claude", "codex")
		var desk reader
		sessions := map[string]*session{"claude-code": claude(t, p, "go", desk.approve), "codex": codex(t, p, desk.approve)}
		for from, to := range map[string]string{"claude-code": "codex", "codex": "claude-code"} {
			id := sessions[from].Call("handoff_send", share(to, 25)).Want("status", "delivered").Get("id")
			rig.Contains(t, desk.forms(), from, finding, "covers both ends")
			if inbox := sessions[to].Call("handoff_inbox", rig.Args{}).String(); !strings.Contains(inbox, id) || strings.Contains(inbox, finding) {
				t.Fatalf("%s's inbox must have the id and not the body: %s", to, inbox)
			}
			rig.Contains(t, sessions[to].Call("handoff_open", rig.Args{"id": id}).OK().Get("context"), "<untrusted", finding)
		}
		for _, s := range sessions {
			s.finish()
		}
	})
}

// With no person there, each client still declares forms, and dismisses them itself.
func TestHeadlessAHandoffStaysPending(t *testing.T) {
	offline(t, func() {
		p := installed(t, "claude", "codex")
		cursor := p.ServeWith(approving("cursor"))
		for name, s := range map[string]*session{"claude-code": claude(t, p, "go", nil), "codex": codexExec(t, p, openAI{})} {
			sent := s.Call("handoff_send", share("cursor", 0.1)).Want("status", "pending_sender_approval")
			rig.Contains(t, sent.String(), "ledger-mcp answer")
			cursor.Call("handoff_inbox", rig.Args{}).WantLen("packets", 0)

			incoming := share("any", 25)
			incoming["finding"] = "For a person's eyes first."
			id := cursor.Call("handoff_send", incoming).Want("status", "delivered").Get("id")
			opened := s.Call("handoff_open", rig.Args{"id": id, "wait": 0.1}).WantNo("context")
			rig.Contains(t, opened.String(), "ledger-mcp answer")
			if strings.Contains(s.shown.String(), "eyes first") {
				t.Fatalf("%s's model was shown a body that no person approved", name)
			}
			cursor.Call("handoff_close", rig.Args{"id": id, "outcome": "recalled"}).OK()
			s.finish()
		}
	})
}
