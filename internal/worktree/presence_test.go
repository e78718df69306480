package worktree_test

import (
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/rounds"
)

// Each history is a list of commits. A commit is the file's lines, a letter for each;
// the change under test is from abcdefghijkl to abXdefghijYl.
func TestWhetherATreeHasAChange(t *testing.T) {
	for name, test := range map[string]struct {
		history string
		want    rounds.Presence
	}{
		"never landed":                        {"", rounds.Absent},
		"never landed, its context edited":    {"1bcdefghijkl", rounds.Absent},
		"another change to its lines":         {"abZdefghijkl", rounds.Unclear},
		"only half of it":                     {"abXdefghijkl", rounds.Unclear},
		"landed":                              {"abXdefghijYl", rounds.Present},
		"merged into other context, edited":   {"1bcdefghijkl 1bXdefghijYl 1bZdefghijYl", rounds.Present},
		"half of it undone":                   {"abXdefghijYl abcdefghijYl", rounds.Present},
		"reverted":                            {"abXdefghijYl abcdefghijkl", rounds.Absent},
		"reverted in other context":           {"abXdefghijYl 1bXdefghijYl 1bcdefghijkl", rounds.Absent},
		"reverted in other context, edited":   {"abXdefghijYl 1bXdefghijYl 1bcdefghijkl 1bZdefghijkl", rounds.Unclear},
		"reverted, landed again, then edited": {"abXdefghijYl abcdefghijkl abXdefghijYl abZdefghijYl", rounds.Present},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := rig.New(t)
			write := func(letters string) { p.Write("file", strings.Join(strings.Split(letters, ""), "\n")+"\n") }
			write("abcdefghijkl")
			p.Commit()
			write("abXdefghijYl")
			captured := rig.Value(worktree.Capture(t.Context(), p.Dir, worktree.Selection{Source: "worktree"}))
			change := rig.Value(patch.Parse(captured.Diff))
			change.Base = captured.Base
			p.Git("restore", "file")
			for letters := range strings.FieldsSeq(test.history) {
				write(letters)
				p.Commit()
			}
			got, err := worktree.Project{Root: p.Dir, Store: p.Store()}.Has(t.Context(), change)
			if got != test.want || err != nil {
				t.Errorf("got %d, %v; want %d", got, err, test.want)
			}
		})
	}
}
