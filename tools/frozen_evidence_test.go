//go:build unix

package tools_test

import (
	"flag"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

var freezeEvidence = flag.Bool("freeze-evidence", false, "replace testdata/frozen/evidence.bundle")

// TestFreezeEvidence makes a repository with a policy and two landed commits, whose
// evidence has every trailer, a finding on lines, and each record that the home's key signs.
func TestFreezeEvidence(t *testing.T) {
	if !*freezeEvidence {
		t.Skip("runs with -freeze-evidence")
	}
	p := rig.New(t)
	giveFrozenKey(p)
	origin := p.In(t.TempDir())
	origin.Git("init", "-q", "--bare", "-b", "main")
	p.Git("remote", "add", "origin", origin.Dir)
	p.Write(".ledger/policy.toml", "target = \"main\"\nmirror = \"origin\"\n\n[[check]]\nname = \"test\"\nrun = [\"true\"]\n")
	p.Write(".ledger/allowed_signers", "alice/* "+p.Run("key").Want(0).Stdout)
	p.Commit()
	agree := func(args ...string) {
		person := p.Terminal(args...)
		person.Type("[y/N]: ", "y")
		person.Wait()
	}
	agree("allow")
	author, reviewer := p.Serve("claude-code"), p.Serve("codex")
	review := func(id, verdict string, findings ...string) {
		reviewer.Call("ledger_review", rig.Args{"target": id, "verdict": verdict, "findings": append([]string{}, findings...)}).OK()
	}
	propose := func(content string, more rig.Args) string {
		return author.Call("ledger_propose", limitOf(content, more)).OK().Get("id")
	}
	first := propose("1", nil)
	review(first, "rejected", "limit:1: Too few.")
	second := propose("3", rig.Args{"revises": first})
	review(second, "approved")
	third := propose("", rig.Args{"depends_on": []string{second}, "diff": rig.AddFile("other", "x")})
	agree("dismiss", p.Run("review", "--agent", "cursor", "--target", third, "--verdict", "rejected", "--finding", "No.").Want(0).JSON().Get("id"))
	review(third, "approved")
	for _, id := range []string{second, third} {
		author.Call("ledger_land", rig.Args{"id": id, "commit": true, "wait": 100}).OK()
	}
	author.Call("ledger_withdraw", rig.Args{"id": propose("4", rig.Args{"to": "alice/laptop"})}).OK()
	author.Call("ledger_sync", nil).OK()
	p.Git("push", "-q", "origin", "main")
	origin.Git("bundle", "create", "-q", frozen("evidence.bundle"), "--all")
}

func TestFrozenEvidenceStillCounts(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	p.Git("clone", "-q", "--bare", frozen("evidence.bundle"), "origin.git")
	p.Git("clone", "-q", "origin.git", "clone")
	p = p.In(p.Path("clone"))
	p.Run("audit", "main~2..main").Want(0, "2 passed", "approved by alice/project/codex", "check test passed")
	p.Run("sync", "--trust-project").Want(0)
	for state, count := range map[string]int{"landed": 2, "withdrawn": 1, "open": 0} {
		p.Run("list", "--trust-project", "--state", state).Want(0).JSON().WantLen("entries", count)
	}
}
