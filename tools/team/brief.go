package team

import (
	"context"
	"fmt"
	"slices"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/team/note"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
	"ledger-mcp/kernel/team/vote"
)

// Brief is the team's part of status.
type Brief struct {
	Branch       string            `json:"branch"`
	Branches     []string          `json:"branches,omitempty"` // the forks
	Conversation talk.Conversation `json:"conversation"`
	Tasks        []task.Task       `json:"tasks"` // held by the agent's name, or ready for it alone
	OpenTasks    int               `json:"open_tasks"`
	Locks        []lock.Lock       `json:"locks"`
	Rules        []RuleBrief       `json:"rules"`
	Votes        []VoteBrief       `json:"votes,omitempty"` // that lack the agent's ballot
	Agents       []team.Agent      `json:"agents,omitempty"`
	// Partial names the lists above that have more than is shown.
	Partial []string `json:"partial,omitempty"`
}

// RuleBrief is the start of an active rule.
type RuleBrief struct {
	ID   string `json:"id"`
	By   string `json:"by"`
	Text string `json:"text"`
}

// VoteBrief is an open vote.
type VoteBrief struct {
	ID       string     `json:"id"`
	By       string     `json:"by"`
	Question string     `json:"question"`
	Deadline chain.Time `json:"deadline"`
}

func (b *Brief) note(list string, partial bool) {
	if partial && !slices.Contains(b.Partial, list) {
		b.Partial = append(b.Partial, list)
	}
}

var readTeamBrief = verb.Share("team.brief", verb.Reads(func(tx *state.Tx, _ verb.None) (Brief, error) {
	v, rows := tx.Branch(team.Current(tx)), team.Paging{Limit: verb.BriefRows}
	b := Brief{Branch: v.Branch, Conversation: talk.Describe(tx, v), OpenTasks: task.Unfinished(v)}
	var moreTasks bool
	b.Tasks, moreTasks = task.Mine(tx, v, verb.BriefRows)
	locks := lock.Mine(tx, rows)
	rules, allRules := note.Rules(v, verb.BriefRows)
	for _, r := range rules {
		b.Rules = append(b.Rules, RuleBrief{r.ID, r.By, briefly(r.Name + ": " + r.Text)})
	}
	votes, moreVotes := vote.Asked(tx, v, verb.BriefRows)
	for _, v := range votes {
		b.Votes = append(b.Votes, VoteBrief{v.ID, v.CalledBy, briefly(v.Question), v.Deadline})
	}
	forks, agents := team.Forks(tx, v, rows), team.Agents(tx, v, rows)
	for _, fork := range forks.Items {
		b.Branches = append(b.Branches, fork.Name)
	}
	b.Locks, b.Agents = locks.Items, agents.Items
	b.note("branches", forks.Next != "")
	b.note("tasks", moreTasks)
	b.note("locks", locks.Next != "")
	b.note("rules", allRules > len(rules))
	b.note("votes", moreVotes)
	b.note("agents", agents.Next != "")
	return b, nil
}))

// ReadBrief returns what the agent holds, and what the team asks of it.
func ReadBrief(ctx context.Context, c *verb.Call) (*Brief, error) {
	// A client's own name is on every roster, so for it status writes nothing, unless it may have leases to take up.
	if !agent.IsClient(c.Agent) {
		arrive(ctx, c)
	}
	reportReviews(ctx, c, 0)
	b, err := readTeamBrief.Run(ctx, c, verb.None{})
	if err != nil {
		return nil, err
	}
	if len(b.Locks) > 0 || slices.ContainsFunc(b.Tasks, func(t task.Task) bool { return t.Holder != "" }) {
		if arrive(ctx, c) {
			return ReadBrief(ctx, c) // the leases may now end later
		}
	}
	p := presenterFor(c)
	b.Conversation.Phase = p.quote(b.Conversation.Manager, briefly(b.Conversation.Phase))
	for i, t := range b.Tasks {
		b.Tasks[i].Title = p.quote(t.CreatedBy, briefly(t.Title))
	}
	for i, r := range b.Rules {
		b.Rules[i].Text = p.quote(r.By, r.Text)
	}
	for i, v := range b.Votes {
		b.Votes[i].Question = p.quote(v.By, v.Question)
	}
	for i, a := range b.Agents {
		b.Agents[i].Profile = p.quote(a.Name, briefly(a.Profile))
	}
	if c.Budget != verb.Unlimited {
		b.shrink()
	}
	return &b, nil
}

// shrink holds b to its share of status.
func (b *Brief) shrink() {
	partial := func(list string) func() { return func() { b.note(list, true) } }
	verb.Shrink(verb.BriefBudget, b,
		verb.ListOf(&b.Branches, partial("branches")), verb.ListOf(&b.Conversation.Joined, partial("conversation.joined")),
		verb.ListOf(&b.Agents, partial("agents")), verb.ListOf(&b.Locks, partial("locks")), verb.ListOf(&b.Votes, partial("votes")),
		verb.ListOf(&b.Tasks, partial("tasks")), verb.ListOf(&b.Rules, partial("rules")))
}

// briefly returns the start of a text for a row of status.
func briefly(text string) string {
	return frame.Clip(frame.Defuse(frame.Clip(text, verb.BriefText)), verb.BriefText)
}

// unfinished implements [verb.Family.Unfinished]: it describes the tasks that the caller holds or is assigned.
func unfinished(ctx context.Context, c *verb.Call) (items []string) {
	b, _ := readTeamBrief.Try(ctx, c, verb.None{})
	for _, t := range b.Tasks {
		items = append(items, fmt.Sprintf("Its task %s is %s: %s", t.ID, t.Status, t.Title))
	}
	return items
}
