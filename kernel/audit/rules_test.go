package audit_test

import (
	"slices"
	"strings"
	"testing"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/audit"
	"ledger-mcp/kernel/policy"
)

const (
	oneApproval = "approvals = 1\n"
	freesLocks  = oneApproval + "[[rule]]\npaths = [\"*.lock\"]\napprovals = 0\n"
)

func failedFor(kind policy.Kind) string { return "failed:" + string(kind) }

func TestACommitPassesOnlyAsItsApprovedProposalsSealIt(t *testing.T) {
	h, start := newHistory(t)
	approved := func(name string) []*kernel.Entry { return []*kernel.Entry{h.propose(name, "bob")} }
	tip := h.commit(files{"named": "x\n"}, approved("named"), start)
	approved("unnamed")
	tip = h.commit(files{"unnamed": "x\n"}, nil, tip)
	tip = h.commit(files{"one": "x\n", "two": "x\n"}, slices.Concat(approved("one"), approved("two")), tip)
	tip = h.commit(nil, nil, tip)
	tip = h.commit(files{"edited": "y\n"}, approved("edited"), tip)
	tip = h.commit(files{"sealed": "x\n", "extra": "x\n"}, approved("sealed"), tip)
	h.commit(files{"direct": "x\n"}, nil, tip)
	found := h.want(start, "passed", "passed", "passed", "empty", "failed:content", "failed:content", failedFor(policy.NeedProposal))
	if f := found[0]; f.Unpublished || f.Proposals[0].Approvals[0].From != "bob/app/agent" {
		t.Errorf("%+v", f)
	}
}

func TestOnlyAnotherListedSignerApproves(t *testing.T) {
	for _, reviewer := range []string{"alice", "stranger"} {
		h, start := newHistory(t)
		h.commit(files{"a": "x\n"}, []*kernel.Entry{h.propose("a", reviewer)}, start)
		h.want(start, failedFor(policy.NeedApproval))
	}
}

func TestEvidenceThatIsDamagedOrUnpublished(t *testing.T) {
	h, start := newHistory(t)
	h.commit(files{"a": "x\n"}, []*kernel.Entry{h.propose("a", "bob")}, start)
	h.evidence[1].Published = false
	if !h.want(start, "passed")[0].Unpublished {
		t.Error("the approval counts as published")
	}
	h.evidence[0].Data = []byte(strings.Replace(string(h.evidence[0].Data), "Needed", "Edited", 1))
	h.want(start, failedFor(policy.NeedProposal))
}

func TestAProposalVouchesForOneCommit(t *testing.T) {
	h, start := newHistory(t)
	named := []*kernel.Entry{h.propose("a", "bob")}
	reverted := h.commit(files{"a": ""}, nil, h.commit(files{"a": "x\n"}, named, start))
	h.commit(files{"a": "x\n"}, named, reverted)
	h.want(start, "passed", failedFor(policy.NeedProposal), "failed:unused")
	h.want(reverted, "failed:unused")
}

func TestAFailedCommitDoesNotChangeThePolicy(t *testing.T) {
	h, start := newHistory(t)
	loosened := h.commit(files{policy.File: freesLocks}, nil, start)
	h.commit(files{"a.lock": "x\n"}, nil, loosened)
	h.want(start, failedFor(policy.NeedProposal), failedFor(policy.NeedProposal))
	h.want(loosened, "unreviewed")
}

func TestAPassingCommitChangesThePolicy(t *testing.T) {
	for next, want := range map[string][]string{
		"approvals = 2\n": {"passed", failedFor(policy.NeedApproval)},
		"misspelt = 2\n":  {"failed:policy", "passed"},
	} {
		h, start := newHistory(t)
		diff := "--- a/" + policy.File + "\n+++ b/" + policy.File + "\n@@ -1 +1 @@\n-" + oneApproval + "+" + next
		p := h.publish(kernel.NewProposal(kernel.ProposalDraft{To: "bob", Title: "Change", Rationale: "Needed", Diff: diff, Base: start}, signerFor("alice"), h.now))
		h.publish(kernel.NewReview(kernel.ReviewDraft{Proposal: p, Verdict: kernel.Approve}, signerFor("bob"), h.now))
		changed := h.commit(files{policy.File: next}, []*kernel.Entry{p}, start)
		h.commit(files{"a": "x\n"}, []*kernel.Entry{h.propose("a", "bob")}, changed)
		h.want(start, want...)
	}
}

func TestAMergeAddsNothingOfItsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		reviewer, remerged string
		brings             files
		want               []string
	}{
		"clean":               {"bob", "", files{"a": "x\n"}, []string{"passed", "merge"}},
		"of a failed commit":  {"stranger", "", files{"a": "x\n"}, []string{failedFor(policy.NeedApproval), "failed:merge"}},
		"with an edit":        {"bob", "another tree", files{"a": "y\n"}, []string{"passed", "failed:merge"}},
		"resolving conflicts": {"bob", "", files{"a": "y\n"}, []string{"passed", "failed:merge"}},
	} {
		t.Run(name, func(t *testing.T) {
			h, start := newHistory(t)
			side := h.commit(files{"a": "x\n"}, []*kernel.Entry{h.propose("a", c.reviewer)}, start)
			h.commit(c.brings, nil, start, side)
			h.remerged = c.remerged
			h.want(start, c.want...)
		})
	}
}

func TestNoCommitOfARangeGoesUnjudged(t *testing.T) {
	h, start := newHistory(t)
	h.commit(files{"a": "x\n"}, nil, start)
	tip := h.commit(nil, nil, start)
	r := audit.Range{From: start, To: tip, Commits: h.commits[1:], Policy: must(h.Policy(start)), Evidence: audit.NewEvidence(nil), Repo: h}
	if found, err := audit.Run(r); err == nil {
		t.Errorf("of two commits, it found %+v", found)
	}
}

func TestAMergeCarriesEditsOnlyAlongARenameAndUnderItsRules(t *testing.T) {
	for name, c := range map[string]struct {
		steps []files
		want  []string
	}{
		"renamed":       {[]files{{"a.lock": "", "a": "x\n"}}, []string{failedFor(policy.NeedProposal), "failed:merge"}},
		"renamed twice": {[]files{{"a.lock": "", "b": "x\n"}, {"b": "", "a": "x\n"}}, []string{failedFor(policy.NeedProposal), "failed:merge"}},
		"only alike":    {[]files{{"a.lock": ""}, {"a": "x\n"}}, []string{failedFor(policy.NeedProposal), "failed:merge:merge"}},
	} {
		t.Run(name, func(t *testing.T) {
			h, root := newHistory(t)
			base := h.commit(files{policy.File: freesLocks, "a.lock": "x\n"}, nil, root)
			start := base
			for _, step := range c.steps {
				start = h.commit(step, nil, start)
			}
			h.commit(files{"a": "y\n"}, nil, start, h.commit(files{"a.lock": "y\n"}, nil, base))
			h.remerged = h.commits[len(h.commits)-1].Tree
			h.want(start, c.want...)
		})
	}
}
