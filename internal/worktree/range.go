package worktree

import (
	"cmp"
	"context"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
)

// rangeEnds returns the commits at which a range's work starts and ends. The
// start is "" for a repository's first commit.
func (c *capture) rangeEnds(ctx context.Context) (base, to string, err error) {
	rev, single := strings.CutSuffix(c.Source, "^!")
	left, right, isRange := strings.Cut(c.Source, "..")
	switch {
	case !single && !isRange:
		err = fault.Invalid("Give a range: main..HEAD for a branch's own work, or HEAD^! for one commit.",
			"git_diff %.200q is not worktree, staged or a revision range", c.Source)
	case len(c.NewFiles) > 0:
		err = fault.Invalid("Commit the files first, or use git_diff worktree.", "new_files cannot add to a range of commits")
	case single:
		base, to, err = c.commitEnds(ctx, rev)
	default:
		base, to, err = c.branchEnds(ctx, left, strings.TrimPrefix(right, "."))
	}
	if err == nil && to == c.head {
		err = c.readStatus(ctx)
	}
	return base, to, err
}

// commitEnds returns a commit's first parent, and the commit. It reads the
// commit itself, since a shallow clone passes its oldest off as a root.
func (c *capture) commitEnds(ctx context.Context, rev string) (parent, commit string, err error) {
	if commit, err = c.resolve(ctx, rev); err != nil {
		return "", "", err
	}
	text, err := c.inProject().Line(ctx, "cat-file", "commit", commit)
	if fields := strings.Fields(text); err == nil && len(fields) > 3 && fields[2] == "parent" {
		parent, err = c.resolve(ctx, fields[3])
	}
	return parent, commit, err
}

// branchEnds returns the last commit that left and right share, and right.
// Comparing with left itself would take back whatever left has gained since.
func (c *capture) branchEnds(ctx context.Context, left, right string) (base, to string, err error) {
	if left, err = c.resolve(ctx, left); err != nil {
		return "", "", err
	}
	if to, err = c.resolve(ctx, right); err != nil {
		return "", "", err
	}
	base, err = c.inProject().Line(ctx, "merge-base", "--all", left, to)
	switch {
	case git.ExitCode(err) == 1:
		err = fault.Invalid("In a shallow clone, fetch more with `git fetch --unshallow`.", "git_diff: the two ends of %.200q share no history", c.Source)
	case strings.Contains(base, "\n"):
		err = fault.Invalid("Merge the first into the second, or rebase the second, and propose again.",
			"git_diff: the two ends of %.200q have merged each other, so no one diff is the work that only the second has", c.Source)
	}
	return base, to, err
}

// resolve returns the id of the commit that rev names. The name goes to git as
// input, where it cannot be taken for an option.
func (r *repo) resolve(ctx context.Context, rev string) (string, error) {
	rev = cmp.Or(rev, "HEAD")
	if rev == "HEAD" && r.head != "" {
		return r.head, nil
	}
	if !strings.ContainsAny(rev, ":\r\n\x00") {
		id, err := r.inProject().WithInput(rev+"^{commit}\n").Line(ctx, "cat-file", "--batch-check=%(objectname)")
		if err != nil || !strings.Contains(id, " ") {
			return id, err
		}
	}
	return "", fault.Invalid("Check the name with `git log`; a remote's branch may need `git fetch` first.", "git_diff: this repository has no commit %.200q", rev)
}
