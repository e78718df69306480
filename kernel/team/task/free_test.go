package task_test

import (
	"testing"
	"time"

	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
)

func claimNext(p *st.Process) st.Result[task.Outcome] {
	return st.Write(p, task.Claim, team.Command[task.ClaimArgs]{})
}

// heldByServers returns a journal in which each server holds two tasks that are assigned to codex.
func heldByServers(t *testing.T, worktrees ...string) (j *st.Journal, servers []*st.Process) {
	j = st.New(t, team.Events(), talk.Events(), task.Events())
	for _, worktree := range worktrees {
		p := j.Start(state.Actor{Agent: "codex-" + worktree, Client: "codex", Served: true})
		for range 2 {
			st.Write(p, task.Create, team.Command[task.CreateArgs]{Args: task.CreateArgs{Tasks: []task.Draft{{Title: "Build", Assignee: "codex"}}}}).OK()
			st.Equal(t, claimNext(p).OK().Holder, p.Actor.Agent)
		}
		servers = append(servers, p)
	}
	return j, servers
}

func assignedTo(p *st.Process) int {
	return st.Query(p, func(tx *state.Tx) int { return task.Assigned(tx, tx.Branch(team.Main)) })
}

func TestADeadServersTasksGoToTheNextAgentAfterAMinute(t *testing.T) {
	j, servers := heldByServers(t, "a", "b", "c")
	next := j.Server("codex")
	st.Equal(t, claimNext(next).Recheck, "2030-01-01T09:01:00.000Z")
	j.Advance(10 * time.Second)
	servers[1].Exit()
	servers[2].Vanish()
	j.Advance(59 * time.Second)
	early := claimNext(next)
	st.Equal(t, early.OK().Refusal.Code, "no-ready-task")
	st.Equal(t, early.Recheck, "2030-01-01T09:01:10.000Z")

	j.Advance(time.Second)
	st.Equal(t, assignedTo(next), 2)
	st.Equal(t, claimNext(j.Agent("codex-reviewer")).OK().Refusal.Code, "no-ready-task")
	st.Equal(t, claimNext(next).Emitted, []string{"session.started", "task.updated", "message.sent", "task.claimed"})
	st.Equal(t, claimNext(next).OK().Holder, "codex")
	st.Equal(t, claimNext(next).OK().Refusal.Code, "no-ready-task")
}

func TestAServerThatRestartsInTimeKeepsItsTasks(t *testing.T) {
	j, servers := heldByServers(t, "a")
	servers[0].Exit()
	j.Advance(30 * time.Second)
	st.Do(j.Start(servers[0].Actor), func(tx *state.Tx) error { task.Resume(tx, tx.Branch(team.Main)); return nil }).OK()
	j.Advance(10 * time.Minute)
	st.Equal(t, assignedTo(j.Agent("codex")), 0)
}
