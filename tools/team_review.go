package tools

import (
	"context"

	"ledger-mcp/kernel/team/task"
)

var (
	findRequests   = sharedOp[task.Review, []string]{name: "review.requests", op: reads(task.Requests)}
	answerRequests = sharedOp[task.Review, []string]{name: "review.answer", op: writes(task.Answer)}
)

// checkReviewable refuses an id that is not that of a proposal which verifies here.
func (c *call) checkReviewable(id string) error {
	entry, report, err := c.openByID(id)
	if err == nil {
		err = report.Err()
	}
	if err == nil {
		err = entry.RequireProposal()
	}
	return err
}

// answerReviewRequests completes the tasks that asked the agent to review a proposal, and returns their ids.
func (c *call) answerReviewRequests(ctx context.Context, proposal, review string) ([]string, error) {
	command := task.Review{Proposal: proposal, ID: review}
	if ids, err := findRequests.run(ctx, c, command); len(ids) == 0 {
		return nil, err
	}
	return answerRequests.run(ctx, c, command)
}
