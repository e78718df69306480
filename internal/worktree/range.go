package worktree

import (
	"cmp"
	"context"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
)

// rangeEnds returns the commits at which the selected range's work starts and
// ends, in the repository at root. The start is "" for a repository's first commit.
func (s Selection) rangeEnds(ctx context.Context, root string) (base, to string, err error) {
	rev, single := strings.CutSuffix(s.Source, "^!")
	left, right, isRange := strings.Cut(s.Source, "..")
	switch {
	case !single && !isRange:
		return "", "", fault.Invalid("Give a range: main..HEAD for a branch's own work, or HEAD^! for one commit.",
			"git_diff %.200q is not worktree, staged or a revision range", s.Source)
	case len(s.NewFiles) > 0:
		return "", "", fault.Invalid("Commit the files first, or use git_diff worktree.", "new_files cannot add to a range of commits")
	case single:
		return commitEnds(ctx, root, cmp.Or(rev, "HEAD"))
	}
	return s.branchEnds(ctx, root, cmp.Or(left, "HEAD"), cmp.Or(strings.TrimPrefix(right, "."), "HEAD"))
}

// commitEnds returns a commit's first parent, and the commit.
func commitEnds(ctx context.Context, root, rev string) (parent, commit string, err error) {
	ids, err := resolve(ctx, root, rev, rev+"^")
	switch len(ids) {
	case 0:
		return "", "", err
	case 2:
		return ids[1], ids[0], nil
	}
	// Only the commit itself shows whether it has a parent: a shallow clone passes its oldest off as a root.
	text, err := git.Line(ctx, root, "cat-file", "commit", ids[0])
	fields := strings.Fields(text)
	if err != nil || len(fields) < 4 || fields[2] != "parent" {
		return "", ids[0], err
	}
	if _, err := resolve(ctx, root, fields[3]); err != nil {
		return "", "", err
	}
	return fields[3], ids[0], nil
}

// branchEnds returns the last commit that left and right share, and right.
// Comparing with left itself would take back whatever left has gained since.
func (s Selection) branchEnds(ctx context.Context, root, left, right string) (base, to string, err error) {
	ids, err := resolve(ctx, root, left, right)
	if err != nil {
		return "", "", err
	}
	base, err = git.Line(ctx, root, "merge-base", "--all", ids[0], ids[1])
	switch {
	case git.ExitCode(err) == 1:
		err = fault.Invalid("In a shallow clone, fetch more with `git fetch --unshallow`.", "git_diff: the two ends of %.200q share no history", s.Source)
	case strings.Contains(base, "\n"):
		err = fault.Invalid("Merge the first into the second, or rebase the second, and propose again.",
			"git_diff: the two ends of %.200q have merged each other, so no one diff is the work that only the second has", s.Source)
	}
	return base, ids[1], err
}

// resolve returns the ids of the commits that revs name, up to the first that names
// none, which it refuses. They go to git as input, where none can be taken for an option.
func resolve(ctx context.Context, root string, revs ...string) (ids []string, err error) {
	var input strings.Builder
	for _, rev := range revs {
		if strings.ContainsAny(rev, ":\r\n\x00") {
			return nil, noCommit(rev)
		}
		input.WriteString(rev + "^{commit}\n")
	}
	out, err := git.Command{Dir: root}.WithInput(input.String()).Line(ctx, "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	for id := range strings.SplitSeq(out, "\n") {
		if strings.Contains(id, " ") { // "NAME missing", or "NAME ambiguous"
			return ids, noCommit(revs[len(ids)])
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func noCommit(rev string) error {
	return fault.Invalid("Check the name with `git log`; a remote's branch may need `git fetch` first.", "git_diff: this repository has no commit %.200q", rev)
}
