package audit

import (
	"slices"
	"sync"

	"ledger-mcp/kernel"
)

// A match is one way in which proposals make a commit: one of them, or several if it is a squash.
type match struct {
	steps []step
	// rest are the files that the commit changes beside theirs.
	rest []string
	// byContent is set if no trailer led to it.
	byContent bool
}

func stepsOf(matches []match) (steps []step) {
	for _, m := range matches {
		steps = append(steps, m.steps...)
	}
	return steps
}

// matchAll finds which proposals make each commit, on all processors. It
// passes over commits that none of the wanted proposals could have made.
func (a *auditor) matchAll(commits []*Commit, wanted *Evidence) (map[*Commit][]match, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(c *Commit) bool {
		return c.isMerge() || len(c.Changes) == 0 || !wanted.namedBy(c) && len(wanted.touching(c)) == 0
	})
	var mu sync.Mutex
	all := make(map[*Commit][]match, len(commits))
	err := inBatches(commits, func(batch []*Commit) error {
		replays, err := load(a.Repo, batch)
		if err != nil {
			return err
		}
		for _, r := range replays {
			if !wanted.namedBy(r.Commit) && len(wanted.resembling(r)) == 0 {
				continue
			}
			matches, err := a.match(r)
			if err != nil {
				return err
			}
			for _, s := range stepsOf(matches) {
				a.Evidence.bearingOn(s.proposal) // verifies them now, while every processor is at work
			}
			mu.Lock()
			all[r.Commit] = matches
			mu.Unlock()
		}
		return nil
	})
	return all, err
}

// match finds which proposals make a commit: those that its trailers name, or else every one that gives its tree,
// or else the named ones with changes to other files. None of this depends on a policy
// or on the range, so every audit of a history agrees on what has been used.
func (a *auditor) match(r replay) ([]match, error) {
	orders := a.namedOrders(r.Commit)
	if steps, err := r.madeBy(a.Repo, orders...); steps != nil || err != nil {
		return []match{{steps: steps}}, err
	}
	if matches, err := a.matchByContent(r); matches != nil || err != nil {
		return matches, err
	}
	for _, proposals := range orders {
		if steps, rest := r.partlyMadeBy(proposals); steps != nil {
			return []match{{steps: steps, rest: rest}}, nil
		}
	}
	return nil, nil
}

// namedOrders returns the orders in which to try the proposals that a commit's trailers name. Tools list a
// squash's commits oldest or newest first. The last trailer is also tried alone,
// since a rationale may quote another commit's.
func (a *auditor) namedOrders(c *Commit) [][]*item {
	named := make([]*item, len(c.named))
	for i, digest := range c.named {
		named[i] = a.Evidence.proposal(digest)
	}
	orders := [][]*item{named}
	if len(named) > 1 {
		reversed := slices.Clone(named)
		slices.Reverse(reversed)
		orders = append(orders, reversed, named[len(named)-1:])
	}
	return slices.DeleteFunc(orders, func(order []*item) bool {
		return len(order) == 0 || slices.ContainsFunc(order, func(it *item) bool { return it == nil || it.patch == nil })
	})
}

// matchByContent tries the proposals that could have made a commit whose trailer is lost or out of date.
func (a *auditor) matchByContent(r replay) (matches []match, err error) {
	tried := map[string]bool{}
	for _, it := range a.Evidence.resembling(r) {
		if tried[it.claim.Digest] || !it.report().OK() {
			continue
		}
		tried[it.claim.Digest] = true
		steps, err := r.madeBy(a.Repo, []*item{it})
		if err != nil {
			return nil, err
		}
		if steps == nil {
			continue
		}
		// A change that is proposed anew after a revert did not make the first commit.
		if later, err := a.builtOn(it.claim, r.Commit); err != nil {
			return nil, err
		} else if !later {
			matches = append(matches, match{steps: steps, byContent: true})
		}
	}
	return matches, nil
}

// builtOn reports whether c is in the history of a proposal's base.
func (a *auditor) builtOn(proposal kernel.Header, c *Commit) (bool, error) {
	if proposal.Base == "" || proposal.Base == c.parent() {
		return false, nil
	}
	return a.Repo.IsAncestor(c.ID, proposal.Base)
}

// noteEarlierUses notes which of the range's proposals have made a commit before the range.
func (a *auditor) noteEarlierUses() error {
	var wanted []*item
	bases := map[string]bool{}
	for _, matches := range a.matches {
		for _, s := range stepsOf(matches) {
			// What a proposal was built on cannot have used it.
			if base := s.proposal.claim.Base; !a.followsStart[base] {
				wanted, bases[base] = append(wanted, s.proposal), true
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	earlier, err := a.Repo.Earlier(a.From, bases)
	if err != nil {
		return err
	}
	matches, err := a.matchAll(earlier, indexed(wanted))
	for _, c := range earlier {
		a.use(c, matches[c])
	}
	return err
}

// use notes that a commit's proposals can vouch for no other.
func (a *auditor) use(c *Commit, matches []match) {
	for _, s := range stepsOf(matches) {
		if digest := s.proposal.claim.Digest; a.usedBy[digest] == "" {
			a.usedBy[digest] = c.ID
		}
	}
}
