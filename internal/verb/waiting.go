package verb

import (
	"context"

	"ledger-mcp/internal/session"
	"ledger-mcp/kernel/state"
)

// SharedUnread counts what is unread for the actor in the journal that shared ops run on.
func (t Table) SharedUnread(tx *state.Tx) (waiting session.Waiting) {
	for _, f := range t {
		if f.SharedUnread != nil {
			f.SharedUnread(tx, &waiting)
		}
	}
	return waiting
}

// Waiting counts what is unread for the agent. It never fails a call: a journal that cannot be read has nothing waiting.
func (c *Call) Waiting(ctx context.Context) session.Waiting {
	if c.Config.Reviewer != "" { // It has one job, and is unknown to a hub.
		return session.Waiting{}
	}
	l, _ := c.Link()
	var onHub session.Waiting
	if l != nil {
		if c.Served {
			c.FollowHub(l, c.Agent, c.CallAs(c.Agent).runBackground)
		}
		onHub = c.WaitingOnHub(c.Agent)
	}
	waiting, err := Reads(func(tx *state.Tx, waiting session.Waiting) (session.Waiting, error) {
		if l == nil {
			waiting = c.Table.SharedUnread(tx)
		}
		for _, f := range c.Table {
			if f.Unread != nil {
				f.Unread(tx, &waiting)
			}
		}
		return waiting, nil
	}).Run(ctx, c, onHub)
	if err != nil {
		waiting = onHub
	}
	for _, f := range c.Table {
		if f.UnreadInStore != nil && (!c.Served || c.Offers(f.Toolset)) {
			f.UnreadInStore(ctx, c, &waiting)
		}
	}
	if c.Served && !c.Offers("team") {
		waiting.Tasks = 0 // the agent has no tool to read them with
	}
	return waiting
}
