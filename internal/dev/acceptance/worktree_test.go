package acceptance

import (
	"os"
	"path/filepath"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestClaudeCodeProposesAndLandsInTheWorktreeThatItEnters(t *testing.T) {
	offline(t, func() {
		p := installed(t, "claude")
		p.Write("a.txt", "one\n")
		p.Commit()
		s := claude(t, p, "Work in a worktree.", nil)
		s.Call("status", nil).Want("agent", "claude-code", "tree", p.Dir)
		s.Call("EnterWorktree", rig.Args{"name": "fix"})
		entered := p.In(filepath.Join(p.Dir, ".claude", "worktrees", "fix"))
		s.Call("status", nil).Want("agent", "claude-code", "tree", entered.Dir)

		entered.Write("new.txt", "new\n")
		id := s.Call("ledger_propose", rig.Args{"to": "codex", "title": "Add", "rationale": "Needed", "git_diff": "worktree", "new_files": []string{"new.txt"}}).
			Want("tree", entered.Dir).OK().Get("id")
		rig.Must(t, os.Remove(entered.Path("new.txt")))
		p.Serve("codex").Call("ledger_review", rig.Args{"target": id, "verdict": "approved"}).OK()
		s.Call("ledger_land", rig.Args{"id": id}).Want("tree", entered.Dir).OK()
		rig.Contains(t, entered.Read("new.txt"), "new")
		if _, err := os.Stat(p.Path("new.txt")); err == nil {
			t.Error("it landed in the main work tree too")
		}
		s.finish()
	})
}
