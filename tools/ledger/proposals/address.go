package proposals

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
)

// AuthorLabel is the label on the entries that this call mints.
func AuthorLabel(ctx context.Context, c *verb.Call) string {
	if c.Config.From != "" && !c.InPerson() {
		return c.Config.From
	}
	return c.Origin(ctx).String() + "/" + c.Agent
}

// RouteTo decides whether an entry with this address may leave the project: it stays if
// that names one of the project's agents, or its person as human. The person's bare user name
// leaves, since it is how their other machines are reached. Letter case does not count, here as in [IsForMe].
func RouteTo(ctx context.Context, c *verb.Call, to string) ledger.Route {
	if ledger.IsAlwaysLocal(to) || strings.EqualFold(to, c.Agent) {
		return ledger.Stays
	}
	if strings.Contains(to, "/") {
		if o := c.Origin(ctx); ledger.IsUnder(to, o.String()) || strings.EqualFold(to, o.User+"/"+agent.Human) {
			return ledger.Stays
		}
		return ledger.Leaves
	}
	for _, name := range slices.Compact([]string{to, strings.ToLower(to)}) {
		switch listed, err := c.OnRoster(ctx, name); {
		case err != nil:
			return ledger.InDoubt
		case listed:
			return ledger.Stays
		}
	}
	return ledger.Leaves
}

// IsForMe reports whether an address names this agent, its client, its project or its person.
func IsForMe(ctx context.Context, c *verb.Call, to string) bool {
	is := func(mine string) bool { return strings.EqualFold(mine, to) }
	o := c.Origin(ctx)
	if slices.ContainsFunc([]string{agent.Any, AuthorLabel(ctx, c), o.User, o.Project, o.String(), o.String() + "/" + agent.Any}, is) {
		return true
	}
	for _, name := range []string{c.Agent, cmp.Or(c.Client, c.Agent)} {
		if is(name) || is(o.String()+"/"+name) {
			return true
		}
		if member, rest, _ := strings.Cut(to, "/"); strings.EqualFold(rest, name) {
			l, _ := c.Link()
			return l != nil && strings.EqualFold(l.Member, member)
		}
	}
	return false
}
