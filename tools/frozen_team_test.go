//go:build unix

package tools_test

import (
	"flag"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

var freezeEndings = flag.Bool("freeze-endings", false, "replace testdata/frozen/endings.db.gz")

// TestFreezeEndings makes a journal with a removed rule, a completed session and a review that its hub heard of late.
func TestFreezeEndings(t *testing.T) {
	if !*freezeEndings {
		t.Skip("runs with -freeze-endings")
	}
	p := rig.New(t)
	giveFrozenKey(p)
	a := p.Agent("claude-code")
	a.Call("note_write", rig.Args{"kind": "rule", "name": "retries", "text": "Three at most."}).OK()
	a.Call("note_write", rig.Args{"kind": "rule", "name": "retries", "version": 1, "remove": true}).OK()
	proposal := a.Call("ledger_propose", rig.Args{"to": "app", "title": "Raise the limit", "rationale": "One is too few.", "diff": rig.AddFile("limit", "3")}).OK().Get("id")
	rig.Must(t, a.Close())

	h := p.StartHub()
	h.Stop()
	p.Serve("codex").Call("ledger_review", rig.Args{"target": proposal, "verdict": "approved"}).OK()
	h.Start()
	rig.Eventually(t, "the review is reported", func() bool { return strings.Contains(p.Run("log", "--local", "--json").Stdout, "review.reported") })
	keepBackup(p, "endings.db.gz", "backup")
}

func TestFrozenEndingsOpenWhole(t *testing.T) {
	t.Parallel()
	p := thaw(t, "endings.db.gz", (*rig.Project).Store)
	p.Run("check").Want(0)
	p.Run("call", "note_write", `{"kind": "rule", "name": "retries", "text": "Four at most."}`).Want(0, `"version":1`)
}
