package handoff

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/handoff"
)

// Brief is the family's part of status.
type Brief struct {
	Handoffs     []handoff.Row `json:"handoffs,omitempty"` // open, newest first
	MoreHandoffs int           `json:"more_handoffs,omitzero"`
	Drafts       []handoff.Row `json:"drafts,omitempty"` // not yet delivered
	MoreDrafts   int           `json:"more_drafts,omitzero"`
	Unopened     []handoff.Row `json:"unopened,omitempty"` // for the person: what waits for their agents
}

// Read fills in the agent's first few drafts and open packets.
func (b *Brief) Read(ctx context.Context, c *verb.Call) (err error) {
	flushOutbox(ctx, c) // what stays there shows among the drafts
	if b.Drafts, b.MoreDrafts, err = firstRows(ctx, c, ListArgs{Filter: handoff.FilterDrafts, Limit: 2}); err != nil {
		return err
	}
	if b.Handoffs, b.MoreHandoffs, err = firstRows(ctx, c, ListArgs{Limit: verb.BriefRows / 2}); err != nil {
		return err
	}
	b.Unopened, err = unopened(ctx, c)
	return err
}

func firstRows(ctx context.Context, c *verb.Call, args ListArgs) (rows []handoff.Row, more int, err error) {
	inbox, err := readInbox(ctx, c, args)
	if err != nil {
		return nil, 0, err
	}
	rows = verb.Fit(verb.BriefBudget.Share(2), inbox.Packets)
	return rows, inbox.Total - len(rows), nil
}

// Lists returns the lists that status may shorten.
func (b *Brief) Lists() []verb.List {
	return []verb.List{verb.ListOf(&b.Handoffs, func() { b.MoreHandoffs++ }), verb.ListOf(&b.Drafts, func() { b.MoreDrafts++ })}
}
