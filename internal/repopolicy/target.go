package repopolicy

import (
	"cmp"
	"context"
	"slices"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/policy"
)

// A Target is a place to land, with the policy that governs it.
type Target struct {
	// Branch is the short name of the local branch that gets the commit. It is
	// empty if HEAD is detached and nothing names one.
	Branch string
	// Commit is what the landing goes on top of. It is empty in a repository with no commit.
	Commit string
	// New is set if the local branch has yet to be made. Commit is then the tip
	// of a remote's branch of that name, or else of the policy's target, or else HEAD.
	New bool
	// FromTopic is set if the landing goes to the project's main line, and HEAD is detached or on another branch that no remote has.
	FromTopic bool
	// Fetched is the tip of the remote's copy of the policy's branch, if the landing goes on top of that branch and the two differ.
	Fetched string
	// Policy is nil if there is none.
	Policy *Policy
	// Within is the project's policy, if Policy is Branch's and only lists fewer signers. Whoever allows that allows this.
	Within *Policy
	// Source is the branch that Within or else Policy was read from, or is empty for a detached HEAD.
	Source string
	// Diverged is set if that is not the project's own policy, but another that Branch has.
	Diverged bool
	// ProjectSource is then the branch that has the project's own, if any does.
	ProjectSource string
}

// A Clone is where a policy is read.
type Clone struct {
	// Dir is the work tree whose branch is the current one.
	Dir string
	// Objects, if set, spares a process. It must have every object at hand, and follow no replace ref.
	Objects *git.Reader
}

// Resolve returns the target of a landing: onto if it is given, else the
// policy's target, else the current branch.
//
// Whoever can commit on a topic branch could weaken the policy there, so HEAD
// is the last place in which the project's policy is looked for. The first is
// remembered, the branch whose policy the person allowed, if there is one.
func Resolve(ctx context.Context, clone Clone, onto, remembered string) (*Target, error) {
	b, err := readBranches(ctx, clone.Dir)
	if err != nil {
		return nil, err
	}
	if clone.Objects == nil {
		clone.Objects = gitIn(clone.Dir).Reader()
		defer clone.Objects.Close()
	}
	r := resolver{clone, b, map[string]*Policy{}}
	t, err := r.projectPolicy(ctx, b.unalias(remembered))
	if err != nil {
		return nil, err
	}
	start := b.head
	if t.Branch != "" || t.Policy != nil {
		start = cmp.Or(b.tip(t.Source), b.head)
	}
	if onto = b.unalias(onto); onto != "" {
		if err := b.checkName(ctx, clone.Dir, onto); err != nil {
			return nil, err
		}
	}
	if t.Branch = cmp.Or(onto, t.Branch, b.current); t.Branch == "" {
		t.Commit = b.head
		return t, nil
	}
	t.Commit, t.New = cmp.Or(b.tip(t.Branch), start), b.local[t.Branch] == ""
	mainLines := append(b.mainLines(), t.Source)
	t.FromTopic = slices.Contains(mainLines, t.Branch) && (b.current == "" || !slices.Contains(mainLines, b.current) && b.tracked[b.current] == "")
	if t.Commit == start && t.Policy != nil {
		if b.tracked[t.Source] != start {
			t.Fetched = b.tracked[t.Source]
		}
		return t, nil
	}
	return t, r.preferOwn(ctx, t)
}

// DefaultBranch returns the branch on which a project's work most likely lands, or "" if none is likely.
func DefaultBranch(ctx context.Context, dir string) (string, error) {
	b, err := readBranches(ctx, dir)
	if err != nil {
		return "", err
	}
	for _, name := range b.likelyTargets() {
		if b.tip(name) != "" {
			return name, nil
		}
	}
	return b.current, nil
}

type resolver struct {
	Clone
	*branches
	read map[string]*Policy // by commit
}

func (r resolver) at(ctx context.Context, commit string) (*Policy, error) {
	if p, known := r.read[commit]; known || commit == "" {
		return p, nil
	}
	p, err := atID(ctx, r.Objects, commit)
	r.read[commit] = p
	return p, err
}

// projectPolicy finds the project's own policy. Branch is set if that names a target.
func (r resolver) projectPolicy(ctx context.Context, remembered string) (*Target, error) {
	candidates := r.likelyTargets()
	if r.tip(remembered) != "" {
		candidates = []string{remembered}
	}
	for _, name := range candidates {
		commit := r.tip(name)
		if name == r.current {
			commit = r.head
		}
		p, err := r.at(ctx, commit)
		if err != nil {
			return nil, err
		} else if p == nil {
			continue
		}
		target := r.unalias(p.Target)
		switch {
		case target == "" || target == name:
			return &Target{Branch: target, Policy: p, Source: name}, nil
		case r.tip(target) == "":
			return nil, fault.New(policy.Invalid, "%s: this clone has no branch %q, which is the target", policy.File, target).
				WithHint("Fetch that branch, or fix the file and commit it.")
		}
		named, err := r.at(ctx, r.tip(target))
		return &Target{Branch: target, Policy: named, Source: target}, err
	}
	return &Target{}, nil
}

// preferOwn lets a branch's own policy govern it, as it will an audit of that branch. One that has none keeps the project's.
func (r resolver) preferOwn(ctx context.Context, t *Target) error {
	own, err := r.at(ctx, t.Commit)
	switch {
	case own == nil:
	case own.isWithin(t.Policy):
		t.Policy, t.Within = own, t.Policy
	default:
		t.Policy, t.Source, t.Diverged, t.ProjectSource = own, t.Branch, true, t.Source
	}
	return err
}
