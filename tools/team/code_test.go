package team_test

import (
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestAClaimSaysWhereItsCodeIsAndAnExitEndsTheSession(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ann := teammate(p, "ann")
	build := ann.Call("task_create", rig.Args{"tasks": []rig.Args{{"title": "Build"}, {"title": "Ship", "depends_on": []string{"Build"}}}}).Get("ids.0")
	proposal := ann.Call("ledger_propose", rig.Args{"to": "app", "title": "Add it", "rationale": "Needed.", "diff": rig.AddFile("it", "1")}).OK().Get("id")
	ann.Call("task_claim", nil).OK()
	finish := func(proposal, commit string) rig.JSON {
		return ann.Call("task_complete", rig.Args{"id": build, "summary": "Done", "verification": "Ran it", "proposal": proposal, "commit": commit})
	}
	finish(proposal, "no-such-branch").Refused("not-found")
	finish("ldg-0000000000000000", "HEAD").Refused("not-found")
	finish(proposal[:12], "HEAD").OK()
	head := p.Git("rev-parse", "HEAD")
	ann.Call("task_claim", nil).Want("task.builds_on.0.task", build, "task.builds_on.0.proposal", proposal, "task.builds_on.0.commit", head)

	rig.Must(t, ann.Close())
	p.Run("log", "--json").Want(0, `"type":"session.completed"`)
	p.Run("export").Want(0)
	rig.Contains(t, p.Read(".ledger-mcp-markdown/branches/main/evidence/index.md"), head)
	for name, page := range exportedPages(p) {
		if strings.Contains(name, "sessions/session-") {
			rig.Contains(t, page, `session_state: "completed"`)
			return
		}
	}
	t.Error("the export has no session")
}
