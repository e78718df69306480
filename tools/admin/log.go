package admin

import (
	"context"
	"time"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

var (
	readLog    = verb.Reads(state.Log)
	readHubLog = verb.Share("log", readLog)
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

// PingHub fails if the project's hub refuses this member, or does not answer within a few seconds.
var PingHub = verb.ForPerson("ping hub", func(ctx context.Context, c *verb.Call, _ verb.None) (*verb.None, error) {
	l, err := c.Link()
	if l != nil && err == nil {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		_, err = verb.AwaitHead.Remote(ctx, c, l, -1, 0)
		if ctx.Err() != nil {
			err = fault.New(hub.Unreachable, "the hub at %s does not answer", l.URL).WithHint("Check that it is running, and your network.")
		}
	}
	return verb.Succeeded(verb.None{}, err)
})
