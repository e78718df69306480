package worktree

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/rounds"
)

// GitDirs returns git's folder for this work tree, and the one that all the repository's work trees share.
func (t *Trees) GitDirs() (own, common string) {
	return filepath.Dir(t.repo.index), filepath.Dir(t.repo.objects)
}

// InProgress names what git is in the middle of in this work tree, or returns "".
func (t *Trees) InProgress() string {
	gitDir, _ := t.GitDirs()
	for _, state := range [][2]string{
		{"MERGE_HEAD", "a merge"}, {"CHERRY_PICK_HEAD", "a cherry-pick"}, {"REVERT_HEAD", "a revert"},
		{"sequencer", "a series of cherry-picks or reverts"}, {"rebase-merge", "a rebase"}, {"rebase-apply", "git am"},
	} {
		if _, err := os.Lstat(filepath.Join(gitDir, state[0])); err == nil {
			return state[1]
		}
	}
	return ""
}

// PrepareToCommit reads, in the background, the user's settings that a commit needs.
func (t *Trees) PrepareToCommit() { go t.repo.settings() } //nolint:errcheck // Commit gets the same result.

// Pause ends the git processes that read objects until the next read, so that they hold no pack open during a long wait.
func (t *Trees) Pause() { t.repo.closeReaders() }

// SignsCommits reports whether the user's settings say so. Signing may wait for a person.
func (t *Trees) SignsCommits() (bool, error) {
	settings, err := t.repo.settings()
	return settings.signs(), err
}

// Commit makes a commit of what was merged onto parent, which may be "". It is the user's, and signed if
// their settings say so. It and its files are then on disk. It may run beside [Trees.Advance].
func (t *Trees) Commit(ctx context.Context, m Merged, parent, message string) (commit string, err error) {
	settings, err := t.repo.settings()
	if err != nil {
		return "", err
	}
	first := m.objects[len(m.objects)-1:] // Git asks only that the top of the tree be there.
	if settings.hashesTwice() {
		first = m.objects
	}
	if err := t.repo.store(ctx, first); err != nil {
		return "", err
	}
	args := []string{"commit-tree", m.Tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	cmd := git.Local(t.repo.root).WithConfig("i18n.commitEncoding=UTF-8").WithInput(message)
	if settings.signs() { // The files come after the wait, in which "git gc" could prune them.
		if commit, err = cmd.Line(ctx, append(args, "-S")...); err != nil {
			return "", err
		}
		return commit, t.repo.store(ctx, m.objects)
	}
	err = together(
		func() error { return t.repo.store(ctx, m.objects) },
		func() (err error) {
			commit, err = cmd.Line(ctx, args...)
			return err
		},
	)
	return commit, err
}

// Between returns the changes from one commit, or from nothing for "", to its child.
func (t *Trees) Between(ctx context.Context, parent, child string) ([]patch.Change, error) {
	changed, err := git.Local(t.repo.root).WithEnv(noReplacing).Records(ctx, "diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", "--name-only", child)
	if err != nil {
		return nil, err
	}
	after, err := t.repo.filesAt(ctx, child, changed)
	if err != nil {
		return nil, err
	}
	names, before := slices.Sorted(maps.Keys(after.base)), &versions{}
	if parent != "" {
		if before, err = t.repo.filesAt(ctx, parent, names); err != nil {
			return nil, err
		}
	}
	changes := make([]patch.Change, len(names))
	for i, name := range names {
		changes[i] = patch.Change{Name: name, Old: before.base[name], New: after.base[name]}
	}
	return changes, nil
}

// Shows is [Project.Has] for a commit, or for nothing at all if that is "".
func (t *Trees) Shows(ctx context.Context, commit string, p *patch.Patch) (rounds.Presence, error) {
	if landable := p.Landable() == nil; commit == "" || !landable {
		return rounds.Absent, nil
	}
	if changes, _, err := t.place(ctx, commit, p); err == nil && len(changes) == 0 {
		return rounds.Present, nil
	}
	v, err := t.repo.versions(ctx, p.Base, p)
	if ignoreNoBase(err) != nil {
		return rounds.Unclear, err
	}
	return search{repo: t.repo, patch: p, v: v}.inHistory(ctx, commit)
}
