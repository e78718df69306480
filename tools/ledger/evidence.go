package ledger

import (
	"context"
	"errors"
	"slices"

	"ledger-mcp/internal/branch"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/audit"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/proposals"
)

// A commitFinder tells a sync which private proposals are the evidence of a commit.
type commitFinder struct {
	*verb.Call
	target *session.Target
	root   string
	trees  *worktree.Trees // nil until it is needed
}

// open returns a proposal's diff, once the repository is open.
func (f *commitFinder) open(ctx context.Context, proposal *kernel.Entry) (*patch.Patch, error) {
	if f.trees == nil {
		project, err := f.WorkTree()
		if err == nil {
			f.trees, err = project.OpenTrees(ctx)
		}
		if err != nil {
			return nil, err
		}
		f.root, f.trees.SkipGuards = project.Root, true
	}
	return proposals.ParseDiff(proposal)
}

func (f *commitFinder) close() {
	if f.trees != nil {
		f.trees.Close()
	}
}

// isOnABranch reports whether a branch has a commit that the proposal makes: one that names it, or one of those that it is recorded to have landed as.
func (f *commitFinder) isOnABranch(ctx context.Context, proposal *kernel.Entry, recorded []string) (bool, error) {
	diff, err := f.open(ctx, proposal)
	if err != nil {
		return false, err
	}
	for _, commit := range recorded {
		if kept, err := git.Local(f.root).IsReachable(ctx, commit, "--branches", "--remotes"); err != nil {
			return false, err
		} else if kept {
			return f.makes(ctx, commit, proposal, diff)
		}
	}
	commit, err := branch.FindOnAny(ctx, f.root, proposal.Base, proposal.Digest)
	if commit == "" {
		return false, err
	}
	return f.makes(ctx, commit, proposal, diff)
}

var errMayShowMore = errors.New("the proposal may show text that the target never had")

// targetHas reports whether a proposal made a commit of the target, or that has its change and not from another proposal. Any commit "has"
// the removal of text that it never had, so one that does not start from that history is [errMayShowMore], for a person to decide.
func (f *commitFinder) targetHas(ctx context.Context, proposal *kernel.Entry) (bool, error) {
	tip := f.target.Policy.Commit
	diff, err := f.open(ctx, proposal)
	if err != nil {
		return false, err
	}
	if commit, err := branch.Find(ctx, f.root, tip, proposal.Base, proposal.Digest); err != nil {
		return false, err
	} else if commit != "" {
		return f.makes(ctx, commit, proposal, diff)
	}
	if presence, err := f.trees.Shows(ctx, tip, diff); err != nil || presence != rounds.Present {
		return false, err
	}
	if redone, err := f.isRedone(ctx, tip, proposal, diff); redone || err != nil {
		return false, err
	}
	if proposal.Base == "" || proposal.DependsOn != "" {
		return false, errMayShowMore
	}
	if startsThere, err := git.Local(f.root).IsAncestor(ctx, proposal.Base, tip); !startsThere {
		return false, errors.Join(errMayShowMore, err)
	}
	return true, nil
}

// isRedone reports whether tip got a proposal's change from another proposal, as when a commit is taken back for the sake of its message.
func (f *commitFinder) isRedone(ctx context.Context, tip string, proposal *kernel.Entry, diff *patch.Patch) (bool, error) {
	commit, err := f.trees.MadeIn(ctx, tip, diff)
	if commit == "" {
		return false, err
	}
	others, err := f.othersNamed(ctx, commit, proposal)
	return slices.ContainsFunc(others, func(other *patch.Patch) bool { return other.ChangeID() == diff.ChangeID() }), err
}

// makes reports whether an audit could use a proposal for a commit. It could not after an amend or a squash that drops some of its text.
func (f *commitFinder) makes(ctx context.Context, commit string, proposal *kernel.Entry, diff *patch.Patch) (bool, error) {
	others, err := f.othersNamed(ctx, commit, proposal)
	if err != nil {
		return false, err
	}
	return f.trees.Replays(ctx, commit, diff, others)
}

// othersNamed returns the diffs of the other proposals that a commit's trailers name, as far as the project holds them.
func (f *commitFinder) othersNamed(ctx context.Context, commit string, proposal *kernel.Entry) (diffs []*patch.Patch, err error) {
	message, err := f.trees.Message(ctx, commit)
	for _, digest := range audit.NamedIn(message) {
		if digest == proposal.Digest {
			continue
		}
		if other, _, err := f.Proposal(kernel.IDOf(digest)); err == nil {
			if diff, err := proposals.ParseDiff(other); err == nil {
				diffs = append(diffs, diff)
			}
		}
	}
	return diffs, err
}
