package hubhost

import (
	"context"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/journal"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/state"
)

// Ping asks a hub for the address that goes into invites.
var Ping = verb.Share(hub.PingOp, verb.Op[verb.None, hub.Address]{})

// Ops returns the ops that concern a member's connection. They need the running hub, and not only a transaction.
func Ops() []verb.HubOp {
	return []verb.HubOp{
		hostOp{hub.JoinOp, join}, hostOp{hub.PingOp, ping}, hostOp{hub.WaitingOp, awaitCounts}, hostOp{hub.DepartOp, depart},
		verb.Share(hub.HeartbeatOp, verb.Writes(func(tx *state.Tx, _ verb.None) (verb.None, error) {
			tx.Attend()
			return verb.None{}, nil
		})),
	}
}

type hostOp struct {
	name  string
	serve func(context.Context, *verb.Host, hub.Request) (hub.Reply, error)
}

func (o hostOp) OpName() string { return o.name }

func (o hostOp) Serve(ctx context.Context, host *verb.Host, request hub.Request) (hub.Reply, error) {
	return o.serve(ctx, host, request)
}

// join admits the bearer of an invite, who is no member yet.
func join(ctx context.Context, host *verb.Host, request hub.Request) (hub.Reply, error) {
	credentials, err := verb.DecodeCommand[member.Credentials](request)
	if err != nil {
		return hub.Reply{}, err
	}
	joined, err := verb.Writes(func(tx *state.Tx, credentials member.Credentials) (member.Member, error) {
		return member.Join(tx, request.Caller.TokenHash, credentials)
	}).On(ctx, host.Journal, journal.Request{}, credentials)
	return hub.Reply{Result: verb.Marshal(joined)}, err
}

func ping(ctx context.Context, host *verb.Host, request hub.Request) (hub.Reply, error) {
	return verb.Share(hub.PingOp, verb.Reads(func(*state.Tx, verb.None) (hub.Address, error) { return host.Public(), nil })).Serve(ctx, host, request)
}

func awaitCounts(ctx context.Context, host *verb.Host, request hub.Request) (hub.Reply, error) {
	return verb.Share(hub.WaitingOp, verb.Reads(func(tx *state.Tx, known session.Waiting) (session.Waiting, error) {
		waiting := host.Table.SharedUnread(tx)
		if waiting == known {
			tx.Unsettled("")
		}
		return waiting, nil
	})).Serve(ctx, host, request)
}

// depart marks the caller's process as ended.
func depart(ctx context.Context, host *verb.Host, request hub.Request) (hub.Reply, error) {
	readSession := verb.Reads(func(tx *state.Tx, _ verb.None) (string, error) { return tx.Actor.Session, nil })
	id, err := readSession.On(ctx, host.Journal, verb.Admitted(request), verb.None{})
	if err == nil {
		err = host.Journal.Depart(ctx, id)
	}
	return hub.Reply{Result: verb.Marshal(verb.None{})}, err
}
