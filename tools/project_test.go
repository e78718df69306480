package tools_test

import (
	"os"
	"path/filepath"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestAStoreInDoubtIsRefusedAtEveryCall(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Write(".ledger-mcp/journal.lock", "")
	p.Write(".git/index", "damaged")
	s := p.Serve("codex")
	for range 2 {
		s.Call("ask", rig.Args{"question": "Ship it?", "wait": 0}).Refused("no-project")
	}
	p.Run("ask", "Ship it?", "--timeout", "1ms").Want(1, "came with the repository")
	if strays, _ := filepath.Glob(p.Path("journal*")); strays != nil {
		t.Errorf("the work tree has %v", strays)
	}
}

func TestAServerThatStartedBeforeItsProjectNamesIt(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	proposal := rig.Args{"to": "alice/project", "title": "T", "rationale": "R"}
	rig.Must(t, os.Rename(p.Path(".git"), p.Path("later")))
	s := p.Serve("codex")
	s.Call("ledger_propose", proposal)
	rig.Must(t, os.Rename(p.Path("later"), p.Path(".git")))
	p.Run("show", s.Call("ledger_propose", proposal).OK().Get("id")).Want(0, "From alice/project/codex")
}
