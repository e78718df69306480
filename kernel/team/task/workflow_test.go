package task_test

import (
	"testing"
	"time"

	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/task"
)

func TestAPauseStopsNewClaimsOnly(t *testing.T) {
	j, lead, codex, cursor := setUp(t)
	ids := createIn(lead, "Release", task.Draft{Title: "A"}, task.Draft{Title: "B"}, task.Draft{Title: "C"}).OK().IDs
	claim(codex, ids[0]).OK()
	claim(codex, ids[1]).OK()
	st.Equal(t, update(cursor, task.UpdateArgs{ID: "Release", Action: "pause"}).OK().Workflow,
		&task.Workflow{ID: "flow-2", Name: "Release", Status: "paused", CreatedBy: "cli", Tasks: 3, Left: 3})
	st.Equal(t, update(cursor, task.UpdateArgs{ID: "flow-2", Action: "pause"}).Emitted, nil)
	complete(codex, ids[0]).OK()
	st.Equal(t, notices(codex), nil)

	j.Advance(time.Hour)
	st.Equal(t, board(lead), "A done, B paused, C paused")
	st.Equal(t, claim(cursor, ids[2]).OK().Refusal.Code, "workflow-paused")
	st.Equal(t, claim(cursor, "").OK().Refusal.Code, "no-ready-task")
	update(cursor, task.UpdateArgs{ID: "flow-2", Action: "resume"}).OK()
	st.Equal(t, board(lead), "A done, B ready, C ready")
}

func TestAStopCancelsEveryUnfinishedTaskForGood(t *testing.T) {
	_, lead, codex, _ := setUp(t)
	ids := createIn(lead, "Release", task.Draft{Title: "A"}, task.Draft{Title: "B"}, task.Draft{Title: "C"}).OK().IDs
	create(lead, task.Draft{Title: "Outside"})
	claim(codex, ids[0]).OK()
	complete(codex, ids[0]).OK()
	claim(codex, ids[1]).OK()
	update(lead, task.UpdateArgs{ID: "Release", Action: "stop", Progress: new(1)}).Refused("invalid-argument")
	update(lead, task.UpdateArgs{ID: "release", Action: "stop"}).Refused("not-found")
	update(lead, task.UpdateArgs{ID: "Release", Action: "stop"}).OK()

	listing := list(lead, task.ListArgs{Workflow: "Release"}).OK()
	st.Equal(t, summary(listing.Tasks.Items), "A done, B cancelled, C cancelled")
	st.Equal(t, listing.Workflow, &task.Workflow{ID: "flow-2", Name: "Release", Status: "stopped", CreatedBy: "cli", Tasks: 3})
	st.Equal(t, notices(codex), []string{"task-4 is no longer yours: stop working on it."})
	update(lead, task.UpdateArgs{ID: "Release", Action: "resume"}).Refused("task-finished")
}

func TestAWorkflowIsCompletedWithItsLastTask(t *testing.T) {
	_, lead, codex, _ := setUp(t)
	created := createIn(lead, "Release", task.Draft{Title: "A"}, task.Draft{Title: "B", DependsOn: []string{"A"}})
	st.Equal(t, created.Emitted, []string{"session.started", "workflow.created", "task.created", "task.created", "dependency.declared"})
	a, b := created.OK().IDs[0], created.OK().IDs[1]
	st.Equal(t, claim(codex, a).Emitted, []string{"session.started", "task.claimed", "workflow.step_started"})
	st.Equal(t, complete(codex, a).Emitted, []string{"evidence.recorded", "task.completed", "workflow.step_completed", "dependency.resolved"})
	st.Equal(t, update(codex, task.UpdateArgs{ID: b, Assignee: "cursor"}).Emitted, []string{"task.updated", "workflow.step_reassigned"})
	st.Equal(t, update(codex, task.UpdateArgs{ID: b, Action: "cancel"}).Emitted, []string{"task.updated", "workflow.completed"})
	st.Equal(t, st.Query(lead, func(tx *state.Tx) []task.Workflow { return task.Workflows(tx, tx.Branch("main"), team.Paging{}).Items }),
		[]task.Workflow{{ID: "flow-2", Name: "Release", Status: "completed", CreatedBy: "cli", Tasks: 2}})
}

func TestAForkCopiesLeasesAndThenGoesItsOwnWay(t *testing.T) {
	_, lead, codex, _ := setUp(t)
	id := createIn(lead, "Release", task.Draft{Title: "Build"}).OK().IDs[0]
	claim(codex, id).OK()
	st.Write(lead, team.Fork, team.Command[team.ForkArgs]{Args: team.ForkArgs{Name: "b"}}).OK()
	complete(codex, id).OK()
	forked := list(lead, task.ListArgs{Branch: "b"}).OK().Tasks.Items
	st.Equal(t, []string{board(lead), summary(forked), forked[0].Holder}, []string{"Build done", "Build claimed", "codex"})
}
