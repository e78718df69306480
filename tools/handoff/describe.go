package handoff

import (
	"context"
	"slices"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/handoff"
)

// Describe returns the row of a packet that a listing would show the command, without its text.
var Describe = verb.ForPerson("describe handoff", func(ctx context.Context, c *verb.Call, id string) (*handoff.Row, error) {
	if draft, err := readDraft.Run(ctx, c, id); err == nil && !draft.Delivered() {
		return &draft.Row, nil
	}
	row, err := peekPacket.Run(ctx, c, id)
	if fault.Is(err, fault.NotFound) {
		waiting, _ := unopened(ctx, c) // if that fails too, it is still not found
		if i := slices.IndexFunc(waiting, func(row handoff.Row) bool { return row.ID == id }); i >= 0 {
			return &waiting[i], nil
		}
	}
	return verb.Succeeded(row, err)
})
