package verb

import (
	"context"
	"fmt"

	"ledger-mcp/internal/branch"
	"ledger-mcp/internal/journal"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/state"
)

// RecoverLanding deals with a landing that a kill cut short, in the project's work tree
// or on any of its branches. It returns a sentence on what it did, or "" if there was none.
func (c *Call) RecoverLanding(ctx context.Context) (string, error) {
	files, err := c.WorkTree()
	if err != nil {
		return "", err
	}
	moved, err := branch.Recover(ctx, files)
	if err != nil {
		return "", err
	}
	cut, err := files.Recover(ctx)
	switch {
	case cut == nil || err != nil:
		return moved, err
	case moved != "":
		moved += "; "
	}
	return moved + cut.Recovered(), nil
}

var recordLanding = Creates(activity.Record)

// RecordLandings puts in the journal each landing that it lacks, as the agent that
// made it. A receipt's key keeps a landing from being recorded twice, whether by
// two processes at once or after a kill.
func (c *Call) RecordLandings(ctx context.Context) error {
	files, err := c.WorkTree()
	if err != nil {
		return err
	}
	receipts, unreadable := files.Receipts()
	for _, r := range receipts {
		request := journal.Request{Actor: state.Actor{Agent: r.Agent, Session: r.Session}, Key: "landing " + r.Key}
		work := activity.Work{Type: activity.Landed, Kind: "landing", ID: r.ID, Digest: r.Digest, Files: r.Files, Approval: r.Approval, Title: r.Title}
		if _, err := recordLanding.run(context.WithoutCancel(ctx), c, request, work); err != nil {
			return fmt.Errorf("%s has landed, but the journal could not record that; the next landing or check will: %w", r.ID, err)
		}
		for _, f := range c.Table {
			if f.Landed == nil || r.Handoff {
				continue
			}
			if err := f.Landed(context.WithoutCancel(ctx), c.CallAs(r.Agent), r); err != nil {
				return fmt.Errorf("%s has landed, but no record of that could be signed; the next landing or check will try again: %w", r.ID, err)
			}
		}
		if err := files.DropReceipt(r); err != nil {
			return err
		}
	}
	return unreadable
}
