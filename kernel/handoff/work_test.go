package handoff_test

import (
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
	st "ledger-mcp/kernel/state/statetest"
)

const workDiff = "diff --git a/a b/b\nsimilarity index 100%\nrename from a\nrename to b\n" +
	"diff --git a/c b/c\nnew file mode 100644\n--- /dev/null\n+++ b/c\n@@ -0,0 +1 @@\n+new\n" +
	"diff --git a/d b/d\ndeleted file mode 100644\n--- a/d\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n"

func withWork(work handoff.Work) handoff.Composition {
	return handoff.Composition{Packet: handoff.Packet{Content: content("share", "cursor", ""), Work: &work}, Tree: "tree"}
}

func TestTheWorkIsUnderTheDigestAndBeforeThePerson(t *testing.T) {
	w := newWorld(t)
	work := handoff.Work{Diff: workDiff, Base: strings.Repeat("a", 40), Commits: []string{"abc Rename\nProvenance"}}
	d := draft(w.codex, st.Write(w.codex, handoff.Compose, withWork(work)).OK())
	shown := st.Read(w.person, gate.Show, d.Approval.ID).OK().Context
	st.Equal(t, []bool{strings.HasSuffix(shown, "\n"+workDiff), strings.Contains(shown, work.Base), strings.Count(shown, "\nProvenance") == 1}, []bool{true, true, true})

	d.Packet.Work.Diff = strings.Replace(workDiff, "+new", "+other", 1)
	st.Write(w.codex, handoff.Compose, handoff.Composition{Packet: *d.Packet}).OK()
	w.decide(d.Approval.ID, "go").Refused("already-decided")

	parsed, err := work.Patch()
	st.Equal(t, err, nil)
	st.Equal(t, handoff.Changes(parsed), []handoff.FileChange{{File: "b", Change: "renamed", From: "a"}, {File: "c", Change: "added"}, {File: "d", Change: "deleted"}})
}

func TestWorkThatCannotBeSent(t *testing.T) {
	for _, c := range []struct {
		code string
		work handoff.Work
	}{
		{"too-large", handoff.Work{Diff: workDiff + strings.Repeat("\n", handoff.MaxWork/2)}},
		{"invalid-argument", handoff.Work{Diff: "Provenance\n" + workDiff}},
		{"invalid-argument", handoff.Work{Diff: workDiff, Base: "--all"}},
		{"unsafe-path", handoff.Work{Diff: strings.ReplaceAll(workDiff, "/c", "/.git/c")}},
	} {
		st.Write(newWorld(t).codex, handoff.Compose, withWork(c.work)).Refused(c.code)
	}
}

func TestARecapReplacesTheOneThatWaits(t *testing.T) {
	w := newWorld(t)
	recap := func(c handoff.Composition) handoff.Draft {
		return draft(w.codex, st.Write(w.codex, handoff.Recap, c).OK())
	}
	c := withWork(handoff.Work{Diff: workDiff})
	first := recap(c)
	w.Advance(time.Hour)
	st.Equal(t, recap(c).Approval.ID, first.Approval.ID)
	c.Finding = "More."
	second := recap(c)
	st.Equal(t, []bool{second.Row.ID == first.Row.ID, second.Approval.ID == first.Approval.ID, second.Row.ExpiresAt > first.Row.ExpiresAt}, []bool{true, false, true})

	w.decide(second.Approval.ID, "go").OK()
	third := recap(c)
	c.Tree = "another"
	st.Equal(t, ids(drafts(w.codex, "drafts").Rows), []string{third.Row.ID, first.Row.ID})
	st.Equal(t, recap(c).Row.ID == third.Row.ID, false)
}

func TestARecipientIsCautioned(t *testing.T) {
	p := handoff.Packet{RecheckBy: "2030-01-02T00:00:00.000Z"}
	st.Equal(t, []int{len(p.Cautions("2030-01-01T00:00:00.000Z")), len(p.Cautions(p.RecheckBy))}, []int{0, 1})
}
