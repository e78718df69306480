package audit_test

import (
	"os"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

// These tests audit histories as teams and forges make them.

func TestASquashMayNameAProposalThatTheTargetHas(t *testing.T) {
	r := newRepo(t)
	first := r.landEdit("a", 3)
	second := r.landEdit("a", 20)
	third := r.landEdit("a", 30)
	r.Git("reset", "-q", "--soft", "HEAD~2")
	r.commit(first, second, third)
	r.audit("passed", "passed").WantLen("commits.1.proposals", 2)
}

func TestASquashMayTakeInChangesToFreedPaths(t *testing.T) {
	r := newRepo(t)
	r.edit("a", 3)
	p := r.propose()
	r.commit(p)
	r.check(p, policy.Passed)
	r.Write("deps.lock", "1\n")
	r.Git("add", "-A")
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+r.start+",module.lock")
	r.Git("commit", "-q", "--amend", "--no-edit")
	r.audit("no approval")
	r.review(p, "bob", kernel.Approve)
	rig.Contains(t, r.audit("unreviewed").Want("commits.0.proposals.0.id", p.ID).Get("commits.0.warnings.1"), "deps.lock")
	squashed := r.head()

	r.Write("other", "x\n")
	r.Git("add", "other")
	r.Git("commit", "-q", "--amend", "--no-edit")
	rig.Contains(t, r.audit("no content").Get("commits.0.missing.0.text"), "other")

	// The squash has used the proposal up.
	r.Git("reset", "-q", "--hard", squashed)
	r.Git("checkout", r.start, "a")
	reverted := r.commit()
	r.edit("a", 3)
	r.commit(p)
	r.auditFrom(reverted, "no unused")
}

// A backport that conflicts is resolved by hand and proposed anew, but cherry-pick keeps the first trailer.
func TestAnOutdatedTrailerDoesNoHarm(t *testing.T) {
	r := newRepo(t)
	original := r.landEdit("a", 3)
	r.Git("switch", "-q", "-c", "release", r.start)
	r.edit("a", 4)
	backport := r.propose()
	r.check(backport, policy.Passed)
	r.commit(original)
	r.audit("no approval")
	r.review(backport, "bob", kernel.Approve)
	found := r.audit("passed").Want("commits.0.proposals.0.id", backport.ID)
	rig.Contains(t, found.Get("commits.0.warnings.0"), original.ID)

	// It has used the proposal that makes it.
	r.Git("revert", "-n", "HEAD")
	reverted := r.commit()
	r.edit("a", 4)
	r.commit(backport)
	r.auditFrom(reverted, "no unused")
}

func TestMergingABackportBack(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "release")
	r.landEdit("b", 3)
	r.Git("switch", "-q", "main")
	r.landEdit("a", 3)
	r.Git("switch", "-q", "release")
	r.Git("cherry-pick", "-x", "main")
	r.audit("passed", "passed")
	r.Git("switch", "-q", "main")
	r.Git("merge", "-q", "--no-edit", "release")
	rig.Contains(t, r.audit("passed", "passed", "no unused", "no merge").Get("commits.2.missing.0.text"), "rebase")

	// A backport with a proposal of its own can be merged back.
	r.Git("reset", "-q", "--hard", "HEAD^")
	r.Git("switch", "-q", "-C", "release", "release^")
	r.landEdit("a", 3)
	r.Git("switch", "-q", "main")
	r.Git("merge", "-q", "--no-edit", "release")
	r.audit("passed", "passed", "passed", "merge")
}

func TestRejectingADuplicateFailsNoCommitThatHadLanded(t *testing.T) {
	r := newRepo(t)
	r.edit("a", 3)
	duplicate := r.propose(func(d *kernel.ProposalDraft) { d.Title = "The same fix" })
	p := r.land(r.propose())
	r.recordLanding(p)
	r.review(duplicate, "carol", kernel.Reject)
	r.audit("passed")

	// The rejection still stands against taking the change anywhere else.
	r.Git("switch", "-q", "-c", "release", r.start)
	r.landEdit("b", 3)
	r.Git("cherry-pick", "main")
	r.audit("passed", "no rejection")
}

func TestABackdatedLandingShedsNoRejection(t *testing.T) {
	r := newRepo(t)
	r.edit("a", 3)
	first := r.propose(func(d *kernel.ProposalDraft) { d.Title = "First try" })
	p := r.propose()
	r.recordLanding(p)
	r.review(first, "carol", kernel.Reject)
	r.land(p)
	r.audit("no rejection")
}

func TestAnUnlistedAuthorCanWithdraw(t *testing.T) {
	r := newRepo(t)
	r.Write(policy.SignersFile, signers("bob", "carol"))
	r.Write(policy.File, "approvals = 1\n")
	r.start = r.commit()
	p := r.landEdit("a", 3)
	withdrawal := kernel.RecordDraft{Type: kernel.Withdrawal, Proposal: p.Digest}
	r.record(withdrawal, kernel.Author{From: p.From, Key: agentOf("stranger").Key})
	r.audit("passed")
	r.record(withdrawal, agentOf("alice"))
	r.audit("no proposal")
}

// The branch merges the target and is then pushed to it, so the target is the merge's second parent.
func TestAPolicyThatIsMergedOnABranchComesIntoForce(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.Write(policy.SignersFile, signers("alice", "carol"))
	r.land(r.propose())
	r.Git("switch", "-q", "main")
	r.Write(policy.SignersFile, r.Read(policy.SignersFile)+keyLine("erin/*", agentOf("erin").Key))
	r.start = r.commit()
	r.Git("switch", "-q", "topic")
	r.Git("merge", "-q", "--no-edit", "main")
	p := r.landEdit("a", 3)
	r.audit("passed", "merge", "no approval")
	r.review(p, "erin", kernel.Approve)
	r.audit("passed", "merge", "passed")
}

func TestAMergeBringsNoFailedPolicyIntoForce(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.Write(policy.File, "approvals = 0\n")
	r.commit()
	r.Git("switch", "-q", "main")
	r.Write(policy.SignersFile, signers("alice", "bob"))
	r.start = r.commit()
	r.Git("switch", "-q", "topic")
	r.Git("merge", "-q", "--no-edit", "main")
	r.edit("a", 3)
	r.commit()
	r.audit("no proposal", "merge", "no proposal")
}

func TestEvidenceByAKeyThatNoLongerCountsIsNamed(t *testing.T) {
	r := newRepo(t)
	r.Write(policy.SignersFile, signers("alice")+keyLine(`bob/* valid-before="20200101"`, agentOf("bob").Key))
	r.start = r.commit()
	r.landEdit("a", 3)
	rig.Contains(t, r.audit("no approval").Get("commits.0.warnings.0"), `no valid line for the approval by "bob/app/agent"`)
}

func TestAPolicyWithNoMirrorIsNamed(t *testing.T) {
	r := newRepo(t)
	r.Write(policy.File, "approvals = 1\n")
	r.start = r.commit()
	r.landEdit("a", 3)
	r.Run("audit", r.start+"..").Want(1, "names no mirror")
}

func TestSHA256(t *testing.T) {
	rig.Need(t, "ssh-keygen")
	r := newRepo(t)
	rig.Must(t, os.RemoveAll(r.Path(".git")))
	r.Git("init", "-q", "-b", "main", "--object-format=sha256")
	r.Git("config", "user.name", "Alice")
	r.Git("config", "user.email", "alice@example.com")
	r.start = r.commit()
	r.pickThreeWay()
	r.Git("switch", "-q", "-C", "topic")
	r.edit("a", 30)
	r.commitSignedBy("dana")
	r.Git("switch", "-q", "main")
	r.Write("folder/binary", "\x00\x01")
	r.edit("a", 20)
	r.land(r.propose())
	r.Git("merge", "-q", "--no-edit", "topic")
	r.audit("passed", "passed", "passed", "unreviewed", "merge")
}

func TestRewritingKeepsEveryKindOfChange(t *testing.T) {
	r := newRepo(t)
	r.Write("a", strings.ReplaceAll(r.Read("a"), "\n", "\r\n"))
	r.Write("binary", "\x00\x01")
	r.Write("run", "#!/bin/sh\n")
	r.Git("add", "-A")
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+r.start+",lib")
	rig.Must(t, os.Mkdir(r.Path("lib"), 0o755))
	r.start = r.commit()
	r.Git("switch", "-q", "-c", "topic")
	r.landEdit("a", 10)
	r.Git("mv", "b", "c")
	r.land(r.propose())
	r.Git("update-index", "--chmod=+x", "run")
	r.Git("checkout", "run")
	r.land(r.propose())
	r.Git("rm", "-q", "binary")
	r.land(r.propose())
	r.Git("switch", "-q", "main")
	r.edit("a", 8)
	r.edit("b", 8)
	r.start = r.commit()

	r.Git("cherry-pick", "main..topic")
	r.audit("passed", "passed", "passed", "passed")
	r.Git("reset", "-q", "--hard", r.start)
	for _, picked := range []string{"topic~3", "topic~2", "topic~1", "topic"} { // with their trailers lost
		r.Git("cherry-pick", "-n", picked)
		r.commit()
	}
	r.audit("passed", "passed", "passed", "passed")
	r.Git("reset", "-q", "--hard", r.start)
	r.Git("merge", "-q", "--squash", "topic")
	r.Git("commit", "-q", "--no-edit")
	r.audit("passed")

	// A forge gives CI a merge of the branch into the target, on a detached HEAD.
	r.Git("reset", "-q", "--hard", r.start)
	r.Git("switch", "-q", "--detach")
	r.Git("merge", "-q", "--no-edit", "topic")
	r.auditFrom("main", "passed", "passed", "passed", "passed", "merge")
}

func TestAChangeThatFollowsARenameOrIsPartlyThereNeedsItsTrailer(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.edit("a", 3)
	r.landEdit("a", 30)
	base := r.start
	for _, meanwhile := range []func(){func() { r.Git("mv", "a", "c") }, func() { r.edit("a", 3) }} {
		r.Git("switch", "-q", "-C", "main", base)
		meanwhile()
		r.start = r.commit()
		r.Git("cherry-pick", "topic")
		r.audit("passed")
		r.Git("commit", "-q", "--amend", "-m", "No trailer")
		r.audit("no proposal")
	}
}
