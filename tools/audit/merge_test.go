package audit_test

import (
	"testing"

	"ledger-mcp/internal/dev/rig"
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
