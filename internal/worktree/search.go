package worktree

import (
	"context"
	"strings"
	"time"

	"ledger-mcp/internal/git"
)

// LinesWith returns the lines of a commit's files that hold any of the strings
// sought. If git fails, takes too long or finds too much, it may return none.
func LinesWith(ctx context.Context, root, commit string, sought []string) string {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	// The strings may be secrets, so they stay off the command line.
	grep := git.Command{Dir: root, Limit: 32 << 20}.WithInput(strings.Join(sought, "\n") + "\n")
	lines, _ := grep.Run(ctx, "grep", "--text", "-h", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules", "-F", "-f", "-", commit, "--")
	return string(lines)
}

// LastPushed returns commit if a branch of remote has it, as last fetched, and else
// a nearest ancestor that one has. It returns "" if there is none, or git cannot tell.
func LastPushed(ctx context.Context, root, commit, remote string) string {
	unpushed, err := git.Line(ctx, root, "rev-list", "--boundary", commit, "--not", "--remotes="+remote, "--")
	if err == nil && unpushed == "" {
		return commit
	}
	_, boundary, _ := strings.Cut(unpushed, "-")
	ancestor, _, _ := strings.Cut(boundary, "\n")
	return ancestor
}
