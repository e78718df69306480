package tools

import (
	"context"
	"fmt"
	"strings"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/verb"
	"ledger-mcp/tools/ledger/lists"
)

// notice returns a line that tells an agent what waits for it, or "" if nothing does. A client
// puts a hook's output among its own instructions, so the line holds counts and never anyone's words.
func notice(ctx context.Context, c *verb.Call) string {
	c.TellHub(ctx, c.Agent, hub.PingOp) // the reply brings the hub's counts
	waiting := c.Waiting(ctx)
	var parts []string
	for _, kind := range []struct {
		count      int
		noun, next string
	}{
		{waiting.Answers, "answer", "status"},
		{waiting.Reviews, "review", "status"},
		{lists.Count(ctx, c).Proposals, "proposal", "status"},
		{waiting.Handoffs, "handoff", "handoff_inbox"},
		{waiting.Messages, "message", "message_inbox"},
		{waiting.Tasks, "task", "task_list"},
	} {
		if kind.count > 1 {
			kind.noun += "s"
		}
		if kind.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s (call %s)", kind.count, kind.noun, kind.next))
		}
	}
	if parts == nil {
		return ""
	}
	return "Waiting for you in ledger-mcp: " + strings.Join(parts, ", ") + "."
}
