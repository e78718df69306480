// Package hubhost is the hub's front end: it runs the table's shared ops for members.
package hubhost

import (
	"context"
	"log/slog"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/journal"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/state"
)

// Backend implements [hub.Backend].
type Backend struct {
	host verb.Host
	log  *slog.Logger
}

// New returns the backend of a hub.
func New(host verb.Host, log *slog.Logger) *Backend { return &Backend{host, log} }

// Authenticate returns the name of the member whose token has the given hash.
func (b *Backend) Authenticate(ctx context.Context, tokenHash string) (string, error) {
	m, err := verb.Reads(member.Authenticate).On(ctx, b.host.Journal, journal.Request{}, tokenHash)
	return m.Name, b.forMember(err)
}

// Health reports whether the journal can be read.
func (b *Backend) Health(ctx context.Context) error {
	_, err := verb.AwaitHead.Local.On(ctx, b.host.Journal, journal.Request{}, -1)
	return err
}

// Run runs the named op, and adds to its reply what is unread for the caller.
func (b *Backend) Run(ctx context.Context, name string, request hub.Request) hub.Reply {
	op := b.host.Table.HubOp(name)
	if op == nil {
		return hub.Reply{Refusal: fault.New(fault.NotFound, "the hub has no op %.40q", name).WithHint("Have its operator upgrade ledger-mcp.")}
	}
	reply, err := op.Serve(ctx, &b.host, request)
	if err != nil {
		return hub.Reply{Refusal: verb.Refusal(b.forMember(err))}
	}
	if name != hub.JoinOp {
		// Counted apart from the op, so that it holds up no writer and wakes no waiter.
		count := verb.Reads(func(tx *state.Tx, _ verb.None) (session.Waiting, error) { return b.host.Table.SharedUnread(tx), nil })
		waiting, _ := count.On(ctx, b.host.Journal, verb.Admitted(hub.Request{Caller: request.Caller}), verb.None{})
		reply.Waiting = verb.Marshal(waiting)
	}
	return reply
}

// forMember turns a failure of the hub itself into one that says nothing of its machine.
func (b *Backend) forMember(err error) error {
	if err == nil {
		return nil
	}
	code := verb.Refusal(err).Code
	switch code {
	case verb.Cancelled:
	case fault.IO, journal.Unavailable, journal.Newer:
		b.log.Error("the journal failed", "error", err)
	default:
		return err
	}
	return fault.New(hub.Unreachable, "the hub is stopping, or cannot use its database (%s)", code).
		WithHint("Local tools still work. Call again later; a write may have arrived, so repeat it with the same key.")
}
