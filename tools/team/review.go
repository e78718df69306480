package team

import (
	"context"
	"time"

	"ledger-mcp/internal/hub"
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

// completeReviewTasks completes the tasks that asked the agent to review a proposal, and says so.
// A review is local work, so a hub that does not answer hears of it later.
func completeReviewTasks(ctx context.Context, c *verb.Call, proposal, review string) (note string) {
	command := task.Review{Proposal: proposal, ID: review}
	ids, err := findRequests.Try(ctx, c, command) // a read, so that most reviews need no write
	if len(ids) > 0 {
		ids, err = answerRequests.Run(ctx, c, command)
	}
	if fault.Is(err, hub.Unreachable) {
		if _, err = deferReview.Run(ctx, c, command); err == nil {
			return "The hub did not answer. A task that asked for this review is completed when it is back."
		}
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
func reportReviews(ctx context.Context, c *verb.Call, wait time.Duration) {
	for {
		d, _ := nextDeferred.Wait(ctx, c, struct{}{}, wait)
		if d == nil {
			return
		}
		reviewer := c.CallAs(d.Agent)
		if _, err := answerRequests.Run(ctx, reviewer, d.Review); err != nil {
			return
		}
		if _, err := markReported.Run(ctx, reviewer, d.Review); err != nil {
			return
		}
	}
}
