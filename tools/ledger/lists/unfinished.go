package lists

import (
	"context"
	"fmt"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/tools/ledger/proposals"
)

// Unfinished implements [verb.Family.Unfinished]: it describes the caller's newest open proposals.
func Unfinished(ctx context.Context, c *verb.Call) (items []string) {
	const most = 20
	l, err := c.Ledger()
	if err != nil {
		return nil
	}
	_ = l.View(func(v *ledger.View) error {
		own := slices.DeleteFunc(v.Groups(), func(g ledger.Group) bool {
			return !slices.Contains([]string{ledger.Pending, ledger.Reworked, ledger.NeedsChanges, ledger.Approved}, g.List) || g.From != proposals.AuthorLabel(ctx, c)
		})
		items = nil // A damaged index has this run again.
		for _, id := range v.Newest(own, nil, most) {
			if p, _ := v.Proposal(id); p != nil {
				items = append(items, fmt.Sprintf("Its proposal %s is open, and %s: %s", p.ID, p.Standing.Resolution, p.Title))
			}
		}
		return nil
	})
	return items
}
