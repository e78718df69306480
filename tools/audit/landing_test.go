package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"ledger-mcp/kernel/policy"
)

// What the product itself lands must pass: at once in the lander's clone, and after a sync in any other.
func TestALandedCommitPasses(t *testing.T) {
	r, remote := newRepo(t), t.TempDir()
	r.Git("init", "-q", "--bare", "-b", "main", remote)
	r.Git("remote", "add", "origin", remote)
	r.Write(policy.File, strings.Replace(rules, `["true"]`, `["git", "--version"]`, 1))
	r.Write(policy.SignersFile, "alice/* "+r.Run("key").Want(0).Stdout+signoffLine)
	r.start = r.commit()
	r.useAgent(token)
	r.Env = append(r.Env, "LEDGER_MCP_TRUST_PROJECT=true")

	var ids []string
	for _, line := range []int{10, 12} { // The second takes a three-way merge.
		r.edit("a", line)
		proposed := r.Run("propose", "--agent", "codex", "--to", "claude", "--title", fmt.Sprint("Edit line ", line), "--rationale", "Why.", "--git-diff", "worktree")
		ids = append(ids, proposed.Want(0).JSON().Get("id"))
		r.Git("checkout", "a")
	}
	r.Run("review", "--agent", "claude", "--target", ids[0], "--verdict", "approved").Want(0)
	r.Run("signoff", ids[1]).Want(0)
	for _, id := range ids {
		r.Run("land", id, "--commit", "--agent", "codex").Want(0)
	}
	r.audit("passed", "passed").Want("unpublished", "2").WantNo("commits.0.warnings", "commits.1.warnings")
	r.Run("sync").Want(0)
	r.audit("passed", "passed").Want("unpublished", "0")

	r.Git("push", "-q", "origin", "main")
	clone := r.In(t.TempDir())
	clone.Home, clone.Env = t.TempDir(), nil
	clone.Git("clone", "-q", remote, ".")
	clone.Run("audit", r.start+"..").Want(0, "approved by alice/project/claude (with the author's key)", "signed off by alice/project/human", "2 passed")
}
