package rounds_test

import (
	"testing"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/rounds"
)

func (s *story) proposeOn(title string, dependsOn kernel.Digests) *kernel.Report {
	p := s.propose("alice/a", title, nil)
	p.DependsOn = dependsOn
	return p
}

// toLandFirst returns the titles of what must land before r, in a tree that shows this of each title.
func (s *story) toLandFirst(r *kernel.Report, tree map[string]rounds.Presence) string {
	g := rounds.New(s.reports, s.trust)
	var next []*rounds.Proposal
	for _, d := range g.Unmet(g.Find(r.ID), func(p *rounds.Proposal) rounds.Presence { return tree[p.Title] }) {
		next = append(next, d.Proposal.Next())
	}
	return titles(next)
}

func TestOnlyTheTreeMeetsADependency(t *testing.T) {
	type tree = map[string]rounds.Presence
	s := new(story)
	bottom := s.propose("alice/a", "bottom", nil)
	middle := s.proposeOn("middle", kernel.Digests(bottom.Digest))
	top := s.proposeOn("top", kernel.Digests(middle.Digest+" "+bottom.Digest))
	s.record("bob/b", kernel.Landing, bottom, "")
	want(t, "in an empty tree", s.toLandFirst(top, nil), "bottom middle")
	want(t, "with the bottom", s.toLandFirst(top, tree{"bottom": rounds.Present}), "middle")
	want(t, "with the bottom reverted", s.toLandFirst(top, tree{"middle": rounds.Present}), "bottom")
	want(t, "with the bottom edited", s.toLandFirst(top, tree{"bottom": rounds.Unclear}), "bottom middle")
	want(t, "with it edited by the middle", s.toLandFirst(top, tree{"bottom": rounds.Unclear, "middle": rounds.Present}), "")

	revised := s.propose("alice/a", "revised", bottom)
	want(t, "once it is revised", s.toLandFirst(top, nil), "revised middle")
	want(t, "with the revision", s.toLandFirst(top, tree{"revised": rounds.Present}), "middle")
	g := rounds.New(s.reports, s.trust)
	want(t, "the top depends on the revision", g.DependsOn(g.Find(top.ID), g.Find(revised.ID)), true)
	want(t, "the middle depends on the top", g.DependsOn(g.Find(middle.ID), g.Find(top.ID)), false)
}

func TestADependencyThatIsNotHeldIsUnmet(t *testing.T) {
	s, elsewhere := new(story), digest.Of("elsewhere")
	p := s.proposeOn("top", kernel.Digests(elsewhere))
	g := rounds.New(s.reports, s.trust)
	unmet := g.Unmet(g.Find(p.ID), func(*rounds.Proposal) rounds.Presence { return rounds.Present })
	if len(unmet) != 1 || unmet[0] != (rounds.Dependency{Digest: elsewhere}) {
		t.Errorf("%+v", unmet)
	}
}

func TestTheRevisionToLandIsTheNewestApprovedOne(t *testing.T) {
	s := new(story)
	first := s.propose("alice/a", "first", nil)
	older, newer := s.propose("alice/a", "older", first), s.propose("alice/a", "newer", first)
	want(t, "with none approved", s.find(first).Next().Title, "newer")
	s.review("bob/b", kernel.Approve, older)
	want(t, "with one approved", s.find(first).Next().Title, "older")
	want(t, "its status", s.find(older).Status(), "approved")
	s.record("alice/a", kernel.Withdrawal, older, "")
	s.record("alice/a", kernel.Withdrawal, newer, "")
	want(t, "with both withdrawn", s.find(first).Next(), nil)
	want(t, "its status then", s.find(older).Status(), "withdrawn")
}
