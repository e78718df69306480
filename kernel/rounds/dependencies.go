package rounds

import (
	"cmp"
	"slices"

	"ledger-mcp/kernel"
)

// Presence is what a tree shows of a change.
type Presence int

// The presences, from the least to the most.
const (
	// Absent means that the tree has none of the change: it never had it, or it was reverted.
	Absent Presence = iota
	// Unclear means that the tree's lines are neither as before the change nor as after it, and its history does not say why.
	Unclear
	// Present means that the tree has the change, or had it and has edited its lines since.
	Present
)

// A Dependency is a proposal that must land before another.
type Dependency struct {
	Digest string
	// Proposal is nil if the project does not hold it.
	Proposal *Proposal
}

// Next returns the revision to land for p, or nil if none may land. Of several,
// it is the newest that is approved, or else the newest.
func (p *Proposal) Next() *Proposal {
	latest := p.Latest()
	slices.SortFunc(latest, func(a, b *Proposal) int { return oldestFirst(b.Report, a.Report) })
	if len(latest) == 0 {
		return nil
	}
	return latest[max(0, slices.IndexFunc(latest, func(q *Proposal) bool { return q.Standing.Resolution == kernel.Approved }))]
}

// Unmet returns what a tree lacks for p to land, in the order in which to land it.
// A dependency is met by any later revision of it too. Only has, which looks at the tree,
// decides: a landing record may be about another tree, or a change that was reverted.
func (g *Graph) Unmet(p *Proposal, has func(*Proposal) Presence) []Dependency {
	var unmet []Dependency
	seen := map[string]bool{p.Digest: true}
	var visit func(*Proposal)
	visit = func(dependent *Proposal) {
		for _, digest := range dependent.DependsOn.List() {
			dependency := g.WithDigest(digest)
			if seen[digest] || dependency != nil && g.isMet(dependent, dependency, has) {
				continue
			}
			seen[digest] = true
			if dependency != nil && dependency.Next() != nil {
				visit(dependency.Next())
			}
			unmet = append(unmet, Dependency{digest, dependency})
		}
	}
	visit(p)
	return unmet
}

// isMet reports whether the tree has a dependency of p. When a stack lands with no
// commits between its parts, a later part may edit an earlier one's lines and no
// history shows them. The later part then vouches for the earlier.
func (g *Graph) isMet(p, dependency *Proposal, has func(*Proposal) Presence) bool {
	best := Absent
	for _, revision := range dependency.Later() {
		best = max(best, has(revision))
		if best == Present {
			return true
		}
	}
	if best == Absent {
		return false
	}
	above := []*Proposal{p}
	for _, digest := range p.DependsOn.List() {
		if other := g.WithDigest(digest); other != nil {
			above = append(above, other.Later()...)
		}
	}
	return slices.ContainsFunc(above, func(q *Proposal) bool {
		return g.DependsOn(q, dependency) && has(q) == Present
	})
}

// DependsOn reports whether p depends, at any depth, on other or on an earlier revision of it.
func (g *Graph) DependsOn(p, other *Proposal) bool {
	seen := map[*Proposal]bool{}
	for queue := p.DependsOn.List(); len(queue) > 0; queue = queue[1:] {
		dependency := g.WithDigest(queue[0])
		if dependency == nil || seen[dependency] {
			continue
		}
		if slices.Contains(dependency.Later(), other) {
			return true
		}
		seen[dependency] = true
		queue = append(queue, cmp.Or(dependency.Next(), dependency).DependsOn.List()...)
	}
	return false
}
