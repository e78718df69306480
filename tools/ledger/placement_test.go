package ledger_test

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// twinFunctions returns two functions with one body, the second at the given level.
func twinFunctions(guest int) string {
	const body = "def %s(req):\n    conn = connect()\n    try:\n        conn.begin()\n        check(req, level=%d)\n        conn.commit()\n    finally:\n        conn.close()\n\n"
	return fmt.Sprintf(body+body, "admin", 1, "guest", guest)
}

// proposeChange has an agent propose what args select, and returns the result.
func proposeChange(author *rig.Server, args rig.Args) rig.JSON {
	all := rig.Args{"to": "cursor", "title": "Change", "rationale": "Needed"}
	maps.Copy(all, args)
	return author.Call("ledger_propose", all)
}

// lowerGuest commits the twins, and returns an approved proposal to lower the second one's level.
func (s site) lowerGuest() (id, base string) {
	s.T.Helper()
	s.Write("a.py", twinFunctions(1))
	s.Commit()
	s.Write("a.py", twinFunctions(0))
	id = proposeChange(s.Serve("codex"), rig.Args{"git_diff": "worktree"}).OK().Get("id")
	s.Git("checkout", "a.py")
	s.lander.Call("ledger_review", rig.Args{"target": id, "verdict": "approved"}).OK()
	return id, strings.TrimSpace(s.Git("rev-parse", "HEAD"))
}

func TestAProposalIsMergedFromItsBase(t *testing.T) {
	s := newSite(t)
	id, base := s.lowerGuest()
	shown := s.lander.Call("ledger_show", rig.Args{"id": id}).Want("base", base)
	if rationale := shown.Get("rationale"); !strings.Contains(rationale, ">Needed<") {
		t.Errorf("the rationale is %q", rationale)
	}
	s.Run("show", id).Want(0, "Base "+base)

	top := strings.Repeat("# note\n", 9) // The first twin moves to the second one's line.
	s.Git("mv", "a.py", "b.py")
	s.Write("b.py", top+twinFunctions(1))
	s.Run("land", id, "--dry-run").Want(0, "b.py (merged)")
	s.land(id).Want("ok", "true", "files", `["b.py"]`, "merged", `["b.py"]`)
	if got := s.Read("b.py"); got != top+twinFunctions(0) {
		t.Errorf("the file is\n%s", got)
	}
	s.Run("log", "--json").Want(0, `"b.py"`)
	s.land(id).Want("already_applied", "true", "files", "[]").WantNo("merged")
}

func TestAConflictIsNamedAndNothingLands(t *testing.T) {
	s := newSite(t)
	id, _ := s.lowerGuest()
	s.Write("a.py", twinFunctions(2))
	s.Commit()
	for _, dryRun := range []bool{true, false} {
		s.lander.Call("ledger_land", rig.Args{"id": id, "dry_run": dryRun}).Refused("ledger-drift", "a.py:14").
			Want("conflicts", `[{"file":"a.py","lines":"14","reason":"changed on both sides"}]`).WantNo("already_applied")
	}
	s.Run("land", id).Want(1, "a.py:14")
	s.wantStatus("")
}

func TestARenameToAGuardedFileNeedsAPerson(t *testing.T) {
	s := newSite(t)
	id, _ := s.lowerGuest()
	s.Git("mv", "a.py", "AGENTS.md")
	s.Commit()
	s.land(id).Refused("human-required", "AGENTS.md")
	s.wantStatus("")
}

func TestASuppliedDiffGetsHeadAsItsBaseIfItApplies(t *testing.T) {
	s := newSite(t)
	show := func(diff string) rig.JSON {
		return s.lander.Call("ledger_show", rig.Args{"id": proposeChange(s.lander, rig.Args{"diff": diff}).OK().Get("id")})
	}
	show(strings.TrimSuffix(raiseLimit, "\n")).Want("base", strings.TrimSpace(s.Git("rev-parse", "HEAD")))
	show(strings.ReplaceAll(raiseLimit, "limit", "elsewhere")).OK().WantNo("base")
}

func TestWhatAProposalLeavesOutComesFirst(t *testing.T) {
	s := newSite(t)
	s.Write("limit", "3\n")
	s.Write("new", "1\n")
	savedEntry(proposeChange(s.lander, rig.Args{"git_diff": "worktree", "new_files": []string{"new"}}).WantNo("left_out")).Want("targetFiles", `["limit","new"]`)
	proposeChange(s.lander, rig.Args{"diff": raiseLimit, "new_files": []string{"new"}}).Refused("invalid-argument", "new_files")
	s.Run("propose", "--to", "cursor", "--title", "Change", "--rationale", "Needed", "--git-diff", "staged", "--new-files", "new").
		Want(0, "+++ b/new", "Left out: limit (not staged)")

	const many = 400
	for i := range many {
		s.Write(fmt.Sprintf("build/output-%d", i), "1\n")
	}
	made := proposeChange(s.lander, rig.Args{"git_diff": "worktree", "files": []string{"new"}}).
		Want("left_out.0", `{"file":"limit","reason":"not in files"}`, "left_out.1.reason", "untracked")
	made.Want("more_left_out", strconv.Itoa(1+many-len(made.At("left_out").Items())))
	if !strings.HasPrefix(made.String(), `{"ok":true,"left_out":`) {
		t.Errorf("the result starts %.60s", made)
	}
}

func TestWhatAModelWritesIsRepairedOrItsAuthorIsTold(t *testing.T) {
	s := newSite(t)
	s.Write("a.py", twinFunctions(1))
	s.Commit()
	codex := func(header string) rig.Args {
		return rig.Args{"diff": "*** Begin Patch\n*** Update File: a.py\n" + header + "\n-        check(req, level=1)\n+        check(req, level=0)\n*** End Patch\n"}
	}
	proposeChange(s.lander, codex("@@")).Refused("ledger-drift", "a.py (hunk 1 matches in several places)")
	made := proposeChange(s.Serve("codex"), codex("@@ def guest(req):")).Want("notes.0", "Rewrote the diff from the files (it was in Codex's format): a.py.")
	s.lander.Call("ledger_review", rig.Args{"target": made.Get("id"), "verdict": "approved"}).OK()
	s.land(made.Get("id")).OK()
	if got := s.Read("a.py"); got != twinFunctions(0) {
		t.Errorf("the file is\n%s", got)
	}
}
