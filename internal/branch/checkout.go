package branch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
)

// A checkout is the work tree that has a branch checked out.
type checkout struct {
	root  string
	trees *worktree.Trees
	own   bool // the trees are the landing's, and not for the checkout to close
}

// at returns the project as seen from another of its work trees.
func at(project worktree.Project, root string) worktree.Project {
	project.Root = root
	return project
}

// openCheckout returns the work tree that must follow l's branch, or nil if there is none.
// It refuses if git is in the middle of something that counts on the branch staying where it is.
func openCheckout(ctx context.Context, project worktree.Project, l Landing) (*checkout, error) {
	if err := refuseRebase(l); err != nil {
		return nil, err
	}
	root, err := checkedOutIn(ctx, project.Root, l)
	if root == "" || err != nil {
		return nil, err
	}
	if l.New && l.Parent != "" {
		return nil, worktree.Busy(root, "it has yet to get its first commit")
	}
	c := &checkout{root: root, trees: l.Trees, own: root == project.Root}
	if !c.own {
		if c.trees, err = at(project, root).OpenTrees(ctx); err != nil {
			return nil, err
		}
	}
	if what := c.trees.InProgress(); what != "" {
		c.close()
		return nil, worktree.Busy(root, what+" is in progress")
	}
	return c, nil
}

// headNames reports whether the HEAD file names a branch. With reftable or an alias it does not, though the branch is checked out.
func headNames(gitDir, branch string) bool {
	head, _ := os.ReadFile(filepath.Join(gitDir, "HEAD")) // Git reports it if there is none.
	return string(head) == "ref: "+refOf(branch)+"\n"
}

// currentRef returns the whole name of the branch that is checked out in dir, or "".
func currentRef(ctx context.Context, dir string) string {
	ref, _ := git.Line(ctx, dir, "symbolic-ref", "--quiet", "HEAD") // A detached HEAD is an error.
	return ref
}

// hasLeft reports whether the work tree has gone to another branch, as it can until git has locked its HEAD.
func (c *checkout) hasLeft(ctx context.Context, branch string) bool {
	gitDir, _ := c.trees.GitDirs()
	return !headNames(gitDir, branch) && currentRef(ctx, c.root) != refOf(branch)
}

// close does nothing for nil.
func (c *checkout) close() {
	if c != nil && !c.own {
		c.trees.Close()
	}
}

// checkedOutIn returns the top of the work tree whose HEAD is l's branch, or "". For the caller's work tree it returns own.
func checkedOutIn(ctx context.Context, own string, l Landing) (string, error) {
	gitDir, common := l.Trees.GitDirs()
	_, err := os.Lstat(filepath.Join(common, "worktrees"))
	if errors.Is(err, fs.ErrNotExist) && headNames(gitDir, l.Branch) { // It is the only one.
		return own, nil
	}
	worktrees, err := git.Local(own).Worktrees(ctx)
	if err != nil {
		return "", err
	}
	found := ""
	for i, w := range worktrees {
		if w.Branch != refOf(l.Branch) {
			continue
		}
		switch {
		case i == 0 && gitDir == common:
			w.Root = own
		case i == 0 && w.Root == common:
			w.Root, err = git.Line(ctx, common, "rev-parse", "--show-toplevel")
		case w.Lost:
			w.Root, err = findMoved(ctx, own, w)
		}
		if err != nil {
			return "", err
		}
		if found != "" {
			return "", worktree.Busy(found, "it shares the branch with "+frame.Line(w.Root))
		}
		found = w.Root
	}
	return found, nil
}

// findMoved returns own if that is the work tree which git has lost. Any other may have been
// moved too, and left behind its branch it would take the commit back with its next one.
func findMoved(ctx context.Context, own string, lost git.Worktree) (string, error) {
	if currentRef(ctx, own) == lost.Branch {
		return own, nil
	}
	return "", fault.New(worktree.CheckoutBusy, "nothing was committed, because the branch is checked out in %s, which is no longer there", frame.Line(lost.Root)).
		WithHint("If that work tree was deleted, run `git worktree prune`. If it was moved, run `git worktree repair` in it.")
}

// refuseRebase refuses a branch that is being rebased. No HEAD names it then, but the rebase would end by overwriting it.
func refuseRebase(l Landing) error {
	_, common := l.Trees.GitDirs()
	gitDirs := []string{common}
	linked, _ := os.ReadDir(filepath.Join(common, "worktrees")) // There may be none.
	for _, entry := range linked {
		gitDirs = append(gitDirs, filepath.Join(common, "worktrees", entry.Name()))
	}
	for _, dir := range gitDirs {
		for _, state := range []string{"rebase-merge", "rebase-apply"} {
			if name, _ := os.ReadFile(filepath.Join(dir, state, "head-name")); strings.TrimSpace(string(name)) != refOf(l.Branch) {
				continue
			}
			if link, err := os.ReadFile(filepath.Join(dir, "gitdir")); err == nil {
				dir = strings.TrimSpace(string(link))
			}
			return worktree.Busy(filepath.Dir(dir), "a rebase is in progress")
		}
	}
	return nil
}
