// Package admin has the verbs that are for a person alone, which MCP never lists:
// trust, mirrors, the journal's upkeep, the hub and its members, and the clients' set-up.
package admin

import (
	"context"

	"ledger-mcp/internal/hubhost"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/member"
)

// Family returns what the package adds to the table. It has no tools: an agent's are the same with a hub as without.
func Family() verb.Family {
	return verb.Family{
		Toolset: verb.Always,
		Events:  member.Events(),
		HubOps: append(hubhost.Ops(),
			enterProject, listMembers, inviteMember, revokeMember, rotateMember, listAliases, setAlias, setSetting, readHubStatus, readHubLog),
	}
}

// on defines a verb that works on something that the session opens, such as its ledger or its keys.
func on[S, A, R any](name string, open func(*session.Session) (S, error), work func(context.Context, S, A) (R, error)) verb.PersonVerb[A, R] {
	return verb.ForPerson(name, func(ctx context.Context, c *verb.Call, args A) (*R, error) {
		subject, err := open(c.Session)
		if err != nil {
			return nil, err
		}
		return verb.Succeeded(work(ctx, subject, args))
	})
}
