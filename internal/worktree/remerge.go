package worktree

import (
	"context"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
)

// Remerge returns the tree that merging some commits gives, or "" if they
// conflict. No setting or attribute shapes the merge. It needs git 2.38.
func (t *Trees) Remerge(ctx context.Context, commits []string) (tree string, err error) {
	const conflict, badUsage = 1, 129
	s, err := t.repo.openScratch()
	if err != nil {
		return "", err
	}
	if err := s.write(map[string]string{"info/attributes": "* !merge !diff " + noConversions + "\n"}); err != nil {
		return "", err
	}
	cmd := s.git().WithConfig("user.name=ledger-mcp", "user.email=ledger-mcp")
	ours := commits[0]
	for i, theirs := range commits[1:] {
		if i > 0 {
			if ours, err = cmd.Line(ctx, "commit-tree", "-m", subject, "-p", ours, "-p", commits[i], tree); err != nil {
				return "", err
			}
		}
		switch tree, err = cmd.Line(ctx, "merge-tree", "--write-tree", "--no-messages", "--allow-unrelated-histories", ours, theirs); {
		case git.ExitCode(err) == conflict:
			return "", nil
		case git.ExitCode(err) == badUsage:
			return "", fault.New(git.Failed, "this git cannot redo a merge").WithHint("Install git 2.38 or later.")
		case err != nil:
			return "", err
		}
	}
	return tree, nil
}
