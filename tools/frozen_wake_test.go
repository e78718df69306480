//go:build unix

package tools_test

import (
	"flag"
	"fmt"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

var freezeWakes = flag.Bool("freeze-wakes", false, "replace testdata/frozen/wakes.db.gz")

// TestFreezeWakes makes a journal whose window "frozen" has been woken up to its cap.
func TestFreezeWakes(t *testing.T) {
	if !*freezeWakes {
		t.Skip("runs with -freeze-wakes")
	}
	p := rig.New(t)
	giveFrozenKey(p)
	checker := slowlyChecked(p)
	checker.collectLate(checker.approved("1"))
	w := codexWindow(p, "frozen", "exec")
	for i := range 12 {
		p.Decide(w.Call("ask", rig.Args{"question": fmt.Sprint("Step ", i, "?"), "wait": 0}).Get("id"), "go")
		w.wantReply("Stop", nil, "ledger-mcp")
		if i == 0 {
			w.wantReply("UserPromptSubmit", rig.Args{"prompt": "Go on"})
		}
	}
	keepBackup(p, "wakes.db.gz", "backup")
}

func TestFrozenWakesOpenWhole(t *testing.T) {
	t.Parallel()
	p := thaw(t, "wakes.db.gz", (*rig.Project).Store)
	p.Run("check").Want(0)
	w := window{Project: p, client: "codex", session: "frozen"}
	w.wantReply("Stop", nil)
	w.wantReply("UserPromptSubmit", rig.Args{"prompt": "Go on"})
	w.wantReply("Stop", nil, "New for you: 1 answer ")
}
