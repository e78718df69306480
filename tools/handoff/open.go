package handoff

import (
	"context"
	"slices"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
)

// OpenArgs are the arguments of handoff_open.
type OpenArgs struct {
	ID      string   `json:"id"`
	Apply   bool     `json:"apply"`
	Cursor  string   `json:"cursor"`
	Timeout string   `json:"timeout"`
	Wait    *float64 `json:"wait"`
}

// Opened is the result of handoff_open. It has a context only after a person's approval.
type Opened struct {
	ID        string              `json:"id"`
	Status    handoff.Status      `json:"status"`
	Type      string              `json:"type"`
	Sender    string              `json:"sender"`
	Digest    string              `json:"digest"`
	Approval  string              `json:"approval,omitzero"`
	Note      string              `json:"note,omitzero"` // the recipient's person's
	Work      *OpenedWork         `json:"work,omitzero"`
	RecheckBy chain.Time          `json:"recheck_by,omitzero"`
	Evidence  []handoff.Freshness `json:"evidence,omitempty"`
	Warnings  []string            `json:"warnings,omitempty"`
	Context   string              `json:"context,omitzero"`
	Receipt   *handoff.Receipt    `json:"receipt,omitzero"`
	Cursor    string              `json:"next_cursor,omitzero"`
	Next      string              `json:"next,omitzero"`
	// Pending is set while the person has yet to decide Approval.
	Pending bool `json:"-"`
}

func open(ctx context.Context, c *verb.Call, args OpenArgs) (*Opened, error) {
	flushOutbox(ctx, c) // a hub that is down fails the next step
	row, err := peekPacket.Run(ctx, c, args.ID)
	if err != nil {
		return nil, err
	}
	q, err := readOpenApproval.Run(ctx, c, row.ID)
	if err != nil {
		return nil, err
	}
	// A No is reported once; after that the packet is simply closed.
	declined := row.Status == handoff.Declined || slices.Contains(row.DeclinedBy, c.SharedName())
	newlyDenied := q.Status == gate.Deny && declined && c.MarkRead(ctx, q)
	if !newlyDenied && (q.Status != gate.Go || q.Digest != row.Digest) {
		if q, err = askToOpen(ctx, c, row, args.Timeout); err != nil {
			return nil, err
		}
	}
	return verb.AwaitAnswer(ctx, c, q, verb.Seconds(args.Wait, verb.PersonWait), func(ctx context.Context, q gate.Question) (*Opened, error) {
		if err := flushOutboxFor(ctx, c, row.ID); err != nil {
			return nil, err
		}
		if q.Status == gate.Go {
			return hydrate(ctx, c, row.ID, q, args)
		}
		row, err := peekPacket.Run(ctx, c, row.ID)
		opened := openedOf(row, q)
		switch {
		case q.Status == gate.Pending:
			opened.Next = verb.WhereToAnswer(q.ID) + " Then call handoff_open again; meanwhile go on with other work."
		case q.Expired:
			opened.Next = "Nobody answered in time. handoff_open asks again."
		case q.Channel == "":
			opened.Next = "The approval was withdrawn before anyone answered. If the packet is still open, handoff_open asks again."
		default:
			opened.Next = "Your person said no. Do not get at its text another way."
		}
		return verb.Succeeded(opened, err)
	})
}

func openedOf(row handoff.Row, q gate.Question) Opened {
	return Opened{ID: row.ID, Status: row.Status, Type: row.Type, Sender: row.Sender, Digest: row.Digest, Approval: q.ID, Note: verb.NoteOf(q), Pending: q.Status == gate.Pending}
}

// askToOpen fetches the packet's body and puts it to the person, not to the agent.
func askToOpen(ctx context.Context, c *verb.Call, row handoff.Row, timeout string) (gate.Question, error) {
	lasts, err := verb.ParseDuration("timeout", timeout)
	if err != nil {
		return gate.Question{}, err
	}
	fetched, err := fetchPacket.Run(ctx, c, handoff.Ticket{ID: row.ID, Digest: row.Digest})
	if fault.Is(err, handoff.InvalidTransition) && !row.StillOffered {
		_, _ = voidApprovalsOf.Run(ctx, c, row.ID) // an approval of it would be refused in any case
	}
	if err != nil {
		return gate.Question{}, err
	}
	return showPacket.Run(ctx, c, handoff.Review{Opened: fetched, Home: c.HomeID(), Timeout: lasts})
}
