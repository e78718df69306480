package team

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/team/task"
)

var (
	findRequests   = verb.Share("review.requests", verb.Reads(task.Requests))
	answerRequests = verb.Share("review.answer", verb.Writes(task.Answer))
)

// completeReviewTasks completes the tasks that asked the agent to review a proposal, and says so.
func completeReviewTasks(ctx context.Context, c *verb.Call, proposal, review string) (note string) {
	command := task.Review{Proposal: proposal, ID: review}
	ids, err := findRequests.Run(ctx, c, command) // a read, so that most reviews need no write
	if len(ids) > 0 {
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
