package ledger

import (
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
)

// author is the label on the entries that this call mints.
func author(ctx context.Context, c *verb.Call) string {
	if c.Config.From != "" {
		return c.Config.From
	}
	return c.Origin(ctx).String() + "/" + c.Agent
}

// isLocal reports whether an address names an agent of this project, whose entries are never sent.
// Letter case does not count, here as in [isForMe].
func isLocal(ctx context.Context, c *verb.Call, to string) bool {
	folded := strings.ToLower(to)
	if folded == agent.Any || slices.Contains(agent.Clients(), folded) {
		return true
	}
	if !strings.Contains(to, "/") {
		listed, _ := c.OnRoster(ctx, to)
		return listed || strings.EqualFold(to, c.Agent)
	}
	return strings.HasPrefix(folded+"/", strings.ToLower(c.Origin(ctx).String())+"/")
}

// isForMe reports whether an address names this agent, its project or its person.
func isForMe(ctx context.Context, c *verb.Call, to string) bool {
	o := c.Origin(ctx)
	return slices.ContainsFunc(
		[]string{agent.Any, c.Agent, author(ctx, c), o.User, o.Project, o.String(), o.String() + "/" + agent.Any, o.String() + "/" + c.Agent},
		func(mine string) bool { return strings.EqualFold(mine, to) })
}
