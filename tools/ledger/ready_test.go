package ledger_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/verb"
)

func TestAStackIsReadyFromTheBottomUp(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	bottom := author.offerCommit("limit", "9\n", rig.Args{})
	top := author.offerCommit("top", "c\n", rig.Args{"depends_on": []string{bottom}})
	reviewer.judge(bottom, "rejected")
	reviewer.judge(top, "approved")
	for _, p := range []party{author, reviewer} {
		p.agent.Call("status", nil).OK().WantNo("ready_to_land", "more_ready_to_land")
	}
	author.tryLand(top).Want("already_applied", "true")
	author.wantRecords("landing", 0)

	revised := author.offer(rig.Args{"revises": bottom, "diff": raiseLimit}).OK().Get("id")
	reviewer.judge(revised, "approved")
	for _, next := range []string{revised, top} {
		reviewer.agent.Call("status", nil).WantLen("ready_to_land", 1).Want("ready_to_land.0.id", next)
		reviewer.tryLand(next).OK()
	}
}

func TestWhatLandedWithNoRecordIsNotReadyAgain(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	landed := author.offerLimit(3, rig.Args{}).Get("id")
	waiting := author.offer(rig.Args{"diff": rig.AddFile("other", "x")}).OK().Get("id")
	reviewer.judge(landed, "approved")
	reviewer.judge(waiting, "approved")
	reviewer.tryLand(landed).OK()
	rig.Must(t, os.RemoveAll(filepath.Join(author.Store(), "records"))) // The first release signed none.
	author.agent.Call("ledger_show", rig.Args{"id": landed}).Want("state", "open")
	author.agent.Call("status", nil).WantLen("ready_to_land", 1).Want("ready_to_land.0.id", waiting).WantNo("more_ready_to_land")
}

func TestStatusOfAPartThatEditsItsDependencysLines(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	bottom := author.offer(rig.Args{"diff": raiseLimit}).OK().Get("id")
	top := author.offer(rig.Args{"diff": "--- a/limit\n+++ b/limit\n@@ -1 +1 @@\n-3\n+4\n", "depends_on": []string{bottom}}).OK().Get("id")
	reviewer.judge(top, "approved")
	author.Write("limit", "7\n") // neither part's
	author.agent.Call("status", nil).OK().WantNo("ready_to_land")
	author.Write("limit", "4\n") // The later part vouches for the earlier.
	author.agent.Call("status", nil).OK().Want("ready_to_land.0.id", top)
}

func TestStatusPromisesNoMoreAfterFindingNoneReady(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	bottom := author.offer(rig.Args{"diff": raiseLimit}).OK().Get("id")
	for i := range 2*verb.BriefRows + 1 { // one more than status looks at
		reviewer.judge(author.offer(rig.Args{"diff": rig.AddFile("other", strconv.Itoa(i)), "depends_on": []string{bottom}}).OK().Get("id"), "approved")
	}
	author.agent.Call("status", nil).OK().WantNo("ready_to_land", "more_ready_to_land")
}
