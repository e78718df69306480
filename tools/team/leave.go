package team

import (
	"context"
	"strings"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

var leaveOp = verb.Share("agent.leave", verb.Writes(func(tx *state.Tx, _ verb.None) (verb.None, error) {
	team.Leave(tx)
	return verb.None{}, nil
}))

// Leave ends the sessions of each name under which a server has worked with the team, as it exits.
// If that fails, the sessions look like those of a server that was killed.
func Leave(ctx context.Context, r *verb.Runner) {
	ctx = context.WithoutCancel(ctx)
	if r.OnHub() {
		ctx, cancel := context.WithTimeout(ctx, hub.FullPatience)
		defer cancel()
		reportReviews(ctx, r.PersonCall(), 0) // one that was the server's last call
	}
	for _, name := range r.Online.Names() {
		if _, agent, onHub := strings.Cut(name, "/"); onHub {
			_, _ = leaveOp.Try(ctx, r.CallAs(agent), verb.None{})
		} else {
			_, _ = leaveOp.Local.Run(ctx, r.CallAs(name), verb.None{})
		}
	}
}
