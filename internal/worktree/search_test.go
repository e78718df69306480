//go:build unix

package worktree_test

import (
	"os"
	"strings"
	"testing"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/secret"
)

// This measures the figures in docs/secrets.md. It prints where a finding is, and never its value.
func TestTheScannerStopsFewCommits(t *testing.T) {
	repo := os.Getenv("LEDGER_MCP_TEST_HISTORY")
	if repo == "" {
		t.Skip("LEDGER_MCP_TEST_HISTORY names no repository")
	}
	commits, err := git.Line(t.Context(), repo, "rev-list", "--no-merges", "--min-parents=1", "--max-count=1000", "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	var read, unreadable, leaving, staying int
	for commit := range strings.FieldsSeq(commits) {
		diff, err := git.Run(t.Context(), repo, "diff-tree", "-p", "-M", "--binary", commit+"^", commit)
		fields, undecoded := secret.DiffFields("diff", string(diff))
		if err != nil || undecoded != nil {
			unreadable++
			continue
		}
		read++
		findings := secret.Scan(fields...)
		if findings == nil {
			continue
		}
		leaving++
		leaks := secret.Uncommitted(fields, findings, func(sought []string) string { return worktree.LinesWith(t.Context(), repo, commit+"^", sought) })
		if len(leaks) > 0 {
			staying++
			t.Logf("%s: %s, rule %s", commit, leaks[0].Place(), leaks[0].Rule)
		}
	}
	t.Logf("of %d commits, %d are stopped within the project and %d on leaving it; %d more could not be read", read, staying, leaving, unreadable)
	if read == 0 || 100*staying > read {
		t.Error("the aim is at most 1 in 100")
	}
}
