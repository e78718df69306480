// Package history reads from git what an audit judges: commits, what they
// change, and the evidence. It reads many objects with each process, and writes
// nothing to the repository.
package history

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/audit"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// Incomplete is the code for a clone that lacks some of its history or files.
const Incomplete = "audit-incomplete-clone"

// A History is a repository, opened for one audit. It implements [audit.Repo].
type History struct {
	ctx context.Context
	git git.Command
	// borrower is the throwaway repository of [History.IncludePush], or "".
	borrower string

	mu    sync.Mutex
	trees *worktree.Trees // opened on first need
}

// Open opens the repository at root.
func Open(ctx context.Context, root string) *History {
	// Replace refs and grafts would show another history than the one that others
	// get, and with no protocol a partial clone cannot fetch.
	env := []string{"GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=" + os.DevNull + ".none", "GIT_ALLOW_PROTOCOL=", "GIT_FLUSH=0"}
	return &History{ctx: ctx, git: git.Command{Dir: root, Env: env}}
}

// Bare returns the repository's folder if it is bare, and otherwise "".
func (h *History) Bare() string {
	facts, _ := h.git.Line(h.ctx, "rev-parse", "--is-bare-repository", "--absolute-git-dir") // It fails where there is no repository.
	if dir, isBare := strings.CutPrefix(facts, "true\n"); isBare {
		return dir
	}
	return ""
}

// withObjects returns the folder of a repository that has all the objects, though perhaps no refs.
func (h *History) withObjects() string { return cmp.Or(h.borrower, h.git.Dir) }

// RefuseShallow returns an error for a shallow clone, whose oldest commits seem to have no parents.
func (h *History) RefuseShallow() error {
	shallow, err := h.words("", "rev-parse", "--is-shallow-repository")
	if slices.Contains(shallow, "true") {
		return fault.New(Incomplete, "this clone is shallow, and an audit needs the whole history").
			WithHint("Run `git fetch --unshallow`. In GitHub Actions, check out with fetch-depth: 0.")
	}
	return err
}

// RefuseAmbiguous returns an error for a revision whose name stands for two refs. Git would take
// a tag named origin/main for that branch, so whoever can push one could choose where an audit starts.
func (h *History) RefuseAmbiguous(revisions ...string) error {
	var meanings [][]string
	for _, name := range revisions {
		if end := strings.IndexAny(name, "~^"); end >= 0 {
			name = name[:end]
		}
		if name != "" {
			meanings = append(meanings, []string{"refs/" + name, "refs/tags/" + name, "refs/heads/" + name, "refs/remotes/" + name, "refs/remotes/" + name + "/HEAD"})
		}
	}
	refs, err := h.words("", append([]string{"for-each-ref", "--format=%(refname)"}, slices.Concat(meanings...)...)...)
	for _, found := range meanings {
		if found = slices.DeleteFunc(found, func(ref string) bool { return !slices.Contains(refs, ref) }); len(found) > 1 {
			return fault.Invalid("Give the ref's whole name, or delete the other.", "one name stands for both %.200q and %.200q", found[0], found[1])
		}
	}
	return err
}

// Close discards the throwaway repositories.
func (h *History) Close() {
	if h.trees != nil {
		h.trees.Close()
	}
	if h.borrower != "" {
		_ = os.RemoveAll(h.borrower)
	}
}

func (h *History) run(stdin string, args ...string) ([]byte, error) {
	out, err := h.git.WithInput(stdin).Run(h.ctx, args...)
	return out, h.blamePartial(err)
}

// blamePartial explains a failure of git in a partial clone, and returns any other error as it is.
func (h *History) blamePartial(failure error) error {
	if git.ExitCode(failure) <= 1 {
		return failure
	}
	if _, err := h.git.Run(h.ctx, "config", "--get-regexp", `^remote\..*\.promisor$`); err != nil {
		return failure
	}
	return errLacks("some of its files")
}

func errLacks(what string) error {
	return fault.New(Incomplete, "this clone lacks %s", what).WithHint("Audit a full clone, made without --filter or --depth.")
}

func (h *History) words(stdin string, args ...string) ([]string, error) {
	out, err := h.run(stdin, args...)
	return strings.Fields(string(out)), err
}

// Resolve returns the id of the commit that a name stands for.
func (h *History) Resolve(name string) (string, error) {
	return h.git.Resolve(h.ctx, name)
}

// PolicyAt returns a commit's policy, or nil if it has none.
func (h *History) PolicyAt(commit string) (*repopolicy.Policy, error) {
	return repopolicy.At(h.ctx, h.withObjects(), commit)
}

// Policy implements [audit.Repo].
func (h *History) Policy(commit string) (audit.PolicyFiles, error) {
	p, err := h.PolicyAt(commit)
	if p == nil {
		return audit.PolicyFiles{}, err
	}
	return audit.PolicyFiles{Policy: p.Text, Signers: p.Signers}, nil
}

// IsAncestor implements [audit.Repo].
func (h *History) IsAncestor(commit, of string) (bool, error) {
	return h.git.IsAncestor(h.ctx, commit, of)
}

// Earlier implements [audit.Repo].
func (h *History) Earlier(start string, bases map[string]bool) ([]*audit.Commit, error) {
	const mostBases = 400 // what fits on any system's command line
	if bases[""] || len(bases) > mostBases {
		return h.Commits(start)
	}
	common, err := h.git.Run(h.ctx, append([]string{"merge-base", "--octopus", start}, slices.Sorted(maps.Keys(bases))...)...)
	if git.ExitCode(err) > 0 { // They have no commit in common, or one is not at hand.
		return h.Commits(start)
	} else if err != nil {
		return nil, err
	}
	return h.Commits(start, "^"+strings.TrimSpace(string(common)))
}

// withTrees gives one goroutine at a time the throwaway repository in which merges are made.
func (h *History) withTrees(work func(*worktree.Trees) error) (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.trees == nil {
		if h.trees, err = (worktree.Project{Root: h.withObjects()}).OpenTrees(h.ctx); err != nil {
			return err
		}
		h.trees.SkipGuards = true
	}
	return work(h.trees)
}

// Merge implements [audit.Repo].
func (h *History) Merge(onto string, p *patch.Patch) (merged audit.Merged, err error) {
	err = h.withTrees(func(trees *worktree.Trees) error {
		m, err := trees.Merge(h.ctx, onto, p)
		if err == nil {
			merged = audit.Merged{Commit: m.Commit, Tree: m.Tree, Changes: m.Changes}
		} else if slices.Contains([]string{fault.IO, git.Failed, git.Missing}, fault.From(err).Code) {
			return err
		}
		return nil // Any other refusal says that the patch does not fit.
	})
	return merged, err
}

// Remerge implements [audit.Repo].
func (h *History) Remerge(parents []string) (tree string, err error) {
	err = h.withTrees(func(trees *worktree.Trees) (err error) {
		tree, err = trees.Remerge(h.ctx, parents)
		return err
	})
	return tree, err
}
