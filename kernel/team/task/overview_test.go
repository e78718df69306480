package task_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"ledger-mcp/kernel/state"
	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
)

func TestGroupsPutWhatIsStalledFirstHoweverManyAreReady(t *testing.T) {
	j := st.New(t, team.Events(), talk.Events(), task.Events())
	codex, person := j.Agent("codex"), j.Agent("cli")
	create := func(drafts ...task.Draft) []string {
		return st.Write(codex, task.Create, team.Command[task.CreateArgs]{Args: task.CreateArgs{Tasks: drafts}}).OK().IDs
	}
	groups := func(name, cursor string) st.Result[[]task.Group] {
		return st.Read(person, func(tx *state.Tx, p team.Paging) ([]task.Group, error) {
			return task.Groups(tx, tx.Branch(team.Main), name, p)
		}, team.Paging{Limit: 2, Cursor: cursor})
	}
	outline := func() (all []string) {
		for _, g := range groups("", "").OK() {
			all = append(all, fmt.Sprint(g.Name, " ", g.Count, " ", g.Tasks[0].Title))
		}
		return all
	}
	create(slices.Repeat([]task.Draft{{Title: "Chore"}}, 3)...)
	ids := create(task.Draft{Title: "Build"}, task.Draft{Title: "Ship", DependsOn: []string{"Build"}})
	st.Write(codex, task.Claim, team.Command[task.ClaimArgs]{Args: task.ClaimArgs{ID: ids[0]}}).OK()
	for _, note := range []string{"Begun", "Stuck"} {
		st.Write(codex, task.Update, team.Command[task.UpdateArgs]{Args: task.UpdateArgs{ID: ids[0], Note: note}}).OK()
	}
	st.Equal(t, outline(), []string{"claimed 1 Build", "blocked 1 Ship", "ready 3 Chore"})
	st.Equal(t, groups("blocked", "").OK()[0].Tasks[0].WaitsFor[0].Holder, "codex")
	st.Equal(t, len(groups("ready", groups("ready", "").OK()[0].Next).OK()[0].Tasks), 1)
	groups("urgent", "").Refused("invalid-argument")

	j.Advance(time.Hour)
	st.Equal(t, outline(), []string{"stalled 1 Build", "blocked 1 Ship", "ready 3 Chore"})
	build := st.Read(person, func(tx *state.Tx, id string) (task.Detail, error) { return task.Describe(tx, tx.Branch(team.Main), id) }, ids[0]).OK()
	st.Equal(t, []string{build.DroppedBy, build.Notes[0].Text, build.Notes[1].Text}, []string{"codex", "Stuck", "Begun"})

	st.Write(codex, task.Claim, team.Command[task.ClaimArgs]{Args: task.ClaimArgs{ID: ids[0]}}).OK()
	st.Write(person, task.Manage, task.ManageArgs{ID: ids[0], Cancel: true}).Refused("not-holder")
	st.Write(person, team.AsPerson(task.Manage), task.ManageArgs{ID: ids[0], Cancel: true}).OK()
	st.Equal(t, outline(), []string{"stalled 1 Ship", "ready 3 Chore", "cancelled 1 Build"})
}
