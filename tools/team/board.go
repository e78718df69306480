package team

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
)

// How much of the team's work a board shows: the rows of a list, the messages, and the bytes of each.
const boardRows, boardMessages, boardText = 100, 50, 2000

// Scene is who works on a branch of the conversation, and how.
type Scene struct {
	Branch       string            `json:"branch"`
	Branches     []string          `json:"branches"`
	Conversation talk.Conversation `json:"conversation"`
	Agents       []team.Worker     `json:"agents"`
}

func sceneOf(tx *state.Tx, v state.View) Scene {
	s := Scene{Branch: v.Branch, Branches: []string{team.Main}, Conversation: talk.Describe(tx, v), Agents: team.Workers(tx)}
	for _, fork := range team.Forks(tx, v, team.Paging{Limit: boardRows}).Items {
		s.Branches = append(s.Branches, fork.Name)
	}
	return s
}

// Board is the team's work as the terminal shows it. Its texts are as they were written.
type Board struct {
	Scene
	Tasks     []task.Task    `json:"tasks"` // the most urgent first, and the finished last
	MoreTasks bool           `json:"more_tasks"`
	Locks     []lock.Lock    `json:"locks"`
	MoreLocks bool           `json:"more_locks"`
	Messages  []talk.Message `json:"messages"` // the last few, oldest first
}

var readBoard = verb.Share("team.board", verb.Reads(func(tx *state.Tx, branch string) (Board, error) {
	v, err := team.Open(tx, branch)
	if err != nil {
		return Board{}, err
	}
	locks := lock.All(tx, v, team.Paging{Limit: boardRows})
	b := Board{Scene: sceneOf(tx, v), Locks: locks.Items, MoreLocks: locks.Next != "", Messages: talk.Recent(tx, v, boardMessages)}
	for i, m := range b.Messages {
		b.Messages[i].Text = frame.Clip(m.Text, boardText)
	}
	groups, err := task.Groups(tx, v, "", team.Paging{Limit: boardRows})
	all := 0
	for _, group := range groups {
		all += group.Count
		for _, d := range group.Tasks[:min(len(group.Tasks), boardRows-len(b.Tasks))] {
			b.Tasks = append(b.Tasks, d.Summary())
		}
	}
	b.MoreTasks = all > len(b.Tasks)
	return b, err
}))

// ShowBoard returns the board of a branch, by default the current one, as the command's agent may see it.
var ShowBoard = verb.ForPerson("team", func(ctx context.Context, c *verb.Call, branch string) (*Board, error) {
	reportReviews(ctx, c, 0)
	return verb.Succeeded(readBoard.Run(ctx, c, branch))
})

// OverseeArgs choose what an [Oversight] holds. All are optional.
type OverseeArgs struct {
	Branch string `json:"branch,omitzero"`
	// ID is a task or a message to return whole, in place of the lists.
	ID string `json:"id,omitzero"`
	// Group is the one group of tasks to list.
	Group string `json:"group,omitzero"`
	// These are cursors, each from an earlier page of its list. Tasks needs a Group.
	Tasks    string `json:"tasks,omitzero"`
	Locks    string `json:"locks,omitzero"`
	Messages string `json:"messages,omitzero"`
}

// Oversight is the team's work as the web inbox shows it.
type Oversight struct {
	Scene
	// You is the person's name as a sender, and Names are the agents that can be addressed.
	You   string   `json:"you"`
	Names []string `json:"names"`

	Task     *task.Detail         `json:"task,omitzero"`
	Groups   []task.Group         `json:"groups"`
	Locks    team.Page[lock.Lock] `json:"locks"`
	Messages team.Page[Preview]   `json:"messages"` // newest first
}

// Preview is a message whose text may have been cut short.
type Preview struct {
	talk.Message
	Cut bool `json:"cut,omitzero"`
}

var readOversight = verb.Share("team.oversee", verb.Reads(team.AsPerson(oversee)))

// Oversee returns the team's work as the person may see it. The person whose agents they are
// sees their direct messages too; on a hub, which holds other people's as well, only their own.
var Oversee = verb.ForPerson("oversee", func(ctx context.Context, c *verb.Call, args OverseeArgs) (*Oversight, error) {
	return verb.Succeeded(readOversight.Run(ctx, c, args))
})

func oversee(tx *state.Tx, args OverseeArgs) (Oversight, error) {
	v, err := team.Open(tx, args.Branch)
	if err != nil {
		return Oversight{}, err
	}
	o := Oversight{Scene: sceneOf(tx, v), You: tx.Actor.Name()}
	o.Names, _ = roster.Names(tx, team.MaxLimit)
	switch {
	case task.IsID(args.ID):
		d, err := task.Describe(tx, v, args.ID)
		o.Task = &d
		return o, err
	case args.ID != "":
		found, err := talk.Read(tx, team.Command[talk.ReadArgs]{Args: talk.ReadArgs{ID: args.ID, Branch: v.Branch}})
		for _, m := range found.Items {
			o.Messages.Items = append(o.Messages.Items, Preview{Message: m})
		}
		return o, err
	}
	o.Locks = lock.All(tx, v, team.Paging{Limit: boardRows, Cursor: args.Locks})
	messages := talk.Latest(tx, v, team.Paging{Limit: boardMessages, Cursor: args.Messages})
	o.Messages.Next = messages.Next
	for _, m := range messages.Items {
		cut := len(m.Text) > boardText
		m.Text = frame.Clip(m.Text, boardText)
		o.Messages.Items = append(o.Messages.Items, Preview{m, cut})
	}
	tasks := team.Paging{Limit: 10}
	if args.Group != "" {
		tasks = team.Paging{Limit: boardRows, Cursor: args.Tasks}
	}
	o.Groups, err = task.Groups(tx, v, args.Group, tasks)
	return o, err
}
