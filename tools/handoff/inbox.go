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
	query := handoff.Query{Filter: cmp.Or(args.Filter, handoff.FilterOpen), Limit: min(cmp.Or(args.Limit, 20), handoff.MaxLimit)}
	var own, shared handoff.Listing
	var err error
	switch {
	case query.Filter == handoff.FilterOpen: // no draft is open, but those that came back are notices
		own, err = draftsOf(ctx, c, handoff.Query{Filter: handoff.FilterReturned, Limit: handoff.MaxNotices})
		own = handoff.Listing{Notices: own.Rows}
	case half == inDrafts:
		own, err = draftsOf(ctx, c, handoff.Query{Filter: query.Filter, Limit: query.Limit, After: after})
	default: // the cursor is past the drafts, which only count
		own, err = draftsOf(ctx, c, handoff.Query{Filter: query.Filter})
		own = handoff.Listing{Total: own.Total}
	}
	if err == nil && query.Filter != handoff.FilterDrafts {
		wait := verb.Seconds(args.Wait, 0)
		if len(own.Rows) > 0 {
			wait = 0
		}
		if half == inDelivered {
			query.After = after
		}
		shared, err = deliveredOf(ctx, c, query, wait)
	}
	return verb.Succeeded(inboxPage(c, own, shared, query.Limit), err)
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

// draftsOf lists the caller's drafts, first putting any expiries in the log.
func draftsOf(ctx context.Context, c *verb.Call, q handoff.Query) (handoff.Listing, error) {
	for {
		listing, err := listDrafts.Run(ctx, c, q)
		if !listing.Stale {
			return listing, err
		}
		if _, err := sweepDrafts.Run(ctx, c, verb.None{}); err != nil {
			return listing, err
		}
	}
}

// deliveredOf is [draftsOf] for delivered packets. With nothing unread, it waits.
func deliveredOf(ctx context.Context, c *verb.Call, q handoff.Query, wait time.Duration) (handoff.Listing, error) {
	for deadline := time.Now().Add(wait); ; {
		listing, err := listPackets.Wait(ctx, c, q, time.Until(deadline))
		if err == nil && len(listing.Rows) > 0 {
			listing.Rows, err = addReplyStatus.Run(ctx, c, listing.Rows)
		}
		if !listing.Stale {
			return listing, err
		}
		if _, err := sweepPackets.Run(ctx, c, nil); err != nil {
			return listing, err
		}
	}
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
