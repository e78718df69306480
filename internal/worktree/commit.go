package worktree

import (
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/rounds"
)

// GitDirs returns git's folder for this work tree, and the one that all the repository's work trees share.
func (t *Trees) GitDirs() (own, common string) {
	return filepath.Dir(t.repo.index), filepath.Dir(t.repo.objects)
}

// Commit makes a commit of a tree, as the user and signed if their settings say so. Its parent
// may be "". It reaches the project's repository with all its files at once, and only after
// the signing, which may wait for a person: a "git gc" meanwhile finds nothing to prune.
func (t *Trees) Commit(ctx context.Context, tree, parent, message string) (string, error) {
	sign, err := t.repo.inProject().Line(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
	if err != nil {
		return "", err
	}
	args, known := []string{"commit-tree", tree}, []string{}
	if parent != "" {
		args, known = append(args, "-p", parent), append(known, "^"+parent)
	}
	if sign == "true" {
		args = append(args, "-S")
	}
	commit, err := t.repo.inProject().WithConfig("i18n.commitEncoding=UTF-8").WithInput(message).Line(ctx, args...)
	if err != nil {
		return "", err
	}
	return commit, t.copyToProject(ctx, append(known, commit)...)
}

// packFrom is the number of objects from which they are kept as a pack, as "git fetch" does. That takes two syncs, not one for each.
const packFrom = 100

// copyToProject copies to the project's repository, durably, what the revisions reach in the throwaway one.
func (t *Trees) copyToProject(ctx context.Context, revisions ...string) error {
	// The throwaway repository does not know where a shallow clone's history ends, so it must not walk that.
	cmd := t.repo.inScratch().WithEnv("GIT_SHALLOW_FILE=" + filepath.Join(filepath.Dir(t.repo.objects), "shallow")).WithInput(strings.Join(revisions, "\n") + "\n")
	pack, err := cmd.Run(ctx, "pack-objects", "--quiet", "--revs", "--local", "--missing=allow-any", "--window=0", "--threads=1", "--stdout")
	if err != nil {
		return err
	}
	project := git.Local(t.repo.root)
	project.Stdin = bytes.NewReader(pack)
	store := []string{"unpack-objects", "-q"}
	if objects := binary.BigEndian.Uint32(pack[8:]); objects >= packFrom { // The count follows the signature and the version.
		store = []string{"index-pack", "--stdin"}
	}
	_, err = project.Run(ctx, store...)
	return err
}

// Between returns the changes from one commit, or from nothing for "", to its child.
func (t *Trees) Between(ctx context.Context, parent, child string) ([]patch.Change, error) {
	changed, err := t.repo.inScratch().Records(ctx, "diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", "--name-only", child)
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
	at := *t.repo
	at.head = commit
	v, err := at.versions(ctx, p.Base, p)
	if ignoreNoBase(err) != nil {
		return rounds.Unclear, err
	}
	return search{repo: &at, patch: p, v: v}.inHistory(ctx)
}
