package team

import (
	"context"
	"time"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/team/task"
)

var (
	findRequests   = verb.Share("review.requests", verb.Reads(task.Requests))
	answerRequests = verb.Share("review.answer", verb.Writes(task.Answer))

	deferReview  = verb.Writes(task.Defer)
	nextDeferred = verb.Reads(task.NextDeferred)
	markReported = verb.Writes(task.Reported)
)

// completeReviewTasks completes the tasks that asked the agent to review a proposal, and says so. A review is
// local work and waits for no hub. There it is kept, for this server or a process of its own to report at once.
func completeReviewTasks(ctx context.Context, c *verb.Call, proposal, review string) (note string) {
	command := task.Review{Proposal: proposal, ID: review}
	var ids []string
	var err error
	if c.OnHub() {
		if _, err = deferReview.Run(ctx, c, command); err == nil && !c.Served {
			c.CatchUpLater(ctx)
		}
	} else if ids, err = findRequests.Local.Run(ctx, c, command); len(ids) > 0 { // a read, so that most reviews need no write
		ids, err = answerRequests.Run(ctx, c, command)
	}
	switch {
	case err != nil:
		return "A task that asked for this review may still be open: " + verb.Refusal(err).Message
	case len(ids) > 0:
		return "It completes " + frame.Summary(ids) + "."
	}
	return ""
}

// reportReviews tells the hub of deferred reviews, until that fails or none comes within wait.
// Whatever reads tasks calls it first, so that a reviewer never finds its own task still open.
func reportReviews(ctx context.Context, c *verb.Call, wait time.Duration) {
	for {
		d, _ := nextDeferred.Wait(ctx, c, struct{}{}, wait)
		if d == nil {
			return
		}
		reviewer := c.CallAs(d.Agent)
		reviewer.Client = d.Client // this process may be in another worktree
		ids, err := findRequests.Run(ctx, reviewer, d.Review)
		if len(ids) > 0 {
			_, err = answerRequests.Run(ctx, reviewer, d.Review)
		}
		if err != nil && !fault.Is(err, fault.InvalidArgument) { // one that the hub will never take must hold up no other
			return
		}
		if _, err := markReported.Run(ctx, reviewer, d.Review); err != nil {
			return
		}
	}
}

// CatchUp finds out whether a silent hub is back, and reports deferred reviews. [session.Session.CatchUpLater] starts it.
var CatchUp = verb.ForPerson("hub catch-up", func(ctx context.Context, c *verb.Call, _ verb.None) (*verb.None, error) {
	l, err := c.Link()
	if l != nil && err == nil {
		_, err = c.CallHub(ctx, l, session.HubCall{Op: hub.PingOp, Agent: c.Agent, Request: hub.Request{Command: verb.Marshal(verb.None{})}})
	}
	if err == nil {
		reportReviews(ctx, c, 0)
	}
	return verb.Succeeded(verb.None{}, err)
})
