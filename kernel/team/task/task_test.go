package task_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
)

// setUp returns a lead, named cli, and two workers.
func setUp(t *testing.T) (j *st.Journal, lead, codex, cursor *st.Process) {
	j = st.New(t, team.Events(), talk.Events(), task.Events())
	return j, j.Agent("cli"), j.Agent("codex"), j.Agent("cursor")
}

func createIn(p *st.Process, workflow string, drafts ...task.Draft) st.Result[task.Created] {
	return st.Write(p, task.Create, team.Command[task.CreateArgs]{Args: task.CreateArgs{Workflow: workflow, Tasks: drafts}})
}

func create(p *st.Process, drafts ...task.Draft) []string { return createIn(p, "", drafts...).OK().IDs }

func claim(p *st.Process, id string) st.Result[task.Outcome] {
	return st.Write(p, task.Claim, team.Command[task.ClaimArgs]{Args: task.ClaimArgs{ID: id}})
}

func update(p *st.Process, args task.UpdateArgs) st.Result[task.Updated] {
	return st.Write(p, task.Update, team.Command[task.UpdateArgs]{Args: args})
}

func complete(p *st.Process, id string, pins ...task.Pin) st.Result[task.Completion] {
	return st.Write(p, task.Complete, task.CompleteCommand{Args: task.CompleteArgs{ID: id, Summary: "Did it", Verification: "Ran it"}, Pins: pins})
}

func list(p *st.Process, args task.ListArgs) st.Result[task.Listing] {
	return st.Read(p, task.List, team.Command[task.ListArgs]{Args: args})
}

// summary prints tasks as "Build done, Ship ready".
func summary(tasks []task.Task) string {
	var all []string
	for _, t := range tasks {
		all = append(all, t.Title+" "+t.Status)
	}
	return strings.Join(all, ", ")
}

func board(p *st.Process) string {
	return summary(st.Query(p, func(tx *state.Tx) []task.Task { return task.All(tx, tx.Branch("main"), team.Paging{}).Items }))
}

func notices(p *st.Process) (texts []string) {
	for _, m := range st.Read(p, talk.Read, team.Command[talk.ReadArgs]{}).OK().Items {
		texts = append(texts, m.Text)
	}
	return texts
}

func TestATaskIsBlockedUntilAllThatItDependsOnIsDone(t *testing.T) {
	_, lead, codex, cursor := setUp(t)
	build := create(lead, task.Draft{Title: "Build"})[0]
	ids := create(lead, task.Draft{Title: "Ship", Assignee: "cursor", DependsOn: []string{build, "Test", "1"}}, task.Draft{Title: "Test"})
	ship, test := ids[0], ids[1]
	blocked := claim(cursor, ship)
	st.Equal(t, blocked.OK().Refusal.Code+": "+blocked.OK().Refusal.Message, "task-blocked: task-3 waits for task-2, task-4")
	st.Equal(t, blocked.Unsettled, true)

	claim(codex, build).OK()
	st.Equal(t, complete(codex, build).OK().Unblocked, nil)
	claim(codex, test).OK()
	st.Equal(t, board(lead), "Build done, Ship blocked, Test claimed")
	st.Equal(t, complete(codex, test).OK().Unblocked, []string{"task-3"})
	st.Equal(t, notices(cursor), []string{"task-4 is done, so task-3 is ready for task_claim."})

	create(lead, task.Draft{Title: "Tag", DependsOn: []string{build}})
	st.Equal(t, board(lead), "Build done, Ship ready, Test done, Tag ready")
	claim(codex, ship).Refused("not-assignee")
	claim(codex, build).Refused("task-finished")
	claim(codex, "task-99").Refused("not-found")
}

func TestABatchIsCreatedWholeOrNotAtAll(t *testing.T) {
	_, lead, _, _ := setUp(t)
	dropped := create(lead, task.Draft{Title: "Dropped"})[0]
	update(lead, task.UpdateArgs{ID: dropped, Action: "cancel"}).OK()
	for _, c := range []struct {
		second        task.Draft
		code, message string
	}{
		{task.Draft{Title: " "}, "invalid-argument", "tasks/1: title is empty"},
		{task.Draft{Title: strings.Repeat("x", 501)}, "too-large", "tasks/1: title is over 500 bytes"},
		{task.Draft{Title: "B", DependsOn: []string{"C"}}, "not-found", `tasks/1: branch main has no task "C"`},
		{task.Draft{Title: "A", DependsOn: []string{"A"}}, "invalid-argument", `tasks/1: depends_on: "A" could mean more than one task`},
		{task.Draft{Title: "B", DependsOn: []string{dropped}}, "task-finished", "tasks/1: task-2 was cancelled, so it will never be done"},
		{task.Draft{Title: "B", DependsOn: make([]string, 101)}, "too-large", "tasks/1: depends_on has over 100 tasks"},
		{task.Draft{Title: "B", DependsOn: []string{"A"}}, "dependency-cycle", "these tasks wait for each other: tasks/0 -> tasks/1 -> tasks/0"},
	} {
		st.Equal(t, createIn(lead, "Release", task.Draft{Title: "A", DependsOn: []string{"1"}}, c.second).Refused(c.code).Message, c.message)
	}
	createIn(lead, "", task.Draft{Title: "A", Assignee: "nobody"}).Refused("unknown-recipient")
	createIn(lead, "").Refused("invalid-argument")
	createIn(lead, "", slices.Repeat([]task.Draft{{Title: "A"}}, 101)...).Refused("invalid-argument")
	st.Equal(t, board(lead), "Dropped cancelled")
}

func TestAClaimWithoutAnIDTakesOwnTasksFirstAndLapsedBeforeNew(t *testing.T) {
	j, lead, codex, cursor := setUp(t)
	create(lead,
		task.Draft{Title: "anyone's", Assignee: "any"}, task.Draft{Title: "anyone's, lapsed"},
		task.Draft{Title: "own", Assignee: "codex"}, task.Draft{Title: "own, lapsed", Assignee: "codex"},
		task.Draft{Title: "cursor's", Assignee: "cursor"})
	claim(cursor, "task-3").OK()
	claim(codex, "task-5").OK()
	j.Advance(30 * time.Minute)
	for _, want := range []string{"task-5", "task-4", "task-3", "task-2"} {
		st.Equal(t, claim(codex, "").OK(), task.Outcome{ID: want, Branch: "main", Holder: "codex", Until: "2030-01-01T10:00:00.000Z"})
	}
	none := claim(codex, "")
	st.Equal(t, none.OK().Refusal.Code, "no-ready-task")
	st.Equal(t, none.Unsettled, true)
	st.Equal(t, none.Recheck, "2030-01-01T10:00:00.000Z")
}

func TestOnlyTheProcessThatHoldsATaskCompletesIt(t *testing.T) {
	j, lead, codex, cursor := setUp(t)
	id, sameName := create(lead, task.Draft{Title: "Build"})[0], j.Agent("codex")
	st.Equal(t, complete(codex, id).Refused("not-holder").Message, "nobody holds task-2")
	claim(codex, id).OK()
	lost := claim(cursor, id).OK()
	st.Equal(t, []string{lost.Refusal.Code, lost.Holder, string(lost.Until)}, []string{"already-claimed", "codex", "2030-01-01T09:30:00.000Z"})
	st.Equal(t, claim(sameName, id).OK().Refusal.Code, "already-claimed")
	complete(sameName, id).Refused("not-holder")

	codex.Exit()
	st.Equal(t, claim(cursor, id).OK().Refusal.Code, "already-claimed")
	st.Equal(t, claim(sameName, id).OK().Refusal, nil)
	complete(sameName, id).OK()
	complete(sameName, id).Refused("task-finished")
}

func TestALeaseIsRenewedByAnUpdateButNotOnceItHasRunOut(t *testing.T) {
	j, lead, codex, _ := setUp(t)
	id := create(lead, task.Draft{Title: "Build"})[0]
	claim(codex, id).OK()
	renew := func(ttl time.Duration) st.Result[task.Updated] {
		return st.Write(codex, task.Update, team.Command[task.UpdateArgs]{Args: task.UpdateArgs{ID: id}, Millis: ttl.Milliseconds()})
	}
	j.Advance(20 * time.Minute)
	st.Equal(t, renew(0).OK().Task.Until, "2030-01-01T09:50:00.000Z")
	st.Equal(t, renew(2*time.Hour).OK().Task.Until, "2030-01-01T11:20:00.000Z")
	st.Equal(t, renew(0).OK().Task.Until, "2030-01-01T11:20:00.000Z")
	renew(25 * time.Hour).Refused("invalid-argument")

	j.Advance(2 * time.Hour)
	st.Equal(t, board(lead), "Build ready")
	renew(0).Refused("lease-expired")
	complete(codex, id).Refused("lease-expired")
	complete(j.Agent("codex"), id).Refused("lease-expired")
}

func TestWhoMayReleaseReassignAndCancel(t *testing.T) {
	_, lead, codex, cursor := setUp(t)
	id := create(lead, task.Draft{Title: "Build"}, task.Draft{Title: "Ship", DependsOn: []string{"Build"}})[0]
	st.Equal(t, update(cursor, task.UpdateArgs{ID: id, Assignee: "codex"}).OK().Task.Assignee, "codex")
	claim(codex, id).OK()
	for _, args := range []task.UpdateArgs{{ID: id, Action: "release"}, {ID: id, Action: "cancel"}, {ID: id, Assignee: "cursor"}, {ID: id, Note: "x"}} {
		update(cursor, args).Refused("not-holder")
	}
	update(lead, task.UpdateArgs{ID: id, Action: "release"}).Refused("not-holder")
	update(codex, task.UpdateArgs{ID: id, Action: "cancel", Assignee: "cursor"}).Refused("invalid-argument")
	update(codex, task.UpdateArgs{ID: id, Assignee: "nobody"}).Refused("unknown-recipient")
	st.Equal(t, update(codex, task.UpdateArgs{ID: id, Action: "release"}).OK().Task.Status, "ready")

	claim(codex, id).OK()
	update(lead, task.UpdateArgs{ID: id, Action: "cancel"}).OK()
	st.Equal(t, notices(codex), []string{"task-2 is no longer yours: stop working on it."})
	st.Equal(t, board(lead), "Build cancelled, Ship blocked")
	update(lead, task.UpdateArgs{ID: id, Assignee: "any"}).Refused("task-finished")
}

func TestATaskKeepsItsLastNoteAndItsEvidence(t *testing.T) {
	j, lead, codex, _ := setUp(t)
	id, sum := create(lead, task.Draft{Title: "Build", Description: "All of it"})[0], strings.Repeat("ab", 32)
	claim(codex, id).OK()
	update(codex, task.UpdateArgs{ID: id, Note: "Halfway", Progress: new(50)}).OK()
	j.Advance(time.Minute)
	update(codex, task.UpdateArgs{ID: id, Progress: new(90)}).OK()

	st.Write(codex, task.Complete, task.CompleteCommand{Args: task.CompleteArgs{ID: id, Summary: "Did it"}}).Refused("invalid-argument")
	complete(codex, id, task.Pin{Path: "../a.go", SHA256: sum}).Refused("unsafe-path")
	complete(codex, id, task.Pin{Path: "a.go", SHA256: "abc"}).Refused("invalid-argument")
	complete(codex, id, make([]task.Pin, 41)...).Refused("too-large")
	complete(codex, id, task.Pin{Path: "a.go", SHA256: sum}).OK()

	got := list(lead, task.ListArgs{ID: id}).OK().Tasks.Items[0]
	st.Equal(t, got.Note, &task.Note{By: "codex", At: "2030-01-01T09:00:00.000Z", Text: "Halfway"})
	st.Equal(t, got.Evidence, &task.Evidence{
		By: "codex", At: "2030-01-01T09:01:00.000Z", Summary: "Did it", Verification: "Ran it", Files: []task.Pin{{Path: "a.go", SHA256: sum}},
	})
	got.Note, got.Evidence = nil, nil
	st.Equal(t, got, task.Task{
		ID: "task-2", Title: "Build", Description: "All of it", Status: "done", CreatedBy: "cli", CreatedAt: "2030-01-01T09:00:00.000Z", Progress: 90,
	})
}

func TestListsPutUnfinishedTasksFirstAndGoByTheStatusNow(t *testing.T) {
	j, lead, codex, _ := setUp(t)
	ids := create(lead, task.Draft{Title: "A"}, task.Draft{Title: "B", Assignee: "codex"}, task.Draft{Title: "C", DependsOn: []string{"B"}},
		task.Draft{Title: "D"}, task.Draft{Title: "E", Assignee: "codex"}, task.Draft{Title: "F"})
	claim(codex, ids[0]).OK()
	complete(codex, ids[0]).OK()
	update(lead, task.UpdateArgs{ID: ids[5], Action: "cancel"}).OK()
	claim(codex, ids[1]).OK()
	j.Advance(time.Hour)
	claim(codex, ids[3]).OK()
	for args, want := range map[task.ListArgs]string{
		{}:                  "B ready, C blocked, D claimed, E ready, A done, F cancelled",
		{Status: "ready"}:   "B ready, E ready",
		{Status: "claimed"}: "D claimed",
		{Status: "done"}:    "A done",
		{Assignee: "codex"}: "B ready, D claimed, E ready, A done",
	} {
		var tasks []task.Task
		for args.Limit = 1; tasks == nil || args.Cursor != ""; {
			page := list(lead, args).OK().Tasks
			tasks, args.Cursor = append(tasks, page.Items...), page.Next
		}
		st.Equal(t, summary(tasks), want)
	}
	list(lead, task.ListArgs{Paging: team.Paging{Cursor: "x"}}).Refused("invalid-argument")
	st.Do(codex, func(tx *state.Tx) error {
		v := tx.Branch("main")
		mine, more := task.Mine(tx, v, 2)
		st.Equal(t, summary(mine), "D claimed, B ready")
		st.Equal(t, more, true)
		st.Equal(t, []int{task.Assigned(tx, v), task.Unfinished(v)}, []int{2, 4})
		return nil
	}).OK()
}

func TestAReviewCompletesTheRequestsThatItsReviewerCouldTake(t *testing.T) {
	_, lead, codex, cursor := setUp(t)
	ids := create(lead, task.Draft{Title: "Anyone", Proposal: "prop-1"}, task.Draft{Title: "Cursor", Proposal: "prop-1", Assignee: "cursor"},
		task.Draft{Title: "Other", Proposal: "prop-2"})
	review := task.Review{Proposal: "prop-1", ID: "rev-1"}
	st.Equal(t, st.Write(lead, task.Answer, review).OK(), nil)
	st.Equal(t, st.Write(codex, task.Answer, review).OK(), ids[:1])
	st.Equal(t, notices(lead), []string{"task-2 is done: rev-1 reviews prop-1. Read it with ledger_show."})

	claim(cursor, ids[1]).OK()
	complete(cursor, ids[1]).Refused("review-required")
	st.Write(cursor, task.Answer, task.Review{Proposal: "prop-1", ID: "not an id"}).Refused("invalid-argument")
	st.Write(cursor, task.Answer, review).OK()
	st.Equal(t, board(lead), "Anyone done, Cursor done, Other ready")
	st.Equal(t, list(lead, task.ListArgs{ID: ids[1]}).OK().Tasks.Items[0].Review, "rev-1")
}
