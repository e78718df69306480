package audit_test

import (
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

func TestAMergeMayAddNothing(t *testing.T) {
	for name, file := range map[string]string{"other files": "b", "one file": "a"} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			r.Git("switch", "-q", "-c", "topic")
			r.landEdit("a", 3)
			r.Git("switch", "-q", "main")
			r.landEdit(file, 30)
			r.Git("merge", "-q", "--no-edit", "topic")
			rig.Contains(t, r.audit("passed", "passed", "merge").Get("commits.2.warnings.0"), "no check ran")
			r.edit("a", 15)
			r.Git("commit", "-q", "-a", "--amend", "--no-edit")
			r.audit("passed", "passed", "no merge")

			// Dropping what the target did is an edit too.
			r.Git("switch", "-q", "topic")
			r.Git("merge", "-q", "--no-edit", "-s", "ours", "main^")
			r.auditFrom("main^", "passed", "no merge")
		})
	}
}

func TestAResolvedConflictFails(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.landEdit("a", 3)
	r.Git("switch", "-q", "main")
	r.landEdit("a", 4)
	r.Git("merge", "-q", "--no-edit", "-X", "theirs", "topic")
	rig.Contains(t, r.audit("passed", "passed", "no merge").Get("commits.2.missing.0.text"), "conflict")
}

func TestNestedAndOctopusMergesPass(t *testing.T) {
	r := newRepo(t)
	for i, branch := range []string{"one", "two", "main"} {
		r.Git("switch", "-q", "-C", branch, r.start)
		r.landEdit("a", 10*i)
	}
	r.Git("switch", "-q", "one")
	r.Git("merge", "-q", "--no-edit", "main")
	r.Git("switch", "-q", "main")
	r.Git("merge", "-q", "--no-edit", "--no-ff", "one", "two")
	r.audit("passed", "passed", "merge", "passed", "merge")
}

func TestAMergeCannotApplyARevertedChangeAgain(t *testing.T) {
	r := newRepo(t)
	p := r.landEdit("a", 3)
	r.Git("revert", "-n", "HEAD")
	r.land(r.propose())
	r.Git("switch", "-q", "-c", "topic", r.start)
	r.edit("a", 3)
	r.commit(p)
	r.auditFrom("main", "no unused")
}

func TestRulesFollowAFileThatTheTargetMoved(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.landEdit("a", 3)
	r.Git("switch", "-q", "main")
	r.Git("mv", "a", "migrations")
	moved := r.commit()
	r.Git("merge", "-q", "--no-edit", "topic")
	r.auditFrom(moved, "no approval", "no merge")
}

func TestRootCommits(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "--orphan", "other")
	r.commit()
	r.Run("audit", "main..other").Want(2, "no history in common")
	r.Write("unreviewed", "x\n")
	r.Git("add", "-A")
	r.Git("commit", "-q", "--amend", "--no-edit")
	r.Git("switch", "-q", "main")
	r.Git("merge", "-q", "--no-edit", "--allow-unrelated-histories", "other")
	r.audit("no proposal", "no merge")
}

// A branch that is cut from old history can edit a file under the name that it had when a rule freed it.
func TestRulesFollowAMovedFileThroughAnyMerge(t *testing.T) {
	r := newRepo(t)
	r.Git("mv", "a", "a.lock")
	old := r.commit()
	r.Git("mv", "a.lock", "a")
	r.start = r.commit()
	r.Git("switch", "-q", "-c", "topic", old)
	r.Write("deps.lock", "1\n")
	r.commit()
	r.edit("a.lock", 3)
	r.commit()
	r.Git("merge", "-q", "--no-edit", "main")
	rig.Contains(t, r.Read("a"), "edited")
	r.audit("unreviewed", "no proposal", "merge") // as after a fast-forward

	r.landEdit("a", 30) // A reviewed edit of the same file does not cover it.
	r.Git("switch", "-q", "main")
	r.Git("merge", "-q", "--no-edit", "--no-ff", "topic")
	r.audit("unreviewed", "no proposal", "merge", "passed", "no merge")
}

func TestMovingAFileAsksNothingMoreOfTheTargetsEdits(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.Git("mv", "a", "migrations")
	r.review(r.land(r.propose()), "carol", kernel.Approve)
	r.landEdit("b", 3)
	r.Git("switch", "-q", "main")
	r.landEdit("a", 3)
	r.Git("switch", "-q", "topic")
	r.Git("merge", "-q", "--no-edit", "main")
	r.Git("switch", "-q", "main")
	r.Git("merge", "-q", "--no-edit", "--no-ff", "topic")
	r.audit("passed", "passed", "passed", "merge", "merge")
}

func TestAnExemptMergeNeedsASignoffOnlyForWhatItDecides(t *testing.T) {
	rig.Need(t, "ssh-keygen")
	r := newRepo(t, signoffLine)
	r.Git("switch", "-q", "-c", "topic")
	r.landEdit("a", 3)
	r.Git("switch", "-q", "main")
	r.Write(policy.SignersFile, signers("alice", "bob")+signoffLine)
	r.edit("a", 4)
	r.start = r.commit()

	// Dana resolves a conflict, and takes the target's signers as they are.
	r.Git("switch", "-q", "topic")
	r.Git("merge", "-q", "--no-commit", "-X", "ours", "main")
	r.commitSignedBy("dana")
	r.audit("passed", "unreviewed")

	// She cannot bring back the signer who was removed.
	r.Git("reset", "-q", "--hard", "HEAD^")
	r.Git("merge", "-q", "--no-commit", "-s", "ours", "main")
	r.commitSignedBy("dana")
	r.audit("passed", "no merge signoff")
}

// Git guesses at renames by content. From a base that is older than a file, a deleted copy of that file looks like its old name.
func TestAMergeFollowsOnlyARenameThatACommitMade(t *testing.T) {
	r := newRepo(t)
	text := r.Read("a")
	r.Git("rm", "-q", "a")
	old := r.commit()
	r.Write("a", text)
	withFile := r.commit()
	r.Git("switch", "-q", "-c", "topic", old)
	r.Write("copy.lock", text)
	copied := r.commit()
	r.edit("copy.lock", 3)
	edited := r.commit()
	r.Git("rm", "-q", "copy.lock")
	r.commit()
	r.Git("switch", "-q", "-c", "deleted", copied)
	r.Git("rm", "-q", "copy.lock")
	r.commit()
	r.Git("switch", "-q", "topic")
	r.Git("merge", "-q", "--no-edit", "deleted")
	r.Git("switch", "-q", "main")
	r.Git("merge", "-q", "--no-edit", "topic")
	r.start = r.head()
	r.auditFrom(withFile, "unreviewed", "unreviewed", "unreviewed", "unreviewed", "merge", "merge")

	r.Git("switch", "-q", "deleted")
	r.Git("merge", "-q", "--no-edit", withFile)
	r.Git("merge", "-q", "--no-edit", edited)
	r.Git("switch", "-q", "main")
	r.Git("merge", "-q", "--no-edit", "deleted")
	rig.Contains(t, r.Read("a"), "edited")
	r.audit("merge", "no merge", "no merge")
}

// The first part of a branch has been merged, and the branch has merged the target, before the target renames its file.
func TestABranchThatWasPartlyMergedFollowsARename(t *testing.T) {
	r := newRepo(t)
	r.Git("switch", "-q", "-c", "topic")
	r.landEdit("a", 3)
	part := r.head()
	r.Git("switch", "-q", "main")
	r.Env = append(r.Env, "GIT_COMMITTER_DATE=2099-01-01T00:00:00Z") // Of two merge bases, git gives the newer.
	r.landEdit("b", 3)
	before := r.head()
	r.Git("merge", "-q", "--no-edit", part)
	r.Git("mv", "a", "c")
	r.land(r.propose())
	renamed := r.head()
	r.Git("switch", "-q", "topic")
	r.Git("merge", "-q", "--no-edit", before)
	r.landEdit("a", 20)
	r.Git("switch", "-q", "main")
	r.Git("merge", "-q", "--no-edit", "topic")
	r.auditFrom(renamed, "merge", "passed", "merge")
	r.audit("passed", "passed", "merge", "passed", "merge", "passed", "merge")
}
