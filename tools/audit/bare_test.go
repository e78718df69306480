package audit_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel/policy"
)

// pickThreeWay cherry-picks a landed edit of the file a onto another that changes its context, so that only git can replay it.
func (r *repo) pickThreeWay() {
	r.Git("switch", "-q", "-C", "topic")
	r.landEdit("a", 10)
	r.Git("switch", "-q", "main")
	r.landEdit("a", 8)
	r.Git("cherry-pick", "topic")
}

func TestABareCloneIsEnough(t *testing.T) {
	r := newRepo(t)
	r.pickThreeWay()
	for _, option := range []string{"--bare", "--mirror"} {
		clone := r.clone(option)
		before := listing(t, clone.Dir)
		clone.Run("audit", r.start+"..main").Want(0, "2 passed")
		clone.Run("show", r.head()[:10]).Want(0, "approved by bob/app/agent")
		clone.In(t.TempDir()).Run("--root", clone.Dir, "audit", r.start+"..main").Want(0, "2 passed")
		if listing(t, clone.Dir) != before {
			t.Error("the audit wrote to the clone or the home")
		}
	}

	bare := r.clone("--bare")
	linked := bare.In(filepath.Join(t.TempDir(), "linked"))
	bare.Git("worktree", "add", "-q", "--detach", linked.Dir)
	linked.Run("audit", r.start+"..").Want(0, "2 passed")
}

func TestABareCloneIsNotTakenForTheWorkTreeAroundIt(t *testing.T) {
	r := newRepo(t)
	r.landEdit("a", 1)
	r.edit("a", 20)
	r.commit()
	inner := r.In(r.Path("mirror.git"))
	r.Git("clone", "-q", "--mirror", r.clone().Dir, inner.Dir)
	r.Git("reset", "-q", "--hard", "HEAD^")
	inner.Run("audit", r.start+"..main").Want(1, "1 passed, 1 failed")
}

// Git keeps the objects of a push apart until the hook has accepted it.
func TestAPreReceiveHookRefusesAPush(t *testing.T) {
	rig.Need(t, "sh")
	r := newRepo(t)
	server := r.In(filepath.Join(t.TempDir(), "server.git"))
	r.Git("clone", "-q", "--bare", ".", server.Dir)
	hook := `#!/bin/sh
while read old new ref; do [ "$ref" != refs/heads/main ] || '` + filepath.ToSlash(rig.Binary(t)) + `' audit "$old..$new" || exit 1; done
`
	rig.Must(t, os.MkdirAll(server.Path("hooks"), 0o755))
	rig.Must(t, os.WriteFile(server.Path("hooks/pre-receive"), []byte(hook), 0o755))
	push := func(ref string, accepted bool, says string) {
		t.Helper()
		out, err := r.Program("git", "push", server.Dir, ref).CombinedOutput()
		if (err == nil) != accepted || !strings.Contains(string(out), says) {
			t.Fatalf("pushing %s: %v\n%s", ref, err, out)
		}
	}

	r.pickThreeWay()
	r.Write(policy.SignersFile, signers("alice", "bob"))
	r.land(r.propose())
	r.Git("switch", "-q", "-C", "topic", "main^")
	r.landEdit("a", 30)
	r.Git("switch", "-q", "main")
	r.landEdit("a", 20)
	r.Git("merge", "-q", "--no-edit", "topic")
	push("main", false, "has no branch ledger-mcp")
	r.publish()
	push(evidenceRef+":refs/heads/ledger-mcp", true, "")
	push("main", true, "5 passed, 1 merge")
	r.edit("b", 1)
	r.commit()
	push("main", false, "no proposal makes this change")
}
