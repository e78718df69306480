//go:build unix

package ledger_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// editAtRandom makes, edits, moves, removes or changes the mode of a few files.
func editAtRandom(p *rig.Project, r *rand.Rand) {
	names := []string{"a", "b c.txt", "d/é", `d/"q"`, "d/e/-f", "tab\there"}
	lines := []string{"one\n", "two\n", "two\n", "\n", "crlf\r\n", "--- a/a\n", "@@ -1 +1 @@\n", "caf\xe9\n", "\x00\x01", "no end"}
	for range 4 {
		name := names[r.IntN(len(names))]
		old, err := os.ReadFile(p.Path(name))
		switch move := r.IntN(8); {
		case err == nil && move == 0:
			rig.Must(p.T, os.Remove(p.Path(name)))
		case err == nil && move == 1:
			rig.Must(p.T, os.Chmod(p.Path(name), 0o755))
		case err == nil && move == 2:
			rig.Must(p.T, os.Rename(p.Path(name), p.Path(names[r.IntN(2)])))
		default:
			content := slices.Collect(strings.Lines(string(old)))
			for range 1 + r.IntN(4) {
				at := r.IntN(len(content) + 1)
				content = slices.Replace(content, at, min(at+r.IntN(2), len(content)), lines[r.IntN(len(lines))])
			}
			p.Write(name, strings.Join(content, ""))
		}
	}
}

func TestRandomEditsCrossThroughTheTools(t *testing.T) {
	t.Parallel()
	from, to := rig.New(t), rig.New(t)
	author, lander, r := from.Serve("claude-code"), to.Serve("codex"), rand.New(rand.NewPCG(7, 8))
	for round := range 12 {
		editAtRandom(from, r)
		from.Git("add", "-A")
		source := []string{"worktree", "staged", "HEAD^!"}[round%3]
		if source == "HEAD^!" {
			from.Commit()
		}
		entry := author.Call("ledger_propose", rig.Args{"to": "app", "title": "Edit", "rationale": "Chance", "git_diff": source}).OK().At("entry")
		id := lander.Call("ledger_import", rig.Args{"text": "Here it is:\r\n```json\r\n" + entry.String() + "\r\n```\r\n"}).OK().Get("id")
		lander.Call("ledger_review", rig.Args{"target": id, "verdict": "approved"}).OK()
		lander.Call("ledger_land", rig.Args{"id": id}).OK().WantNo("already_applied")
		lander.Call("ledger_land", rig.Args{"id": id}).Want("ok", "true", "already_applied", "true")
		from.Commit()
		to.Commit()
		if from.Git("rev-parse", "HEAD^{tree}") != to.Git("rev-parse", "HEAD^{tree}") {
			t.Fatalf("round %d: the trees differ after\n%s", round, entry.Get("suggestedDiff"))
		}
	}
}
