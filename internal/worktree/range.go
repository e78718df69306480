package worktree

import (
	"cmp"
	"context"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
)

// rangeEnds returns the commits at which the selected range's work starts and ends. The start is "" for a repository's first commit.
func (c *capture) rangeEnds(ctx context.Context) (base, to string, err error) {
	rev, single := strings.CutSuffix(c.Source, "^!")
	left, right, isRange := strings.Cut(c.Source, "..")
	names := namesIn(c.root)
	defer names.Close()
	switch {
	case !single && !isRange:
		return "", "", fault.Invalid("Give a range: main..HEAD for a branch's own work, or HEAD^! for one commit.",
			"git_diff %.200q is not worktree, staged or a revision range", c.Source)
	case len(c.NewFiles) > 0:
		return "", "", fault.Invalid("Commit the files first, or use git_diff worktree.", "new_files cannot add to a range of commits")
	case single:
		return names.commitEnds(ctx, cmp.Or(rev, "HEAD"))
	}
	return c.branchEnds(ctx, names, cmp.Or(left, "HEAD"), cmp.Or(strings.TrimPrefix(right, "."), "HEAD"))
}

// revisions reads the names of commits as the user's own git does: it follows their replace refs and grafts, and may fetch.
type revisions struct{ *git.Reader }

func namesIn(root string) revisions { return revisions{git.Command{Dir: root}.Reader()} }

// commitEnds returns a commit's first parent, and the commit.
func (r revisions) commitEnds(ctx context.Context, rev string) (parent, to string, err error) {
	commit, err := r.resolve(ctx, rev)
	if err != nil {
		return "", "", err
	}
	first, err := r.resolve(ctx, commit.ID+"^")
	switch {
	case !fault.Is(err, fault.InvalidArgument):
	case commit.FirstParent() == "":
		err = nil
	default: // A shallow clone passes its oldest commit off as a root.
		first, err = r.resolve(ctx, commit.FirstParent())
	}
	return first.ID, commit.ID, err
}

// branchEnds returns the last commit that left and right share, and right.
// Comparing with left itself would take back whatever left has gained since.
func (c *capture) branchEnds(ctx context.Context, names revisions, left, right string) (base, to string, err error) {
	other, leftErr := names.resolve(ctx, left)
	tip, err := names.resolve(ctx, right)
	if err := cmp.Or(leftErr, err); err != nil {
		return "", "", err
	}
	base, err = git.Line(ctx, c.root, "merge-base", "--all", other.ID, tip.ID)
	switch {
	case git.ExitCode(err) == 1:
		err = fault.Invalid("In a shallow clone, fetch more with `git fetch --unshallow`.", "git_diff: the two ends of %.200q share no history", c.Source)
	case strings.Contains(base, "\n"):
		err = fault.Invalid("Merge the first into the second, or rebase the second, and propose again.",
			"git_diff: the two ends of %.200q have merged each other, so no one diff is the work that only the second has", c.Source)
	}
	return base, tip.ID, err
}

// resolve returns the commit that rev names. That goes to git as input, where it cannot be taken for an option.
func (r revisions) resolve(ctx context.Context, rev string) (commit gitobject.Object, err error) {
	if strings.ContainsAny(rev, ":\r\n\x00") {
		return commit, noCommit(rev)
	}
	found, err := r.Read(ctx, 0, rev+"^{commit}")
	if err != nil {
		return commit, err
	}
	if found[0].ID == "" {
		return commit, noCommit(rev)
	}
	return found[0], nil
}

func noCommit(rev string) error {
	return fault.Invalid("Check the name with `git log`; a remote's branch may need `git fetch` first.", "git_diff: this repository has no commit %.200q", rev)
}
