package reading

import (
	"context"
	"fmt"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
	"ledger-mcp/tools/ledger/proposals"
)

// A stack is a proposal as git trees: a commit, the dependencies that it lacks, and the proposal on top.
type stack struct {
	on    string // the project's commit
	below string // that with the dependencies
	top   worktree.Merged
	added []string               // the ids of those dependencies
	notes []string               // about those that were left out
	files map[string]*patch.File // those that the added ones change, as below has them

	trees  *worktree.Trees
	change *ledger.Change
	seen   map[string]bool // digests
}

func newStack(trees *worktree.Trees, change *ledger.Change, on string) *stack {
	return &stack{on: on, below: on, files: map[string]*patch.File{}, trees: trees, change: change, seen: map[string]bool{}}
}

// buildStack puts a proposal's diff on its base or, if that is of no use here, on HEAD.
func buildStack(ctx context.Context, trees *worktree.Trees, change *ledger.Change, diff *patch.Patch) (*stack, error) {
	starts := []string{trees.Head()}
	if has, err := trees.Has(ctx, diff.Base); err != nil {
		return nil, err
	} else if has {
		starts = slices.Compact([]string{diff.Base, trees.Head()})
	}
	var err error
	for _, start := range starts {
		s := newStack(trees, change, start)
		if err := s.addDependencies(ctx, change.DependsOn); err != nil {
			return nil, err
		}
		if s.top, err = trees.Merge(ctx, s.below, diff); !isMisfit(err) {
			return s, err
		}
	}
	if fault.Is(err, patch.Drifted) && len(starts) == 1 && diff.Base != "" && diff.Base != trees.Head() {
		err = fault.From(fmt.Errorf("its base is not at hand, and it does not fit HEAD: %w", err)).WithHint("Fetch the commit %s, and try again.", diff.Base)
	}
	return nil, err
}

// addDependencies merges those that the stack lacks, each after its own.
func (s *stack) addDependencies(ctx context.Context, digests kernel.Digests) error {
	for _, digest := range digests.List() {
		if s.seen[digest] {
			continue
		}
		s.seen[digest] = true
		switch err := s.addDependency(ctx, digest); {
		case isMisfit(err):
			s.notes = append(s.notes, fmt.Sprintf("The dependency %s was not added (%s): it is not at hand or does not fit, perhaps because it has landed and been changed since.",
				kernel.IDOf(digest), fault.From(err).Code))
		case err != nil:
			return err
		}
	}
	return nil
}

func (s *stack) addDependency(ctx context.Context, digest string) error {
	p := s.change.Graph.WithDigest(digest)
	if p == nil {
		return fault.New(fault.NotFound, "this project does not hold %s", kernel.IDOf(digest))
	}
	entry, err := s.change.Open(p.Report)
	if err != nil {
		return err
	}
	diff, err := proposals.ParseDiff(entry)
	if err != nil {
		return err
	}
	below := s.below
	merged, misfit := s.trees.Merge(ctx, below, diff)
	if misfit == nil && len(merged.Changes) == 0 {
		return nil // It is there, and so were its own dependencies.
	}
	if err := s.addDependencies(ctx, p.DependsOn); err != nil {
		return err
	}
	if s.below != below {
		merged, misfit = s.trees.Merge(ctx, s.below, diff)
	}
	if misfit == nil && len(merged.Changes) > 0 {
		s.below, s.added = merged.Commit, append(s.added, p.ID)
		for _, c := range merged.Changes {
			s.files[c.Name] = c.New
		}
	}
	return misfit
}

// isMisfit reports whether err says that a diff cannot go on a commit, rather than that something failed.
func isMisfit(err error) bool {
	codes := []string{patch.Drifted, patch.Unsupported, patch.Empty, patch.Malformed, patch.Undeclared, paths.Unsafe, fault.NotFound, fault.TooLarge}
	return slices.ContainsFunc(codes, func(code string) bool { return fault.Is(err, code) })
}
