package check

import (
	"context"
	"fmt"
	"sync/atomic"

	"ledger-mcp/internal/worktree"
)

// A Merge is one that the caller has made already. A run that gets to it before
// the caller closes it takes it over, and is spared merging again.
type Merge struct {
	worktree.Merged
	trees atomic.Pointer[worktree.Trees]
}

// NewMerge takes over trees, in which merged was made.
func NewMerge(trees *worktree.Trees, merged worktree.Merged) *Merge {
	m := &Merge{Merged: merged}
	m.trees.Store(trees)
	return m
}

// take returns the trees to the first that asks, and otherwise nil.
func (m *Merge) take() *worktree.Trees {
	if m == nil {
		return nil
	}
	return m.trees.Swap(nil)
}

// Close discards the merge, unless a run has taken it.
func (m *Merge) Close() {
	if trees := m.take(); trees != nil {
		trees.Close()
	}
}

// merge returns the job's tree in trees that the caller must close.
func (j Job) merge(ctx context.Context, project worktree.Project) (trees *worktree.Trees, merged worktree.Merged, err error) {
	if trees = j.Merge.take(); trees != nil {
		merged = j.Merge.Merged
	} else if trees, err = project.OpenTrees(ctx); err != nil {
		return nil, merged, err
	} else if j.Patch != nil {
		merged, err = trees.Merge(ctx, j.Onto, j.Patch)
	} else {
		merged = worktree.Merged{Tree: j.Tree, Commit: j.Onto}
	}
	if err == nil && merged.Tree != j.Tree {
		err = fmt.Errorf("merging onto %s gives the tree %s, not %s", j.Onto, merged.Tree, j.Tree)
	}
	if err != nil {
		trees.Close()
		return nil, merged, err
	}
	return trees, merged, nil
}
