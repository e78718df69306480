package audit_test

import (
	"os"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

func TestEveryKindOfChangePasses(t *testing.T) {
	r := newRepo(t)
	r.edit("a", 3)
	r.Write("new/binary", "\x00\x01\x02")
	r.Write("é \"quoted\"", "no newline")
	r.land(r.propose())
	r.Git("mv", "b", "new/b")
	r.Git("rm", "-q", "a")
	rig.Must(t, os.Chmod(r.Path("README.md"), 0o755))
	r.Write("a/file", "in the place of a file\n")
	r.land(r.propose(noBase))
	r.commit()
	r.audit("passed", "passed", "empty").WantNo("commits.0.warnings", "commits.1.warnings").
		Want("commits.0.proposals.0.from", "alice/app/agent", "commits.0.proposals.0.approvals.0.from", "bob/app/agent", "commits.0.proposals.0.checks.0.name", "test")
}

func TestAnExtraEditFails(t *testing.T) {
	r := newRepo(t)
	r.landEdit("a", 3)
	landed := r.head()
	for _, amend := range []func(){
		func() { r.edit("a", 30) },
		func() { r.Write("other", "x\n") },
		func() { r.Git("update-index", "--chmod=+x", "a"); r.Git("checkout", "a") },
	} {
		r.Git("reset", "-q", "--hard", landed)
		amend()
		r.Git("add", "-A")
		r.Git("commit", "-q", "--amend", "--no-edit")
		r.audit("no content")
	}
}

func TestACopiedTrailerFails(t *testing.T) {
	r := newRepo(t)
	r.edit("a", 3)
	p := r.propose()
	r.Git("reset", "-q", "--hard")
	r.edit("a", 20)
	copied := r.commit(p)
	r.edit("a", 3)
	r.Git("add", "-A")
	r.land(p)
	r.audit("no content", "passed")
	r.auditFrom(copied, "passed") // the copy has not used the proposal up
}

func TestAFalseIndexLineFails(t *testing.T) {
	r := newRepo(t)
	r.Write("a", "what the commit has\n")
	hidden := r.Git("hash-object", "a")
	r.Git("checkout", "a")
	r.edit("a", 3)
	shown := r.Git("hash-object", "a")
	p := r.propose(func(d *kernel.ProposalDraft) { d.Diff = strings.Replace(d.Diff, shown, hidden, 1) })
	r.Write("a", "what the commit has\n")
	r.Git("add", "-A")
	r.land(p)
	r.audit("no content")
}

// An index line that names the target's file must not move a hunk to a twin of its place.
func TestAFalseIndexLineMovesNoHunk(t *testing.T) {
	r := newRepo(t)
	const block, edited = "1\n2\n3\nallow\n4\n5\n6\n", "1\n2\n3\ndeny\n4\n5\n6\n"
	r.Write("c", "first\n"+block+"last\n")
	base := r.commit()
	r.Write("c", "new\n"+block+"first\n"+block+"last\n")
	r.start = r.commit()
	r.Write("c", "new\n"+edited+"first\n"+block+"last\n")
	r.land(r.propose(func(d *kernel.ProposalDraft) { d.Base = base }))
	r.audit("no content")
}

func TestEvidenceSurvivesRewriting(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	first, second := r.landEdit("a", 10), r.landEdit("a", 12)
	r.Git("switch", "-q", "main")
	r.Write("a", "above\n"+strings.Replace(r.Read("a"), "line 8.", "line 8, in the context.", 1))
	r.land(r.propose())
	target := r.head()

	r.Git("cherry-pick", "topic^", "topic")
	rig.Contains(t, r.audit("passed", "passed", "passed").Get("commits.1.warnings.0"), "on another tree")

	r.Git("reset", "-q", "--hard", target)
	for _, picked := range []string{"topic^", "topic"} { // with their trailers lost
		r.Git("cherry-pick", "-n", picked)
		r.commit()
	}
	r.audit("passed", "passed", "passed").Want("commits.1.proposals.0.id", first.ID, "commits.2.proposals.0.id", second.ID)

	r.Git("reset", "-q", "--hard", target)
	r.Git("merge", "-q", "--squash", "topic")
	r.Git("commit", "-q", "--no-edit") // which lists the newest first, indented
	r.audit("passed", "passed").WantLen("commits.1.proposals", 2)

	r.Git("reset", "-q", "--soft", target)
	r.commit(second)
	r.audit("passed", "no content")
}

func TestARebaseNeedsNoBase(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.landEdit("a", 10)
	r.landEdit("a", 12)
	r.Git("switch", "-q", "main")
	r.Write("a", "above\n"+r.Read("a"))
	r.land(r.propose())
	r.Git("rebase", "-q", "main", "topic")
	r.clone().Run("audit", r.start+"..").Want(0, "3 passed")
}

func TestAMissingBaseIsNamed(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.landEdit("b", 1)
	base := r.head()
	r.landEdit("a", 10)
	r.Git("switch", "-q", "main")
	r.landEdit("a", 8)
	r.Git("rebase", "-q", "main", "topic")
	r.audit("passed", "passed", "passed")
	r.clone().Run("audit", r.start+"..").Want(1, "this clone lacks "+base[:12])
}

func TestAQuotedTrailerDoesNoHarm(t *testing.T) {
	r := newRepo(t)
	quoted := r.landEdit("a", 3)
	r.edit("b", 3)
	p := r.propose()
	r.review(p, "bob", kernel.Approve)
	r.check(p, policy.Passed)
	r.commit(quoted, p)
	r.audit("passed", "passed").WantLen("commits.1.proposals", 1)
}

func TestAProposalVouchesOnce(t *testing.T) {
	for name, c := range map[string]struct{ base, trailer bool }{"usual": {true, true}, "no base": {false, true}, "no trailer": {true, false}, "neither": {}} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			r.edit("a", 3)
			p := r.land(r.propose(func(d *kernel.ProposalDraft) { d.Base = map[bool]string{true: d.Base}[c.base] }))
			if !c.trailer {
				r.Git("commit", "-q", "--amend", "-m", "No trailer")
			}
			first := r.head()
			r.Git("revert", "-n", first)
			r.land(r.propose())
			reverted := r.head()
			for _, named := range [][]*kernel.Entry{{p}, nil} {
				r.edit("a", 3)
				r.commit(named...)
				r.audit("passed", "passed", "no unused")
				rig.Contains(t, r.auditFrom(reverted, "no unused").Get("commits.0.missing.0.text"), first[:12])
				r.Git("reset", "-q", "--hard", reverted)
			}
			r.landEdit("a", 3) // proposed and approved anew
			r.audit("passed", "passed", "passed")
			r.auditFrom(reverted, "passed")
		})
	}
}

func TestSubmodulesAndFreedPaths(t *testing.T) {
	r := newRepo(t)
	r.Write("deps.lock", "1\n")
	r.commit()
	r.Write("deps.lock", "2\n")
	r.edit("a", 1)
	r.commit()
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+r.start+",lib")
	r.Git("commit", "-q", "-m", "Add a submodule")
	r.audit("unreviewed", "no proposal", "no content")
}

func TestAProposalOfTheSameChangeFailsNoCommitToFreedPaths(t *testing.T) {
	r := newRepo(t)
	r.Write("deps.lock", "1\n")
	p := r.propose()
	r.commit()
	rig.Contains(t, r.audit("unreviewed").Get("commits.0.warnings.0"), p.ID+" needs a run of the check test")

	r.Git("reset", "-q", "--soft", r.start)
	r.commit(p) // one that names the proposal answers for it
	r.audit("no check")
}
