package session

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ledger-mcp/internal/home"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/kernel"
)

// A Target is a place to land, with what the person has allowed of its policy.
type Target struct {
	*repopolicy.Target
	// Allowed is set if there is no policy, or if the person has allowed it.
	// Until then its rules hold, but its checks may not run and its signers vouch for nothing.
	Allowed bool
	// Changed is set if the person allowed the policy as it stood earlier, and not as it stands now.
	Changed bool
	// Allowance is what the policy needs.
	Allowance home.Allowance
}

// PolicyName names the policy in a sentence which says that it is not allowed.
func (t *Target) PolicyName() string {
	if t.Changed {
		return "this repository's policy, which has changed since it was allowed"
	}
	return "this repository's policy"
}

// Allowances returns what the person has allowed in the project. It runs no git.
func (s *Session) Allowances() (home.Allowances, error) {
	project, err := s.Project()
	if err != nil {
		return nil, err
	}
	dir, err := s.Home()
	if err != nil {
		return nil, err
	}
	return home.ReadAllowances(project.Dir(dir))
}

// EditAllowances changes them. Only a person's decision may add one.
func (s *Session) EditAllowances(ctx context.Context, edit func(home.Allowances) home.Allowances) error {
	dir, err := s.ClaimFolder()
	if err != nil {
		return err
	}
	return home.EditAllowances(ctx, dir, edit)
}

// Allow keeps an allowance that the person has given.
func (s *Session) Allow(ctx context.Context, given home.Allowance) error {
	given.GivenAt = time.Now().UTC().Truncate(time.Second)
	return s.EditAllowances(ctx, func(all home.Allowances) home.Allowances { return all.With(given) })
}

// withProjectSigners adds to the home's trust the signers of a policy that is allowed.
func (s *Session) withProjectSigners(trust kernel.Trust) (kernel.Trust, error) {
	if !s.Config.TrustProject {
		given, err := s.Allowances()
		if err != nil {
			return trust, err
		}
		return given.Policy().AddSigners(trust)
	}
	if s.trusted.Load() == nil {
		// A policy that cannot be read grants nothing, and the verbs that need it say why.
		_, _ = s.Target(context.Background(), repopolicy.Clone{}, "")
		s.trusted.CompareAndSwap(nil, &home.Allowance{})
	}
	return s.trusted.Load().AddSigners(trust)
}

// Target returns where a landing goes, and the policy that governs it; onto may
// be empty. It never asks. It ends the trust in signers whom the project's
// policy has dropped, so call [Session.Ledger] after it.
// A clone with no Dir is the process's own work tree.
func (s *Session) Target(ctx context.Context, clone repopolicy.Clone, onto string) (*Target, error) {
	t, given, err := s.readTarget(ctx, clone, onto)
	if err != nil {
		return nil, err
	}
	project := t
	if t.Diverged && t.ProjectSource == "" {
		project = &Target{}
	} else if t.Diverged {
		if project, _, err = s.readTarget(ctx, clone, t.ProjectSource); err != nil {
			return nil, err
		}
	}
	if s.Config.TrustProject {
		s.trusted.Store(&project.Allowance)
	}
	return t, s.followPolicy(ctx, given, project.Allowance)
}

// ProjectTarget is [Session.Target] for the branch that has the project's own policy.
func (s *Session) ProjectTarget(ctx context.Context) (*Target, error) {
	t, err := s.Target(ctx, repopolicy.Clone{}, "")
	if err == nil && t.Diverged && t.ProjectSource != "" {
		return s.Target(ctx, repopolicy.Clone{}, t.ProjectSource)
	}
	return t, err
}

// Repo returns the project's repository as a sync needs it. If t, which may be nil, has
// a policy that the person has allowed, that includes the policy's mirror.
func (s *Session) Repo(t *Target) mirror.Repo {
	var repo mirror.Repo
	if project, err := s.Project(); err == nil && project.Git {
		repo.Root = project.Root
	}
	if t != nil && t.Allowed {
		repo.Mirror = t.Allowance.Mirror
	}
	return repo
}

// PeekTarget is [Session.Target] for the default branch, and changes nothing.
func (s *Session) PeekTarget(ctx context.Context, root string) (*Target, error) {
	t, _, err := s.readTarget(ctx, repopolicy.Clone{Dir: root}, "")
	return t, err
}

// readTarget also returns the allowance that was given for the project's policy.
func (s *Session) readTarget(ctx context.Context, clone repopolicy.Clone, onto string) (*Target, home.Allowance, error) {
	t := &Target{Target: &repopolicy.Target{}, Allowed: true}
	project, err := s.Project()
	if err != nil || !project.Git {
		return t, home.Allowance{}, err
	}
	all, err := s.Allowances()
	if err != nil {
		return nil, home.Allowance{}, err
	}
	given := all.Policy()
	clone.Dir = cmp.Or(clone.Dir, project.Root)
	if t.Target, err = repopolicy.Resolve(ctx, clone, onto, given.Subject); err != nil || t.Policy == nil {
		return t, given, err
	}
	terms, err := repopolicy.TermsOf(ctx, clone.Dir, t.Target)
	t.Allowance = AllowanceFor(terms)
	t.Allowed = all.Cover(t.Allowance) || s.Config.TrustProject && !t.Diverged
	t.Changed = !t.Allowed && all.Outdated(t.Allowance)
	return t, given, err
}

// AllowanceFor returns the allowance that a policy needs.
func AllowanceFor(terms repopolicy.Terms) home.Allowance {
	a := home.Allowance{Kind: home.BranchPolicy, Subject: terms.Source, Digest: terms.Digest(), Shown: terms.Describe()}
	if !terms.Diverged {
		a.Kind, a.Signers = home.ProjectPolicy, terms.Policy.SignerLines()
		if len(terms.MirrorURLs) > 0 {
			a.Mirror, a.MirrorURLs = terms.Policy.Mirror, terms.MirrorURLs
		}
	}
	return a
}

// followPolicy takes from the allowance that was given all that the project's
// policy no longer grants. Current is what that needs now, and zero if it is gone.
func (s *Session) followPolicy(ctx context.Context, given, current home.Allowance) error {
	next := given
	if given.Digest == current.Digest {
		next.Subject, next.Signers, next.Mirror = current.Subject, current.Signers, current.Mirror
	} else {
		next.Signers = slices.DeleteFunc(slices.Clone(given.Signers), func(line string) bool { return !slices.Contains(current.Signers, line) })
		if given.Mirror != current.Mirror || !slices.Equal(given.MirrorURLs, current.MirrorURLs) {
			next.Mirror = ""
		}
	}
	if next.Subject == given.Subject && next.Mirror == given.Mirror && slices.Equal(next.Signers, given.Signers) {
		return nil
	}
	return s.EditAllowances(ctx, func(all home.Allowances) home.Allowances {
		if all.Policy().Digest != given.Digest { // The person has just revoked it, or given another.
			return all
		}
		return all.With(next)
	})
}
