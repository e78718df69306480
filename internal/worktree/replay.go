package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// Message returns that of a commit.
func (t *Trees) Message(ctx context.Context, commit string) (string, error) {
	c, err := t.repo.reader.Commit(ctx, commit)
	_, message, _ := strings.Cut(c.Data, "\n\n")
	return message, err
}

// Replays reports whether p, with those of others that fit, turns the files that they change from a commit's parent's into the commit's.
// It uses only the bases that others can fetch, so a patch that replays shows no text that the history lacks, but for a squash's steps.
func (t *Trees) Replays(ctx context.Context, commit string, p *patch.Patch, others []*patch.Patch) (bool, error) {
	c, err := t.repo.reader.Commit(ctx, commit)
	if err != nil {
		return false, err
	}
	at, rest, result := c.FirstParent(), append([]*patch.Patch{p}, others...), map[string]*patch.File{}
	for i := 0; i < len(rest); i++ {
		merged, err := t.mergeAsOthersWould(ctx, at, commit, *rest[i])
		if err != nil && !fault.Is(err, patch.Drifted) {
			return false, err
		}
		for _, change := range merged.Changes {
			result[change.Name] = change.New
		}
		if len(merged.Changes) > 0 {
			at, rest, i = merged.Commit, slices.Delete(rest, i, i+1), -1 // One that did not fit may now.
		}
	}
	if slices.Contains(rest, p) {
		return false, nil
	}
	committed, err := t.repo.filesAt(ctx, commit, slices.Collect(maps.Keys(result)))
	return err == nil && maps.EqualFunc(result, committed.base, same), err
}

// mergeAsOthersWould is [Trees.Merge] without p's base, unless that is pushed or in the history of commit.
func (t *Trees) mergeAsOthersWould(ctx context.Context, onto, commit string, p patch.Patch) (Merged, error) {
	if p.Base != "" && p.Base != onto {
		public, err := git.Local(t.repo.root).IsReachable(ctx, p.Base, commit, "--remotes")
		if err != nil {
			return Merged{}, err
		} else if !public {
			p.Base = ""
		}
	}
	return t.Merge(ctx, onto, &p)
}
