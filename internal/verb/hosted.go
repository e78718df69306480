package verb

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/journal"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/state"
	"ledger-mcp/schemas"
)

// A Host is a running hub, as its ops see it.
type Host struct {
	Table   Table
	Journal *journal.Journal
	// Public returns the address that goes into invites.
	Public func() hub.Address
}

// A HubOp is an op that a hub runs for a member, such as a [SharedOp].
type HubOp interface {
	OpName() string
	Serve(context.Context, *Host, hub.Request) (hub.Reply, error)
}

// Admitted returns the journal's request for a member's. It authenticates in the
// op's own transaction, so a revocation is immediate: it even ends the member's waits.
func Admitted(request hub.Request) journal.Request {
	return journal.Request{
		Admit: func(tx *state.Tx) error { return member.Admit(tx, request.Caller) },
		Wait:  time.Duration(request.WaitMillis) * time.Millisecond, Key: request.Key, Fingerprint: request.Fingerprint,
	}
}

// OpName implements [HubOp].
func (o SharedOp[C, R]) OpName() string { return o.name }

// Serve implements [HubOp]. It runs the same rule as a project would, between
// the checks that a command from another machine needs and the receipt for its signature.
func (o SharedOp[C, R]) Serve(ctx context.Context, host *Host, request hub.Request) (reply hub.Reply, err error) {
	command, err := DecodeCommand[C](request)
	if err != nil {
		return reply, err
	}
	if o.schema != "" {
		var wrapper struct {
			Args jsontext.Value `json:"args"`
		}
		_ = json.Unmarshal(request.Command, &wrapper) // missing arguments fail the schema
		if err := validate(o.schema, wrapper.Args); err != nil {
			return reply, err
		}
	}
	checked := o.Local
	checked.Rule = func(tx *state.Tx, command C) (result R, err error) {
		approval := member.Approval{Nonce: request.Nonce, Signature: request.Signature}
		if o.signed != nil {
			approval.Action, approval.Digest = o.signed(command)
			if err := approval.Verify(tx); err != nil {
				return result, err
			}
		}
		result, err = o.Local.Rule(tx, command)
		if err == nil && o.signed != nil && tx.Last() != nil {
			approval.Record(tx, string(tx.Last().Correlation))
		}
		reply.Attending = tx.Attended()
		return result, err
	}
	result, err := checked.On(ctx, host.Journal, Admitted(request), command)
	reply.Result = Marshal(result)
	return reply, err
}

// DecodeCommand reads a request's command, and refuses members that C lacks.
func DecodeCommand[C any](request hub.Request) (command C, err error) {
	if err := json.Unmarshal(request.Command, &command, json.RejectUnknownMembers(true)); err != nil {
		return command, fault.Invalid("The hub and this program may differ in version.", "the hub cannot read the command at %q", schemas.Malformed(err).Pointer)
	}
	return command, nil
}
