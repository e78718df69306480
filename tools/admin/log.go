package admin

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// LogPage is some events of one journal, newest first.
type LogPage struct {
	Rows  []LogRow `json:"rows"`
	OnHub bool     `json:"on_hub"` // whether there is a hub's log to see too
}

// LogRow is an event in a line.
type LogRow struct {
	Seq      int64      `json:"seq"`
	At       chain.Time `json:"at"`
	Actor    string     `json:"actor"`
	Type     string     `json:"type"`
	Subject  string     `json:"subject,omitzero"`
	Title    string     `json:"title,omitzero"`
	Decision string     `json:"decision,omitzero"`
	Channel  string     `json:"channel,omitzero"`
}

var (
	readLog       = verb.Reads(state.Log)
	readHubLog    = verb.Share("log", readLog)
	readTitledLog = verb.Reads(state.Titles)
)

// LogArgs select events of the project's journal, or of its hub's.
type LogArgs struct {
	Filter state.Filter
	Hub    bool
	// Wait is how long to wait for the first.
	Wait time.Duration
}

// Log returns events as the command's agent may see them.
var Log = verb.ForPerson("log", func(ctx context.Context, c *verb.Call, args LogArgs) (*[]*chain.Event, error) {
	if args.Hub {
		return verb.Succeeded(hubLog(ctx, c, args.Filter, args.Wait))
	}
	return verb.Succeeded(readLog.Wait(ctx, c, args.Filter, args.Wait))
})

func hubLog(ctx context.Context, c *verb.Call, f state.Filter, wait time.Duration) ([]*chain.Event, error) {
	l, err := c.AnyLink()
	if err != nil {
		return nil, err
	}
	// The wait is for any event, so that those which are not for this member are passed over only once.
	deadline := time.Now().Add(wait)
	for head := int64(-1); ; f.After = max(f.After, head) {
		if wait > 0 {
			if head, err = verb.AwaitHead.Remote(ctx, c, l, head, time.Until(deadline)); err != nil {
				return nil, err
			}
		}
		if events, err := readHubLog.Remote(ctx, c, l, f, 0); len(events) > 0 || err != nil || !time.Now().Before(deadline) {
			return events, err
		}
	}
}

// BrowseLog returns the last events of the project's journal, or for "hub" the
// hub's. A number, as in "120" or "hub120", selects the events before that one.
var BrowseLog = verb.ForPerson("browse log", browseLog)

func browseLog(ctx context.Context, c *verb.Call, place string) (_ *LogPage, err error) {
	before, fromHub := strings.CutPrefix(place, "hub")
	filter := state.Filter{Newest: true, Limit: 100, Bodies: fromHub}
	if filter.Before, err = strconv.ParseInt(cmp.Or(before, "0"), 10, 64); err != nil {
		return nil, fault.Invalid("Leave it out for the newest events.", "id is not an event's number")
	}
	var events []*chain.Event
	if fromHub {
		events, err = hubLog(ctx, c, filter, 0)
	} else {
		events, err = readTitledLog.AsPerson(ctx, c, filter, 0)
	}
	page := LogPage{OnHub: c.OnHub()}
	for _, e := range events {
		decision, channel := gate.Receipt(e)
		body := cmp.Or(e.Body, &chain.Body{})
		page.Rows = append(page.Rows, LogRow{
			e.Seq, e.At, e.Actor(), e.Type, string(e.Correlation), frame.Clip(body.Title, 300), decision, channel,
		})
	}
	return verb.Succeeded(page, err)
}
