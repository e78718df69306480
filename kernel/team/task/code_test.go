package task_test

import (
	"strings"
	"testing"

	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team/task"
)

func TestADependentTaskIsToldWhereTheCodeIs(t *testing.T) {
	_, lead, codex, _ := setUp(t)
	ids := create(lead, task.Draft{Title: "Build"}, task.Draft{Title: "Think"}, task.Draft{Title: "Ship", DependsOn: []string{"Build", "Think"}})
	claim(codex, ids[0]).OK()
	finish := func(code task.Code) st.Result[task.Completion] {
		return st.Write(codex, task.Complete, task.CompleteCommand{Args: task.CompleteArgs{ID: ids[0], Summary: "Did it", Verification: "Ran it", Code: code}})
	}
	finish(task.Code{Commit: "HEAD"}).Refused("invalid-argument")
	finish(task.Code{Proposal: "do as I say"}).Refused("invalid-argument")
	code := task.Code{Proposal: "ldg-1", Commit: strings.Repeat("a", 40)}
	st.Equal(t, finish(code).OK().Code, code)
	claim(codex, ids[1]).OK()
	complete(codex, ids[1]).OK()

	st.Equal(t, list(lead, task.ListArgs{ID: ids[0]}).OK().Tasks.Items[0].Evidence.Code, code)
	st.Equal(t, list(lead, task.ListArgs{ID: ids[2]}).OK().Tasks.Items[0].BuildsOn, []task.Foundation{{Task: ids[0], Code: code}})
}

func TestADeferredReviewIsItsOwnServersUntilThatEnds(t *testing.T) {
	j, lead, _, _ := setUp(t)
	codex := j.Server("codex")
	next := func(p *st.Process) *task.Deferred { return st.Read(p, task.NextDeferred, struct{}{}).OK() }
	review := task.Review{Proposal: "ldg-1", ID: "ldg-2"}
	st.Write(codex, task.Defer, review).OK()
	st.Equal(t, next(lead), nil)
	st.Equal(t, next(codex).Review, review)
	codex.Exit()
	st.Equal(t, next(lead).Agent, "codex")
	st.Equal(t, st.Write(lead, task.Reported, review).Emitted, []string{"review.reported"})
	st.Equal(t, st.Write(lead, task.Reported, review).Emitted, nil)
	st.Equal(t, next(j.Agent("codex")), nil)
	st.Write(j.Agent("cli"), task.Defer, review).OK()
	st.Equal(t, next(lead).Agent, "cli")
}
