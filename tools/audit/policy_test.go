package audit_test

import (
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

func TestWhatAProposalLacks(t *testing.T) {
	r := newRepo(t)
	r.edit("a", 3)
	p := r.propose()
	r.commit(p)
	r.review(p, "alice", kernel.Approve)
	r.review(p, "stranger", kernel.Approve)
	byID, _, err := kernel.NewReview(kernel.ReviewDraft{Target: p.ID, To: "alice", Verdict: kernel.Approve}, agentOf("carol"), r.now())
	rig.Must(t, err)
	r.keep(byID)
	r.audit("no approval check")
	r.review(p, "bob", kernel.Approve)
	r.check(p, "1")
	rig.Contains(t, r.audit("no check").Get("commits.0.missing.0.text"), "which failed")
	r.check(p, policy.Passed)
	r.audit("passed")
}

func TestASupersededRevisionFails(t *testing.T) {
	r := newRepo(t)
	r.edit("a", 3)
	p := r.propose()
	r.edit("a", 20)
	r.propose(func(d *kernel.ProposalDraft) { d.Revises = p.Digest })
	r.Git("reset", "-q", "--hard")
	r.edit("a", 3)
	r.Git("add", "-A")
	r.land(p)
	r.record(kernel.RecordDraft{Type: kernel.Landing, Proposal: p.Digest}, agentOf("alice"))
	r.audit("no proposal")
}

func TestWhatFollowsALanding(t *testing.T) {
	r := newRepo(t)
	p := r.landEdit("a", 3)
	r.record(kernel.RecordDraft{Type: kernel.Landing, Proposal: p.Digest}, agentOf("alice"))
	r.edit("a", 20)
	r.propose(func(d *kernel.ProposalDraft) { d.Revises = p.Digest })
	r.record(kernel.RecordDraft{Type: kernel.Withdrawal, Proposal: p.Digest}, agentOf("alice"))
	r.review(p, "stranger", kernel.Reject)
	r.audit("passed")

	rejection := r.review(p, "carol", kernel.Reject)
	r.audit("no rejection")
	r.pending["ledger/"+rejection.ID+".json"] = ""
	r.audit("no rejection")
	person := kernel.Author{From: "bob/app/human", Key: agentOf("bob").Key}
	r.record(kernel.RecordDraft{Type: kernel.Dismissal, Proposal: p.Digest, Details: map[string]string{kernel.DetailReview: rejection.Digest}}, person)
	r.audit("passed")
}

func TestProposingAfreshShedsNoRejection(t *testing.T) {
	r := newRepo(t)
	r.edit("a", 3)
	r.review(r.propose(func(d *kernel.ProposalDraft) { d.Title = "First try" }), "carol", kernel.Reject)
	p := r.land(r.propose())
	r.audit("no rejection")
	r.review(p, "carol", kernel.Approve)
	r.audit("passed")
}

func TestARejectionOfAPrivateRevisionStands(t *testing.T) {
	r := newRepo(t)
	r.edit("a", 3)
	first := r.propose()
	delete(r.pending, "ledger/"+first.ID+".json")
	r.review(first, "carol", kernel.Reject)
	r.edit("a", 20)
	p := r.land(r.propose(func(d *kernel.ProposalDraft) { d.Revises = first.Digest }))
	r.audit("no rejection")
	r.review(p, "carol", kernel.Approve)
	r.audit("passed")
}

func TestAPolicyCannotPassItself(t *testing.T) {
	r := newRepo(t)
	r.Write(policy.File, "approvals = 0\n")
	r.edit("a", 1)
	r.commit(r.propose())
	r.Write(policy.File, "approvals = 0\n# and an approved comment\n")
	r.land(r.propose())
	r.edit("a", 20)
	r.commit()
	rig.Contains(t, r.audit("no approval check", "passed", "no proposal").Get("commits.1.warnings.0"), "not in force")
}

func TestAPassingCommitChangesThePolicy(t *testing.T) {
	r := newRepo(t)
	r.Write(policy.SignersFile, signers("alice", "carol"))
	r.land(r.propose())
	p := r.landEdit("a", 1)
	r.audit("passed", "no approval")
	r.review(p, "carol", kernel.Approve)
	r.Write(policy.File, "aprovals = 1\n")
	r.review(r.land(r.propose()), "carol", kernel.Approve)
	r.audit("passed", "passed", "no policy")
}

func TestABranchCutBeforeASignerWasRemovedFails(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.landEdit("a", 1)
	r.Git("switch", "-q", "main")
	r.Write(policy.SignersFile, signers("alice", "carol"))
	r.land(r.propose())
	r.Git("merge", "-q", "--no-edit", "topic")
	r.audit("passed", "no approval", "no merge")

	// Nor does the signer come back with the branch's own, approved edit of the file.
	r.Git("reset", "-q", "--hard", "HEAD^")
	r.Git("switch", "-q", "-C", "topic", r.start)
	r.Write(policy.SignersFile, signers("alice", "bob", "carol", "erin"))
	r.review(r.land(r.propose()), "carol", kernel.Approve)
	r.landEdit("b", 1)
	r.auditFrom("main", "passed", "no approval")
}

func TestAddingASignerNeedsASignoff(t *testing.T) {
	r := newRepo(t, signoffLine)
	r.Write(policy.SignersFile, signers("alice", "bob", "carol", "erin")+signoffLine)
	p := r.land(r.propose())
	signoff := kernel.RecordDraft{Type: kernel.Signoff, Proposal: p.Digest}
	r.record(signoff, agentOf("alice"))
	r.audit("no signoff")
	r.record(signoff, kernel.Author{From: "alice/app/human", Key: token})
	r.audit("passed").Want("commits.0.proposals.0.signoffs.0.from", "alice/app/human")
}

// commitSignedBy commits the edits to tracked files with someone's git signature.
func (r *repo) commitSignedBy(name string) {
	file := filepath.Join(r.T.TempDir(), "key")
	rig.Must(r.T, os.WriteFile(file, pem.EncodeToMemory(rig.Value(ssh.MarshalPrivateKey(privateKey(name), ""))), 0o600))
	r.Git("-c", "gpg.format=ssh", "-c", "user.signingKey="+file, "commit", "-q", "-a", "-S", "-m", "By hand")
}

func TestExemptSigners(t *testing.T) {
	rig.Need(t, "ssh-keygen")
	r := newRepo(t, signoffLine)
	r.edit("a", 1)
	r.commitSignedBy("dana")
	r.edit("a", 2)
	r.commitSignedBy("bob")
	r.Write(policy.File, "approvals = 0\n")
	r.commitSignedBy("dana")
	r.audit("unreviewed", "no proposal", "no proposal signoff").Want("commits.0.exempt", "dana")

	// The signature is of one commit, and does not pass another tree.
	other := filepath.Join(t.TempDir(), "commit")
	signed := r.Git("cat-file", "commit", "HEAD~2") + "\n"
	rig.Must(t, os.WriteFile(other, []byte("tree "+r.Git("rev-parse", "HEAD^^{tree}")+signed[len("tree ")+len(r.start):]), 0o600))
	r.Git("reset", "-q", "--hard", r.Git("hash-object", "-w", "-t", "commit", other))
	r.audit("no proposal")
}

func TestRejectingAChangeThatIsProposedAgainFailsNoEarlierCommit(t *testing.T) {
	r := newRepo(t)
	r.landEdit("a", 3)
	r.Git("revert", "-n", "HEAD")
	r.land(r.propose())
	r.edit("a", 3)
	r.review(r.propose(), "carol", kernel.Reject)
	r.audit("passed", "passed")
	r.land(r.propose())
	r.audit("passed", "passed", "no rejection")
}

func TestAKeyIsRotatedThroughAMerge(t *testing.T) {
	r := newRepo(t)
	r.landEdit("a", 1)
	r.Git("switch", "-q", "-c", "topic")
	renewed := kernel.Author{From: agentOf("bob").From, Key: agentOf("bob's new laptop").Key}
	r.Write(policy.SignersFile, signers("alice")+keyLine("bob/*", renewed.Key))
	r.land(r.propose())
	r.Git("switch", "-q", "main")
	r.landEdit("b", 1)
	r.Git("merge", "-q", "--no-edit", "topic")
	p := r.landEdit("a", 20)
	r.audit("passed", "passed", "passed", "merge", "no approval")
	review, _, err := kernel.NewReview(kernel.ReviewDraft{Proposal: p, Verdict: kernel.Approve}, renewed, r.now())
	rig.Must(t, err)
	r.keep(review)
	r.audit("passed", "passed", "passed", "merge", "passed")
}
