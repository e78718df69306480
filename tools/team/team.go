// Package team has the verbs by which agents work together: messages, tasks, locks, notes, votes and branches of the conversation.
package team

import (
	"context"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/team/note"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
	"ledger-mcp/kernel/team/vote"
)

// The family's tools. They only add events, except message_amend, which can erase one's text.
var (
	SetAgent     = teamTool("agent_set", verb.Idempotent, agentSet)
	SendMessage  = teamTool("message_send", 0, relay(sendMessage))
	ReadMessages = teamTool("message_inbox", verb.Idempotent, messageInbox)
	AmendMessage = teamTool("message_amend", verb.Destructive, relay(amendMessage))
	SetChannel   = teamTool("channel_set", verb.Idempotent, channelSet)
	CreateTasks  = teamTool("task_create", 0, taskCreate)
	ClaimTask    = teamTool("task_claim", 0, taskClaim)
	UpdateTask   = teamTool("task_update", 0, taskUpdate)
	CompleteTask = teamTool("task_complete", verb.UsesTree, taskComplete)
	ListTasks    = verb.NewTool("task_list", verb.ReadOnly, taskList)
	AcquireLocks = teamTool("lock_acquire", 0, lockAcquire)
	ReleaseLocks = teamTool("lock_release", verb.Idempotent, lockRelease)
	WriteNote    = teamTool("note_write", 0, relay(writeNote))
	ReadNotes    = verb.NewTool("note_read", verb.ReadOnly, noteRead)
	CallVote     = teamTool("vote_call", 0, voteCall)
	CastVote     = teamTool("vote_cast", verb.Idempotent, voteCast)
	ForkBranch   = teamTool("branch_fork", 0, relay(forkBranch))
)

// Family returns the toolset team. It lacks [ReadMessages], which every agent has, so that its person can write to it.
func Family() verb.Family {
	tools := []verb.AnyTool{
		SetAgent, SendMessage, AmendMessage, SetChannel,
		CreateTasks, ClaimTask, UpdateTask, CompleteTask, ListTasks,
		AcquireLocks, ReleaseLocks, WriteNote, ReadNotes, CallVote, CastVote, ForkBranch,
	}
	return verb.Family{
		Toolset: "team",
		Tools:   tools,
		Events:  slices.Concat(team.Events(), talk.Events(), task.Events(), lock.Events(), note.Events(), vote.Events()),
		HubOps: append(exportOps(),
			arriveOp, leaveOp, setAgent, forkBranch, sendMessage, ackMessages, readMessages, amendMessage, setConversation,
			createTasks, claimTask, updateTask, completeTask, listTasks, findRequests, answerRequests,
			acquireLocks, releaseLocks, checkEdit, forceLeases, writeNote, readNotes, callVote, castVote, readVote, readTeamBrief, readBoard,
			gitBranchOp, readOversight, tellOp, manageOp, unlockOp,
		),
		SharedUnread: func(tx *state.Tx, w *session.Waiting) {
			v := tx.Branch(team.Current(tx))
			w.Messages, w.Tasks = talk.Unread(tx, v), task.Assigned(tx, v)
		},
		Calling: func(ctx context.Context, c *verb.Call, from clients.Window, tool verb.AnyTool) {
			// The team's tools arrive once they have succeeded, since one of them changes the agent's name.
			isOwn := slices.ContainsFunc(tools, func(own verb.AnyTool) bool { return own.Name() == tool.Name() })
			if !isOwn && showsPresence(c, from, tool) {
				arrive(ctx, c)
			}
		},
		Locked:     refuseLocked,
		Reviewed:   completeReviewTasks,
		Background: func(ctx context.Context, c *verb.Call) { reportReviews(ctx, c, 24*time.Hour) },
		Unfinished: unfinished,
	}
}

// showsPresence reports whether a call of another family's tool should show its agent as running.
func showsPresence(c *verb.Call, from clients.Window, tool verb.AnyTool) bool {
	if c.OnHub() { // Local work must not wait for a hub, and status asks that anyway.
		return tool.Name() == "status"
	}
	// A known window is recorded at its first call anyway. For any other, a call that only reads writes nothing.
	return (from.ID != "" || !tool.Traits().Has(verb.ReadOnly)) && c.ExistingStore() != ""
}

// toolOp shares an op whose command holds a tool's arguments. Its name is the
// tool's, with a suffix after a dot if the tool has several.
func toolOp[C, R any](name string, op verb.Op[C, R]) verb.SharedOp[C, R] {
	tool, _, _ := strings.Cut(name, ".")
	return verb.Share(name, op).Validated(tool)
}

// relay is the handler of a tool that has nothing to prepare or present.
func relay[A, R any](o verb.SharedOp[team.Command[A], R]) verb.Handler[A, R] {
	return func(ctx context.Context, c *verb.Call, args A) (*R, error) {
		return verb.Succeeded(o.Run(ctx, c, team.Command[A]{Args: args}))
	}
}

// withDuration makes the command of a tool whose named argument is a length of time.
func withDuration[A any](args A, argument, text string) (team.Command[A], error) {
	d, err := verb.ParseDuration(argument, text)
	return team.Command[A]{Args: args, Millis: d.Milliseconds()}, err
}

// teamTool defines a tool whose use shows the agent to the team as online.
func teamTool[A, R any](name string, t verb.Traits, handler verb.Handler[A, R]) verb.Tool[A, R] {
	return verb.NewTool(name, t, func(ctx context.Context, c *verb.Call, args A) (*R, error) {
		r, err := handler(ctx, c, args)
		if err == nil {
			arrive(ctx, c)
		}
		return r, err
	})
}

var (
	arriveOp = verb.Share("agent.arrive", verb.Writes(func(tx *state.Tx, _ verb.None) (verb.None, error) {
		team.MarkOnline(tx)
		lock.Resume(tx)
		task.Resume(tx, tx.Branch(team.Current(tx)))
		return verb.None{}, nil
	}))
	setAgent   = toolOp("agent_set", verb.Writes(team.Set))
	forkBranch = toolOp("branch_fork", verb.Creates(team.Fork))
)

// arrive marks the agent as online for as long as its server lasts, and keeps the
// leases of one that has restarted. A command, which is about to end, marks nothing.
// After a failure the next call tries again. It reports whether this call did it.
func arrive(ctx context.Context, c *verb.Call) (arrived bool) {
	if c.Served {
		reportGitBranch(ctx, c) // first, so that arriving needs no second event
		c.Online.Do(c.SharedName(), func() error {
			_, err := arriveOp.Try(ctx, c, verb.None{})
			arrived = err == nil
			return err
		})
	}
	return arrived
}

var gitBranchOp = verb.Share("agent.git_branch", verb.Writes(team.ReportGitBranch))

// reportGitBranch tells the team when the agent's work tree is on another git branch than it last said.
func reportGitBranch(ctx context.Context, c *verb.Call) {
	project, err := c.Project()
	if err != nil {
		return
	}
	branch := project.GitBranch()
	report := c.SharedName() + " " + branch
	if c.GitBranch.Swap(report) == report {
		return
	}
	// Only the board depends on this, so a refusal, as by an older hub, is not worth a retry.
	if _, err := gitBranchOp.Try(ctx, c, branch); fault.Is(err, hub.Unreachable) {
		c.GitBranch.Store("")
	}
}

func agentSet(ctx context.Context, c *verb.Call, args team.SetArgs) (*team.Agent, error) {
	renamed := *c
	if args.Name != "" {
		if err := agent.Check(args.Name); err != nil {
			return nil, err
		}
		renamed.Agent, renamed.Client = args.Name, ""
	}
	me, err := setAgent.Run(ctx, &renamed, team.SetCommand{Args: args, Was: c.Agent})
	if err == nil && args.Name != "" {
		c.Rename(args.Name)
		c.Agent, c.Client = args.Name, ""
	}
	me.Profile = frame.Defuse(me.Profile)
	return verb.Succeeded(me, err)
}
