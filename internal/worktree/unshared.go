package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/gitobject"
)

// Unshared is a selection that starts before the commits which its reader lacks.
type Unshared struct {
	// Source is as in a [Selection], or a commit such as main: all since HEAD left that.
	Source   string
	NewFiles []string
	// Elsewhere is set if the reader has another clone, and so only what was pushed.
	Elsewhere bool
}

// maxUnshared bounds the walk through a history that shares nothing.
const maxUnshared = 1000

// CaptureUnshared is [Capture] from the last commit that the reader is likely to have.
// It also returns the commits that the diff includes, oldest first, each as its short
// id and subject. A range is taken as it is.
func CaptureUnshared(ctx context.Context, root string, u Unshared) (_ Captured, commits []string, err error) {
	selected := Selection{Source: u.Source, NewFiles: u.NewFiles}
	if strings.Contains(u.Source, "..") || strings.HasSuffix(u.Source, "^!") {
		captured, err := Capture(ctx, root, selected)
		return captured, nil, err
	}
	r, err := openRepo(ctx, root)
	if err != nil {
		return Captured{}, nil, err
	}
	defer r.close()
	var shared []string
	if u.Source == fromFiles || u.Source == fromIndex {
		shared, err = r.sharedTips(ctx, u.Elsewhere)
	} else {
		selected.Source = fromFiles
		var tip gitobject.Object
		names := namesIn(root)
		defer names.Close()
		tip, err = names.resolve(ctx, cmp.Or(u.Source, "HEAD"))
		shared = []string{tip.ID}
	}
	if err == nil && r.head != "" {
		selected.Since, commits, err = r.forkPoint(ctx, shared)
	}
	if err != nil {
		return Captured{}, nil, err
	}
	captured, err := Capture(ctx, root, selected)
	return captured, commits, err
}

// sharedTips returns, as arguments of "git rev-list", the commits that a reader has: the
// remotes' branches and, in this clone or with no remote, main and the other work trees.
func (r *repo) sharedTips(ctx context.Context, elsewhere bool) ([]string, error) {
	tips := []string{"--remotes"}
	if elsewhere {
		if remote, err := git.Local(r.root).Line(ctx, "for-each-ref", "--count=1", "refs/remotes"); remote != "" || err != nil {
			return tips, err
		}
	}
	worktrees, err := git.Local(r.root).Worktrees(ctx)
	trunks := []string{"refs/heads/main", "refs/heads/master"}
	for _, w := range worktrees {
		switch dir, pathErr := realPath(w.Root); {
		case dir == r.root:
			trunks = slices.DeleteFunc(trunks, func(branch string) bool { return branch == w.Branch })
		case pathErr == nil && r.format.IsID(w.Head):
			tips = append(tips, w.Head)
		}
	}
	return append(tips, trunks...), err
}

// forkPoint returns the last commit of HEAD's that one of tips has too, and those
// after it. It returns neither if there is no such commit, or if that is HEAD.
func (r *repo) forkPoint(ctx context.Context, tips []string) (base string, commits []string, err error) {
	args := []string{"rev-list", "--ignore-missing", "--boundary", "--topo-order", "--max-count=" + strconv.Itoa(maxUnshared), "--format=%m %H %h %s", r.head, "--not"}
	out, err := git.Local(r.root).Line(ctx, slices.Concat(args, tips, []string{"--"})...)
	var boundary []string
	for line := range strings.SplitSeq(out, "\n") {
		switch fields := strings.SplitN(line, " ", 3); {
		case len(fields) < 3: // the line that git puts before each commit
		case fields[0] == "-":
			boundary = append(boundary, fields[1])
		default:
			commits = append(commits, strings.ToValidUTF8(fields[2], "?"))
		}
	}
	if err != nil || boundary == nil || len(commits) == maxUnshared {
		return "", nil, err
	}
	slices.Reverse(commits)
	if len(boundary) == 1 {
		return boundary[0], commits, nil
	}
	// A branch that has merged main leaves it more than once.
	out, err = git.Local(r.root).Line(ctx, append([]string{"merge-base", "--independent"}, boundary...)...)
	base, _, _ = strings.Cut(out, "\n")
	return base, commits, err
}

// Untracked returns the files that git neither tracks nor ignores.
func Untracked(ctx context.Context, root string) ([]string, error) {
	return git.Local(root).Records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
}

// SmallUntracked returns the [Untracked] files, smallest first, as many as have room bytes in all.
func SmallUntracked(ctx context.Context, root string, room int64) ([]string, error) {
	const overhead = 200 // of a file's headers in a diff
	names, err := Untracked(ctx, root)
	sizes := map[string]int64{}
	names = slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Lstat(filepath.Join(root, name))
		if err == nil {
			sizes[name] = info.Size()
		}
		return err != nil || info.IsDir()
	})
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	for i, name := range names {
		room -= sizes[name] + overhead
		if room < 0 {
			return names[:i], err
		}
	}
	return names, err
}
