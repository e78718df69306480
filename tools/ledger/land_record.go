package ledger

import (
	"context"
	"fmt"

	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/secret"
)

// record puts a landing in the journal, with the approval that allowed it if it needed one.
func (l *landing) record(ctx context.Context, approval string) error {
	work := activity.Work{
		Type: activity.Landed, Kind: "landing", ID: l.entry.ID, Digest: l.entry.Digest,
		Files: l.patch.Files(), Approval: approval, Title: secret.Mask(l.entry.Title),
	}
	if err := l.Record(ctx, work); err != nil {
		return fmt.Errorf("%s has landed, but the journal could not record that: %w", l.entry.ID, err)
	}
	return nil
}
