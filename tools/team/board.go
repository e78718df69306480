package team

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
)

// Board is the team's work as a person follows it. Its texts are as they were written.
type Board struct {
	Branch       string            `json:"branch"`
	Branches     []string          `json:"branches"`
	Conversation talk.Conversation `json:"conversation"`
	Agents       []team.Agent      `json:"agents"`
	Tasks        []task.Task       `json:"tasks"` // the unfinished first
	MoreTasks    bool              `json:"more_tasks"`
	Locks        []lock.Lock       `json:"locks"`
	MoreLocks    bool              `json:"more_locks"`
	Messages     []talk.Message    `json:"messages"` // the last few, oldest first
}

var readBoard = verb.Share("team.board", verb.Reads(func(tx *state.Tx, branch string) (Board, error) {
	const rows, messages, text = 100, 50, 2000
	v, err := team.Open(tx, branch)
	if err != nil {
		return Board{}, err
	}
	some := team.Paging{Limit: rows}
	b := Board{Branch: v.Branch, Branches: []string{team.Main}, Conversation: talk.Describe(tx, v), Agents: team.Agents(tx, v, some).Items}
	for _, fork := range team.Forks(tx, v, some).Items {
		b.Branches = append(b.Branches, fork.Name)
	}
	locks := lock.All(tx, v, some)
	b.Locks, b.MoreLocks = locks.Items, locks.Next != ""
	b.Messages = talk.Recent(tx, v, messages)
	for i, m := range b.Messages {
		b.Messages[i].Text = frame.Clip(m.Text, text)
	}
	listing, err := task.List(tx, team.Command[task.ListArgs]{Args: task.ListArgs{Branch: v.Branch, Paging: some}})
	b.Tasks, b.MoreTasks = listing.Tasks.Items, listing.Tasks.Next != ""
	return b, err
}))

// ShowBoard returns the board of a branch, by default the current one, as the command's agent may see it.
var ShowBoard = verb.ForPerson("team", showBoard)

func showBoard(ctx context.Context, c *verb.Call, branch string) (*Board, error) {
	return verb.Succeeded(readBoard.Run(ctx, c, branch))
}

// Oversee is [ShowBoard] for the web inbox. The person whose agents they are sees
// their direct messages too; on a hub, which holds other people's as well, nobody does.
var Oversee = verb.ForPerson("oversee", func(ctx context.Context, c *verb.Call, branch string) (*Board, error) {
	if c.OnHub() {
		return showBoard(ctx, c, branch)
	}
	return verb.Succeeded(readBoard.Local.AsPerson(ctx, c, branch, 0))
})
