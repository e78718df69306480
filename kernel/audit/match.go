package audit

import (
	"slices"
	"sync"

	"ledger-mcp/kernel"
)

// A match is one way in which proposals make a commit: one of them, or several if it is a squash.
type match []step

// matchAll finds which proposals make each commit, on all processors. If wanted
// is not nil, it passes over commits that no proposal with such a digest could have made.
//
// A commit with trailers is made by the proposals that they name, or by none.
// One without is made by every proposal that gives its tree. Neither depends on
// a policy or on the range, so every audit of a history agrees on what has been used.
func (a *auditor) matchAll(commits []*Commit, wanted map[string]bool) (map[*Commit][]match, error) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(c *Commit) bool {
		return c.isMerge() || len(c.Changes) == 0 || c.changesSubmodule() || !a.mayMatch(c, wanted)
	})
	var mu sync.Mutex
	all := make(map[*Commit][]match, len(commits))
	err := inBatches(commits, func(batch []*Commit) error {
		replays, err := load(a.Repo, batch)
		if err != nil {
			return err
		}
		for _, r := range replays {
			find := a.matchNamed
			if len(r.named) == 0 {
				find = a.matchByContent
			}
			matches, err := find(r)
			if err != nil {
				return err
			}
			for _, s := range slices.Concat(matches...) {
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

// mayMatch reports whether c's files are worth reading.
func (a *auditor) mayMatch(c *Commit, wanted map[string]bool) bool {
	isWanted := func(digest string) bool { return wanted == nil || wanted[digest] }
	if len(c.named) > 0 {
		return slices.ContainsFunc(c.named, isWanted)
	}
	return slices.ContainsFunc(a.Evidence.touching(c), func(it *item) bool { return isWanted(it.claim.Digest) })
}

// matchNamed tries the proposals that a commit's trailers name. Tools list a
// squash's commits oldest or newest first. The last trailer is also tried alone,
// since a rationale may quote another commit's.
func (a *auditor) matchNamed(r replay) ([]match, error) {
	named := make([]*item, len(r.named))
	for i, digest := range r.named {
		named[i] = a.Evidence.proposal(digest)
	}
	orders := [][]*item{named}
	if len(named) > 1 {
		reversed := slices.Clone(named)
		slices.Reverse(reversed)
		orders = append(orders, reversed, named[len(named)-1:])
	}
	orders = slices.DeleteFunc(orders, func(order []*item) bool {
		return slices.ContainsFunc(order, func(it *item) bool { return it == nil || it.patch == nil })
	})
	steps, err := r.madeBy(a.Repo, orders...)
	if steps == nil {
		return nil, err
	}
	return []match{steps}, nil
}

// matchByContent tries the proposals that could have made a commit that has lost its trailer.
func (a *auditor) matchByContent(r replay) (matches []match, err error) {
	balance, tried := r.balance(), map[string]bool{}
	for _, it := range a.Evidence.touching(r.Commit) {
		if its, known := it.balance(); known && its != balance || tried[it.claim.Digest] || !it.report().OK() {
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
			matches = append(matches, steps)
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
	wanted, bases := map[string]bool{}, map[string]bool{}
	for _, matches := range a.matches {
		for _, s := range slices.Concat(matches...) {
			// What a proposal was built on cannot have used it.
			if base := s.proposal.claim.Base; !a.followsStart[base] {
				wanted[s.proposal.claim.Digest], bases[base] = true, true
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
	matches, err := a.matchAll(earlier, wanted)
	for _, c := range earlier {
		a.use(c, matches[c])
	}
	return err
}

// use notes that a commit's proposals can vouch for no other.
func (a *auditor) use(c *Commit, matches []match) {
	for _, s := range slices.Concat(matches...) {
		if digest := s.proposal.claim.Digest; a.usedBy[digest] == "" {
			a.usedBy[digest] = c.ID
		}
	}
}
