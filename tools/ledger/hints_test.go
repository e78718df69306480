package ledger_test

import (
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestResultsSayWhatToDoNext(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	outside := author.offer(rig.Args{"to": "bob", "diff": rig.AddFile("other", "x")}).OK()
	rig.Contains(t, outside.Get("notes"), "has no mirror", "remote add")
	author.agent.Call("ledger_withdraw", rig.Args{"id": outside.Get("id")}).OK()
	rig.Contains(t, reviewer.judge(outside.Get("id"), "rejected").Get("notes"), "withdrawn, and has no open revision")

	id := author.offerLimit(3, rig.Args{}).Get("id")
	reviewer.judge(id, "approved")
	reviewer.Write("limit", "2\n")
	rig.Contains(t, reviewer.tryLand(id).Refused("ledger-drift").Get("hint"), "revises")
}

func TestACheckoutNamesARevisedDependency(t *testing.T) {
	author, _ := twoWorktrees(t)
	bottom := author.offerCommit("limit", "9\n", rig.Args{})
	middle := author.offerCommit("middle", "b\n", rig.Args{"depends_on": []string{bottom}})
	top := author.offerCommit("top", "c\n", rig.Args{"depends_on": []string{middle}})
	revised := author.offer(rig.Args{"revises": bottom, "diff": raiseLimit}).OK().Get("id")
	cmd, temp := author.Command("checkout", top), t.TempDir()
	cmd.Env = append(cmd.Env, "TMPDIR="+temp, "TMP="+temp)
	rig.Contains(t, string(rig.Value(cmd.CombinedOutput())), bottom+", since revised as "+revised)
}
