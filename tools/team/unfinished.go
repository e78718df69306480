package team

import (
	"context"
	"fmt"

	"ledger-mcp/internal/verb"
)

// unfinished implements [verb.Family.Unfinished]: it describes the tasks that the caller holds or is assigned.
func unfinished(ctx context.Context, c *verb.Call) (items []string) {
	b, _ := readTeamBrief.Try(ctx, c, verb.None{})
	for _, t := range b.Tasks {
		items = append(items, fmt.Sprintf("Its task %s is %s: %s", t.ID, t.Status, t.Title))
	}
	return items
}
