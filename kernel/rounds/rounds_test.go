package rounds_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/rounds"
)

// story writes reports as a reader would have judged them. A writer is "name/key", and the key "stranger" is not trusted.
type story struct {
	reports []*kernel.Report
	trust   kernel.Trust
	change  map[string]string // by title
}

func (s *story) add(writer string, h kernel.Header) *kernel.Report {
	n := len(s.reports)
	name, key, _ := strings.Cut(writer, "/")
	h.From, h.CreatedAt, h.Digest = name, fmt.Sprintf("%04d", n), digest.Of(strconv.Itoa(n))
	h.ID = kernel.IDOf(h.Digest)
	status := map[string]string{"": kernel.Unsigned, "stranger": kernel.Unknown}[key]
	r := &kernel.Report{Header: h, Signer: kernel.Signer{Key: key, Status: cmp.Or(status, kernel.Trusted)}}
	s.reports = append(s.reports, r)
	return r
}

func (s *story) propose(writer, title string, revises *kernel.Report) *kernel.Report {
	h := kernel.Header{Kind: kernel.Proposal, Title: title}
	if revises != nil {
		h.Revises = revises.Digest
	}
	return s.add(writer, h)
}

func (s *story) review(writer string, verdict kernel.Verdict, of *kernel.Report) *kernel.Report {
	return s.add(writer, kernel.Header{Kind: kernel.Review, Target: of.ID, Verdict: verdict})
}

func (s *story) record(writer string, what kernel.RecordType, of *kernel.Report, details kernel.Details) {
	s.add(writer, kernel.Header{Kind: kernel.Record, Type: what, Target: of.ID, Proposal: of.Digest, Details: details})
}

func (s *story) find(r *kernel.Report) *rounds.Proposal {
	return rounds.New(s.reports, s.trust).Find(r.ID)
}

// rejecters returns the names whose rejections stand against a proposal.
func (s *story) rejecters(r *kernel.Report) string {
	g := rounds.New(s.reports, s.trust)
	var names []string
	for _, rejection := range g.Find(r.ID).Rejections(g.SameChange(func(p *kernel.Report) string { return s.change[p.Title] })) {
		names = append(names, rejection.From)
	}
	return strings.Join(names, " ")
}

func titles(proposals []*rounds.Proposal) string {
	var all []string
	for _, p := range proposals {
		all = append(all, p.Title)
	}
	return strings.Join(all, " ")
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestOnlyTheAuthorSupersedesOrWithdraws(t *testing.T) {
	s := &story{trust: kernel.Trust{Grants: []kernel.Grant{{Names: []string{"alice"}, Key: "laptop", Valid: true}}}}
	first := s.propose("alice/a", "first", nil)
	suggestion := s.propose("bob/b", "bobs", first)
	s.propose("alice/", "unsigned", first)
	s.record("bob/b", kernel.Withdrawal, first, "")
	s.record("eve/stranger", kernel.Landing, first, "")
	s.record("alice/a", "future", first, "")
	want(t, "after others' entries", s.find(first).State(), rounds.Open)
	want(t, "suggestions", titles(s.find(first).Suggestions), "bobs unsigned")
	want(t, "bob's is a suggestion", s.find(suggestion).IsSuggestion(), true)

	second, other := s.propose("alice/a", "second", first), s.propose("alice/laptop", "other", first)
	third := s.propose("alice/a", "third", second)
	want(t, "revised", s.find(first).State(), rounds.Superseded)
	want(t, "to land instead", titles(s.find(first).Latest()), "other third")
	want(t, "before the third", titles(s.find(third).Earlier()), "second first")

	s.record("alice/laptop", kernel.Withdrawal, other, "")
	s.record("bob/b", kernel.Landing, third, "")
	want(t, "withdrawn", s.find(other).State(), rounds.Withdrawn)
	want(t, "landed", s.find(third).State(), rounds.Landed)
	want(t, "left to land", titles(s.find(first).Latest()), "third")
}

func TestApprovalsStayBehindAndRejectionsCarry(t *testing.T) {
	s := new(story)
	first := s.propose("alice/a", "first", nil)
	s.review("bob/b", kernel.Reject, first)
	s.review("carol/c", kernel.Approve, first)
	second := s.propose("alice/a", "second", first)
	want(t, "approvals of the first", len(s.find(first).Approvals()), 1)
	want(t, "approvals of the second", len(s.find(second).Approvals()), 0)
	s.review("carol/c", kernel.Approve, second)
	s.review("bob/stranger", kernel.Approve, second)
	want(t, "after others approve, one in bob's name", s.rejecters(second), "bob")
	third := s.propose("alice/a", "third", second)
	want(t, "two revisions on", s.rejecters(third), "bob")
	s.review("bob/b", kernel.Approve, second)
	want(t, "once bob has approved the second", s.rejecters(second)+s.rejecters(third), "")
	s.review("bob/b", kernel.Reject, third)
	want(t, "rejected again", s.rejecters(third), "bob")
	want(t, "bob's own revision", s.rejecters(s.propose("bob/b", "bobs", third)), "")
}

func TestProposingAfreshShedsNothing(t *testing.T) {
	s := &story{change: map[string]string{"first": "x", "again": "x"}}
	first := s.propose("alice/a", "first", nil)
	s.review("bob/b", kernel.Reject, first)
	s.record("alice/a", kernel.Withdrawal, first, "")
	again := s.propose("dave/d", "again", nil)
	want(t, "the same change", s.rejecters(again), "bob")
	want(t, "a revision of that", s.rejecters(s.propose("dave/d", "revised", again)), "bob")
	want(t, "another change", s.rejecters(s.propose("alice/a", "unrelated", nil)), "")
}

func TestOnlyATrustedPersonDismisses(t *testing.T) {
	s := new(story)
	first := s.propose("alice/a", "first", nil)
	details := kernel.Details(`{"review":"` + s.review("bob/b", kernel.Reject, first).Digest + `"}`)
	second := s.propose("alice/a", "second", first)
	s.record("alice/a", kernel.Dismissal, first, details)
	s.record("human/stranger", kernel.Dismissal, first, details)
	want(t, "dismissed by an agent and a stranger", s.rejecters(second), "bob")
	s.record("human/a", kernel.Dismissal, first, details)
	want(t, "dismissed by the person", s.rejecters(first)+s.rejecters(second), "")
	want(t, "why it does not count", s.find(first).Standing.Ignored[0].Reason, kernel.Dismissed)
}

func TestASignersLatestReviewCounts(t *testing.T) {
	for _, c := range []struct {
		rejecter, approver string
		want               kernel.Outcome
	}{
		{"bob/b", "bob/b", kernel.Approved},
		{"bob/b", "carol/b", kernel.Contested},
		{"bob/b", "bob/stranger", kernel.Contested},
		{"bob/", "bob/", kernel.Contested},
		{"bob/", "bob/b", kernel.Contested},
	} {
		s := new(story)
		p := s.propose("alice/a", "first", nil)
		s.review(c.rejecter, kernel.Reject, p)
		s.review(c.approver, kernel.Approve, p)
		want(t, c.rejecter+" then "+c.approver, s.find(p).Standing.Resolution, c.want)
	}
	s := new(story)
	p := s.propose("alice/a", "first", nil)
	rejection := s.review("bob/b", kernel.Reject, p)
	s.review("bob/b", kernel.Approve, p).CreatedAt = rejection.CreatedAt
	want(t, "at one instant", s.find(p).Standing.Resolution, kernel.Rejected)
}
