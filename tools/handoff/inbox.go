package handoff

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/handoff"
)

// ListArgs are the arguments of handoff_inbox.
type ListArgs struct {
	Filter string   `json:"filter"`
	Limit  int      `json:"limit"`
	Cursor string   `json:"cursor"`
	Wait   *float64 `json:"wait"`
}

// Inbox is the result of handoff_inbox. It never holds a body.
type Inbox struct {
	Packets []handoff.Row `json:"packets"` // newest first, after any that have not left
	Total   int           `json:"total"`
	// Notices are packets that the other side has closed, that have expired, or whose delivery was refused.
	Notices []handoff.Row `json:"notices,omitempty"`
	// Unopened is what waits for the person's agents; see [unopened].
	Unopened []handoff.Row `json:"unopened,omitempty"`
	Next     string        `json:"next_cursor,omitzero"`
}

// The inbox lists the drafts and then the delivered packets. A cursor says which of these halves it continues in.
const (
	inDrafts    = "d"
	inDelivered = "s"
)

func list(ctx context.Context, c *verb.Call, args ListArgs) (*Inbox, error) {
	flushOutbox(ctx, c)
	inbox, err := readInbox(ctx, c, args)
	if err != nil {
		return nil, err
	}
	var told []string
	for _, row := range inbox.Notices {
		if row.Status != handoff.Drafted {
			told = append(told, row.ID)
		}
	}
	if told != nil {
		_, _ = sweepPackets.Run(ctx, c, told) // at worst they are told again
	}
	inbox.Unopened, err = unopened(ctx, c)
	return inbox, err
}

// unopened returns the oldest packets that the project's agents have yet to look
// at. They are for a person who runs a command under no agent's name.
func unopened(ctx context.Context, c *verb.Call) ([]handoff.Row, error) {
	if c.Audience == verb.Agent || c.Config.Agent != "" || c.OnHub() {
		return nil, nil
	}
	arrivals, err := listArrivals.Run(ctx, c, "")
	return presentRows(c, slices.DeleteFunc(arrivals.Rows, func(row handoff.Row) bool { return row.To == c.Agent || row.To == c.Client || row.To == agent.Any })), err
}

// readInbox returns a page of the drafts and then the delivered packets.
func readInbox(ctx context.Context, c *verb.Call, args ListArgs) (*Inbox, error) {
	half, after := inDrafts, ""
	if verb.ReadCursor(args.Cursor, &half, &after) != nil || half != inDrafts && half != inDelivered {
		return nil, verb.BadCursor()
	}
	filter, limit := cmp.Or(args.Filter, handoff.FilterOpen), min(cmp.Or(args.Limit, 20), handoff.MaxLimit)
	ownQuery, sharedQuery := handoff.Query{Filter: filter, Limit: limit}, handoff.Query{Filter: filter, Limit: limit}
	if half == inDrafts {
		ownQuery.After = after
	} else {
		sharedQuery.After = after
	}
	if filter == handoff.FilterOpen {
		ownQuery = handoff.Query{Filter: handoff.FilterReturned, Limit: handoff.MaxNotices}
	}
	own, err := listHalf(ctx, c, inDrafts, ownQuery, 0)
	if filter == handoff.FilterOpen {
		own = handoff.Listing{Notices: own.Rows}
	} else if half == inDelivered {
		own = handoff.Listing{Total: own.Total}
	}
	var shared handoff.Listing
	if wait := verb.Seconds(args.Wait, 0); err == nil && filter != handoff.FilterDrafts {
		if len(own.Rows) > 0 {
			wait = 0
		}
		shared, err = listHalf(ctx, c, inDelivered, sharedQuery, wait)
	}
	return verb.Succeeded(inboxPage(c, own, shared, limit), err)
}

// inboxPage joins the two halves, and keeps what fits a result.
func inboxPage(c *verb.Call, own, shared handoff.Listing, limit int) Inbox {
	notices := presentRows(c, slices.Concat(shared.Notices, own.Notices))
	inbox := Inbox{Total: own.Total + shared.Total, Notices: verb.Fit(verb.PageBudget.Share(3), notices)}
	// If own goes on past its rows, they fill the page, and none of shared is on it.
	rows := slices.Concat(own.Rows, shared.Rows)
	page := presentRows(c, rows[:min(len(rows), limit)])
	inbox.Packets = verb.Fit(verb.After(verb.PageBudget, inbox.Notices), page)
	switch last := len(inbox.Packets) - 1; {
	case len(inbox.Packets) == len(rows) && !own.More && !shared.More:
	case last < len(own.Rows):
		inbox.Next = verb.Cursor(inDrafts, own.Keys[last])
	default:
		inbox.Next = verb.Cursor(inDelivered, shared.Keys[last-len(own.Rows)])
	}
	return inbox
}

// listHalf lists one half's packets, first putting any expiries in its log.
func listHalf(ctx context.Context, c *verb.Call, half string, q handoff.Query, wait time.Duration) (listing handoff.Listing, err error) {
	for deadline := time.Now().Add(wait); err == nil; {
		if half == inDrafts {
			listing, err = listDrafts.Run(ctx, c, q)
			if !listing.Stale {
				break
			}
			_, err = sweepDrafts.Run(ctx, c, verb.None{})
			continue
		}
		if listing, err = listPackets.Wait(ctx, c, q, time.Until(deadline)); !listing.Stale {
			break
		}
		_, err = sweepPackets.Run(ctx, c, nil)
	}
	if err == nil && half == inDelivered && len(listing.Rows) > 0 {
		listing.Rows, err = noteResponding.Run(ctx, c, listing.Rows)
	}
	return listing, err
}

func presentRows(c *verb.Call, rows []handoff.Row) []handoff.Row {
	for i, row := range rows {
		rows[i].Title = c.Quote(row.Sender, frame.Line(row.Title))
		rows[i].Reason, rows[i].Digest = c.Quote(cmp.Or(row.ClosedBy, c.Agent), row.Reason), ""
	}
	return rows
}

// Arrivals returns the packets that reached the person's agents after the given key of an earlier listing.
var Arrivals = verb.ForPerson("arrivals", func(ctx context.Context, c *verb.Call, after string) (*handoff.Listing, error) {
	return verb.Succeeded(listArrivals.Run(ctx, c, after))
})
