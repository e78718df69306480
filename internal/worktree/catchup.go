package worktree

import (
	"context"
	"fmt"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// CatchUp returns the git commands that bring a work tree with p's change, committed or not, to the commit
// that landed it on parent. Git is told where the change ends, or else further work on
// its lines would conflict with it. That may put a commit in the repository, on no branch.
func (t *Trees) CatchUp(ctx context.Context, p *patch.Patch, parent, commit string) (string, error) {
	rebase := fmt.Sprintf("git rebase --autostash %.12s", commit)
	if t.Head() == parent {
		return fmt.Sprintf("git reset %.12s", commit), nil
	}
	last, err := t.lastCommitOf(ctx, p, commit)
	if last != "" || err != nil {
		return fmt.Sprintf("git rebase --autostash --onto %.12s %.12s", commit, last), err
	}
	onHead, err := t.Merge(ctx, t.Head(), p)
	switch {
	case fault.Is(err, patch.Drifted) || err == nil && len(onHead.Changes) == 0: // It is committed.
		return rebase, nil
	case err != nil:
		return "", err
	}
	// The rebase drops this commit, since it then changes nothing.
	return fmt.Sprintf("git reset %.12s && %s", onHead.Commit, rebase), t.repo.store(ctx, t.repo.unsaved)
}

// lastCommitOf returns the commit of HEAD's history that is p's base with its change, if landed has that base too, or else "".
func (t *Trees) lastCommitOf(ctx context.Context, p *patch.Patch, landed string) (string, error) {
	cmd := git.Local(t.repo.root)
	if p.Base == "" || p.Base == t.Head() {
		return "", nil
	}
	if has, err := cmd.IsAncestor(ctx, p.Base, landed); !has {
		return "", err
	}
	proposed, err := t.Merge(ctx, p.Base, p)
	if err != nil {
		return "", err
	}
	out, err := cmd.Line(ctx, "rev-list", "--reverse", "--no-commit-header", "--format=%T %H", t.Head(), "^"+landed, "--")
	_, rest, _ := strings.Cut(out, proposed.Tree+" ")
	last, _, _ := strings.Cut(rest, "\n")
	return last, err
}
