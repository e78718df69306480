package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/rounds"
)

// CatchUp returns the git commands that bring a work tree with p's change, committed or not, to the commit that landed it
// on parent, or "" if they might lose or undo anything. Git is told where the change ends, or else further work beside
// its lines would conflict with it. That may put a commit in the repository, on no branch. Presence is what [Project.Has] says of p.
func (t *Trees) CatchUp(ctx context.Context, p *patch.Patch, presence rounds.Presence, parent, commit string) (string, error) {
	if safe, err := t.canCatchUp(ctx); !safe {
		return "", err
	}
	if last, err := t.lastCommitOf(ctx, p, commit); last != "" || err != nil {
		return fmt.Sprintf("git rebase --autostash --onto %.12s %.12s", commit, last), err
	}
	rebase := fmt.Sprintf("git rebase --autostash %.12s", commit)
	onHead, err := t.Merge(ctx, t.Head(), p)
	switch {
	case fault.Is(err, patch.Drifted):
		return "", nil
	case err != nil:
		return "", err
	case len(onHead.Changes) == 0: // It is committed.
		return rebase, nil
	}
	if has, err := t.filesHave(ctx, presence, onHead.Changes); !has {
		return "", err
	}
	if t.Head() == parent {
		return fmt.Sprintf("git reset %.12s", commit), nil
	}
	// The rebase drops this commit, since it then changes nothing.
	return fmt.Sprintf("git reset %.12s && %s", onHead.Commit, rebase), t.repo.store(ctx, t.repo.unsaved)
}

// canCatchUp reports whether git is at rest, and the index holds nothing that is in neither HEAD nor the files. A reset or a stash would drop that.
func (t *Trees) canCatchUp(ctx context.Context) (bool, error) {
	if t.InProgress() != "" {
		return false, nil
	}
	status, err := git.Local(t.repo.root).Records(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
	return err == nil && !slices.ContainsFunc(status, func(entry string) bool { return entry[0] != ' ' && entry[1] != ' ' }), err
}

// filesHave reports whether the work tree has all of some changes to HEAD, though perhaps with further edits.
func (t *Trees) filesHave(ctx context.Context, presence rounds.Presence, changes []patch.Change) (bool, error) {
	if presence != rounds.Unclear {
		return presence == rounds.Present, nil
	}
	open, err := t.project.open()
	if err != nil {
		return false, err
	}
	defer open.close()
	work := newReader(ctx, t.project.Root, open.files)
	for _, c := range changes {
		if file, err := work.read(c.Name); err != nil || !same(file, c.New) && !c.IsIn(file) {
			return false, err
		}
	}
	return true, nil
}

// lastCommitOf returns the commit of HEAD's history that is p's base with its change, if that base is where it left landed's, or else "".
func (t *Trees) lastCommitOf(ctx context.Context, p *patch.Patch, landed string) (string, error) {
	cmd := git.Local(t.repo.root)
	if p.Base == "" || p.Base == t.Head() {
		return "", nil
	}
	if fork, _ := cmd.Line(ctx, "merge-base", t.Head(), landed); fork != p.Base { // They may share no history.
		return "", nil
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
