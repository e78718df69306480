package ledger

import (
	"context"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// targetIfGoverned is [session.Session.Target], but runs no git for a project with
// no sign of a policy. It returns nil for that, or if the policy cannot be read.
func targetIfGoverned(ctx context.Context, c *verb.Call) *session.Target {
	if !readiness.HintsAtPolicy(c) {
		return nil
	}
	target, err := c.ProjectTarget(ctx)
	if err != nil {
		return nil
	}
	return target
}

// routeUnderPolicy returns the route of a new proposal whose address, to, gives it route. The policy need
// not be allowed yet: nothing is committed or published under it before the person has agreed to both.
//
// Whoever reads the repository reads the policy's mirror, so a mistyped name must not send an entry there.
func routeUnderPolicy(ctx context.Context, c *verb.Call, to string, route ledger.Route) (_ ledger.Route, notes []string) {
	target := targetIfGoverned(ctx, c)
	switch {
	case target == nil || target.Allowance.Mirror == "" || route == ledger.InDoubt:
		return route, nil
	case route == ledger.Stays:
		return ledger.OnCommit, nil
	}
	if isListed(c, target, to) {
		return route, nil
	}
	return ledger.OnCommit, []string{"Its recipient is no agent of this project and no listed signer: check the name. A person can send it now with `ledger-mcp remote send ID`."}
}

// routeOfRevision returns its parent's route, unless that waits for a commit and to, which may be empty,
// names a teammate. They could not review it otherwise. The parent stays, so no other mirror gets the revision.
func routeOfRevision(ctx context.Context, c *verb.Call, parent *kernel.Entry, to string) ledger.Route {
	route := proposals.SavedRoute(c, parent)
	if route != ledger.OnCommit || to == "" || proposals.RouteTo(ctx, c, to) != ledger.Leaves {
		return route
	}
	if target := targetIfGoverned(ctx, c); target != nil && target.Allowance.Mirror != "" && isListed(c, target, to) {
		return ledger.OwnRemote
	}
	return route
}

// isListed reports whether the target's policy or the home lists a signer with this address.
func isListed(c *verb.Call, target *session.Target, to string) bool {
	l, err := c.Ledger()
	return namesSigner(target.Policy.Trust, to) || err == nil && namesSigner(l.Trust, to)
}

// namesSigner reports whether an address could be a trusted author, or the user or project of one.
func namesSigner(trust kernel.Trust, to string) bool {
	return slices.ContainsFunc(trust.Grants, func(g kernel.Grant) bool {
		return kernel.MatchList(g.Names, to) || slices.ContainsFunc(g.Names, func(pattern string) bool { return ledger.IsUnder(pattern, to) })
	})
}

// hasMirror reports whether a sync has anywhere to send entries.
func hasMirror(ctx context.Context, c *verb.Call, l ledger.Ledger) bool {
	if remotes, _ := mirror.Remotes(l); len(remotes) > 0 {
		return true
	}
	target := targetIfGoverned(ctx, c)
	return target != nil && target.Allowance.Mirror != ""
}

// A syncFunc is [mirror.Sync] or the like.
type syncFunc func(context.Context, ledger.Ledger, mirror.Repo) (*mirror.Report, error)

// syncUnderPolicy runs a sync, after asking for the allowance if the policy has a mirror.
func syncUnderPolicy(ctx context.Context, c *verb.Call, run syncFunc) (*Synced, error) {
	target, refusal := targetForSync(ctx, c)
	question := readiness.PendingAllowance(refusal)
	if question == "" {
		return syncDespite(ctx, c, target, refusal, run)
	}
	return verb.WithForm(ctx, c, question, func(ctx context.Context) (*Synced, error) {
		target, refusal := targetForSync(ctx, c)
		return syncDespite(ctx, c, target, refusal, run)
	})
}

// targetForSync returns the project's target, or why its policy's mirror cannot be used.
func targetForSync(ctx context.Context, c *verb.Call) (*session.Target, error) {
	target, err := c.ProjectTarget(ctx)
	if err != nil || target.Allowed || target.Allowance.Mirror == "" {
		return target, err
	}
	target, unmet, err := readiness.RequireAllowance(ctx, c, target.Source)
	if err == nil && unmet != nil {
		c.MarkRead(ctx, *unmet)
		return nil, readiness.ErrNotAllowed(target, *unmet)
	}
	return target, err
}

// syncDespite syncs the other mirrors before it reports a refusal of the policy's, if there is one.
func syncDespite(ctx context.Context, c *verb.Call, target *session.Target, refusal error, run syncFunc) (*Synced, error) {
	repo := c.Repo(target)
	commits := &commitFinder{Call: c, target: target}
	defer commits.close()
	repo.TargetHas, repo.IsOnABranch = commits.targetHas, commits.isOnABranch
	synced, err := exchange(ctx, c, howToAddMirror(target), func(l ledger.Ledger) (*mirror.Report, error) { return run(ctx, l, repo) })
	switch {
	case synced == nil || refusal == nil:
		return synced, err
	case len(synced.Mirrors) == 0:
		return nil, refusal
	case err != nil:
		synced.Notes = append(synced.Notes, verb.Refusal(refusal).Message)
		return synced, err
	}
	return synced, refusal
}

// howToAddMirror says how a project with this target, which may be nil, gets a mirror. An audit reads only the policy's.
func howToAddMirror(target *session.Target) string {
	switch {
	case target == nil || target.Policy == nil:
		return "A person names one with `ledger-mcp remote add NAME URL`."
	case target.Policy.Mirror == "":
		return "A person commits `mirror = \"origin\"`, or another git remote's name, to " + policy.File + " and runs `ledger-mcp allow`."
	}
	return "The mirror that " + policy.File + " names is no remote of this clone. A person adds it with `git remote add` and runs `ledger-mcp allow`."
}
