package ledger_test

import (
	"os"
	"path/filepath"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestEachSideIsToldWhatWaitsForIt(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	author, reviewer, bystander := p.Serve("claude-code"), p.Serve("codex"), p.Serve("cursor")
	propose := func(line string, args rig.Args) rig.JSON {
		args["rationale"], args["diff"] = "Why", rig.AddFile("a.txt", line)
		return author.Call("ledger_propose", args).OK()
	}
	first := propose("one", rig.Args{"to": "codex", "title": "Add a"}).Get("id")
	reviewer.Call("ledger_review", rig.Args{"target": first, "verdict": "rejected", "findings": []string{"No"}}).OK().WantNo("waiting")
	author.Call("status", nil).Want("waiting.reviews", "1", "needs_changes.0.id", first, "unread_verdicts.0", first).WantNo("ready_to_land")
	p.Run("hook", "claude").Want(0, "1 review (call status)")
	bystander.Call("ledger_show", rig.Args{"id": first}).OK().WantNo("waiting")
	author.Call("ledger_list", nil).Want("waiting.reviews", "1")

	// The revision goes to someone else, and still waits for the reviewer who rejected the first.
	second := propose("two", rig.Args{"revises": first, "to": "cursor"}).WantNo("waiting").Get("id")
	author.Call("status", nil).WantNo("needs_changes", "unread_verdicts")
	reviewer.Call("status", nil).WantLen("proposals", 1).Want("proposals.0.id", second, "proposals.0.revises", first)
	bystander.Call("ledger_review", rig.Args{"target": second, "verdict": "approved"}).OK()
	author.Call("status", nil).Want("waiting.reviews", "1").WantNo("ready_to_land")
	p.Run("hook", "codex").Want(0, "1 proposal (call status)")

	reviewer.Call("ledger_review", rig.Args{"target": second, "verdict": "approved"}).OK()
	author.Call("status", nil).Want("waiting.reviews", "2", "ready_to_land.0.id", second)
	bystander.Call("status", nil).Want("ready_to_land.0.id", second)
	reviewer.Call("status", nil).WantNo("proposals", "ready_to_land")
	p.Run("status").Want(0, "Ready to land", second)

	// The same change, proposed afresh and approved, is not ready while another's rejection of it stands.
	other := author.Call("ledger_propose", rig.Args{"to": "codex", "title": "b", "rationale": "Why", "diff": rig.AddFile("b.txt", "b")}).Get("id")
	reviewer.Call("ledger_review", rig.Args{"target": other, "verdict": "rejected", "findings": []string{"No"}}).OK()
	again := author.Call("ledger_propose", rig.Args{"to": "cursor", "title": "b again", "rationale": "Why", "diff": rig.AddFile("b.txt", "b")}).Get("id")
	bystander.Call("ledger_review", rig.Args{"target": again, "verdict": "approved"}).OK()
	author.Call("status", nil).WantLen("ready_to_land", 1).WantNo("more_ready_to_land")

	author.Call("ledger_land", rig.Args{"id": second}).OK().Want("waiting.reviews", "2")
	author.Call("status", nil).WantNo("ready_to_land").Want("unread_verdicts.0", again, "unread_verdicts.1", other)
	for state, id := range map[string]string{"landed": second, "superseded": first} {
		author.Call("ledger_list", rig.Args{"state": state}).WantLen("entries", 1).
			Want("count", "9", "resolution.rejected", "2", "resolution.proposals.0.id", id, "resolution.proposals.0.state", state)
	}
}

func TestVerdictThatASyncBringsIsNews(t *testing.T) {
	t.Parallel()
	alice, bob := rig.New(t), rig.New(t)
	bob.Git("config", "user.email", "bob@example.com")
	newMirror("team", alice, bob)
	a, b := alice.Serve("claude-code"), bob.Serve("codex")
	id := a.ProposeTo("bob", "Goes out").Get("id")
	a.Call("ledger_sync", nil).OK()
	b.Call("ledger_sync", nil).OK()
	b.Call("ledger_review", rig.Args{"target": id, "verdict": "rejected", "findings": []string{"No"}}).OK()
	b.Call("ledger_sync", nil).OK()
	a.Call("ledger_sync", nil).Want("waiting.reviews", "1")
	a.Call("ledger_withdraw", rig.Args{"id": id}).OK().WantNo("waiting")
	a.Call("ledger_sync", nil).Want("mirrors.0.records_sent", "1")
	b.Call("ledger_sync", nil).Want("mirrors.0.records_received", "1")
	bob.Run("list").Want(0).JSON().Want("count", "2", "resolution.proposals.0.state", "withdrawn")
}

func TestPagesOfAStateHoldWhileProposalsArrive(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	s := p.Serve("claude-code")
	older := s.ProposeTo("codex", "One").Get("id")
	s.ProposeTo("cursor", "For another")
	newer := s.ProposeTo("codex", "Two").Get("id")
	rig.Must(t, os.WriteFile(filepath.Join(p.Store(), "ledger", "stray.json"), nil, 0o600))
	page := func(cursor string) rig.JSON {
		return s.Call("ledger_list", rig.Args{"state": "open", "to": "codex", "limit": 1, "cursor": cursor}).Want("allOk", "false")
	}
	cursor := page("").Want("entries.0.file", "stray.json").Get("next_cursor")
	cursor = page(cursor).Want("entries.0.id", newer).Get("next_cursor")
	s.ProposeTo("codex", "Three")
	page(cursor).Want("entries.0.id", older).WantNo("next_cursor")
	s.Call("ledger_list", rig.Args{"state": "open", "cursor": "ldg-0000000000000000"}).Refused("invalid-argument")
}
