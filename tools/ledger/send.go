package ledger

import (
	"context"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/verb"
	"ledger-mcp/tools/ledger/proposals"
)

// The verbs by which a person overrules what a sync would send.
var (
	// Send lets the entries with the given ids leave the project, and syncs.
	Send = verb.ForPerson("remote send", func(ctx context.Context, c *verb.Call, ids []string) (*Synced, error) {
		return syncUnderPolicy(ctx, c, func(ctx context.Context, l ledger.Ledger, repo mirror.Repo) (*mirror.Report, error) {
			all := withRevisions(c, l, ids)
			if err := proposals.ScreenForSending(ctx, c, l, all); err != nil {
				return nil, err
			}
			if err := l.Reroute(ledger.Leaves, all...); err != nil {
				return nil, err
			}
			return mirror.Sync(ctx, l, repo)
		})
	}).OutsideAgentShells()
	// Keep has the entries with the given ids stay in the project.
	Keep = verb.ForPerson("remote keep", func(_ context.Context, c *verb.Call, ids []string) (*verb.None, error) {
		l, err := c.Ledger()
		if err != nil {
			return nil, err
		}
		return verb.Succeeded(verb.None{}, l.Reroute(ledger.Stays, withRevisions(c, l, ids)...))
	}).OutsideAgentShells()
	// Refill syncs, and sends the mirror with the given name all that it has lost.
	Refill = verb.ForPerson("remote refill", func(ctx context.Context, c *verb.Call, name string) (*Synced, error) {
		return syncUnderPolicy(ctx, c, func(ctx context.Context, l ledger.Ledger, repo mirror.Repo) (*mirror.Report, error) {
			return mirror.Refill(ctx, l, repo, name)
		})
	}).OutsideAgentShells()
)

// withRevisions adds to ids the project's own revisions of those proposals, at any
// depth, so that they follow when a person changes where their parent goes.
func withRevisions(c *verb.Call, l ledger.Ledger, ids []string) []string {
	all := slices.Clone(ids)
	for _, id := range ids {
		_, change, err := proposals.HeldChange(c, id)
		if err != nil {
			continue // Rerouting says what is wrong with it, if anything is.
		}
		for queue := slices.Concat(change.Revisions, change.Suggestions); len(queue) > 0; queue = queue[1:] {
			revision := queue[0]
			if receipt, _ := l.Receipt(*revision.Report); receipt.Route != "" { // Only a mirror brought the others.
				all = append(all, revision.ID)
			}
			queue = slices.Concat(queue, revision.Revisions, revision.Suggestions)
		}
	}
	return all
}
