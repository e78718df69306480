package verb

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/session"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
)

// A SharedOp runs on the hub if the project has joined one, and else on the
// project's own journal. Its family lists it under HubOps.
//
// On a hub, the command comes from another machine. The rule must check all
// that it relies on; C and R must survive JSON.
type SharedOp[C, R any] struct {
	name string
	// Local is the same rule, on the project's own journal whatever it has joined.
	Local Op[C, R]

	optional bool
	schema   string
	signed   func(C) (action, digest string)
}

// Share makes a shared op. Its name is part of the hub's protocol.
func Share[C, R any](name string, op Op[C, R]) SharedOp[C, R] {
	return SharedOp[C, R]{name: name, Local: op}
}

// Validated has the hub check the command's "args" member against a tool's schema.
func (o SharedOp[C, R]) Validated(tool string) SharedOp[C, R] {
	o.schema = tool
	return o
}

// Signed has the hub require the member's signature on an action and a digest, so that a stolen token is not enough.
func (o SharedOp[C, R]) Signed(what func(C) (action, digest string)) SharedOp[C, R] {
	o.signed = what
	return o
}

// SignedWhole has all of an op's command signed, for steps by which a stolen token could gain more than it has.
func SignedWhole[C, R any](action string, op SharedOp[C, R]) SharedOp[C, R] {
	return op.Signed(func(command C) (string, string) { return action, digest.Parts(string(Marshal(command))) })
}

// Run runs the rule as the calling agent.
func (o SharedOp[C, R]) Run(ctx context.Context, c *Call, command C) (R, error) {
	return o.Wait(ctx, c, command, 0)
}

// Wait is Run, repeated for up to d while the rule says that its result is unsettled.
func (o SharedOp[C, R]) Wait(ctx context.Context, c *Call, command C, d time.Duration) (result R, err error) {
	l, err := c.Link()
	if err != nil {
		return result, err
	}
	c.Enroll(ctx, l)
	if l != nil {
		return o.Remote(ctx, c, l, command, d)
	}
	return o.Local.Wait(ctx, c, command, d)
}

// Try is Run for local work, which a hub must not hold up: see [session.HubCall.Optional]. It enrolls nobody.
func (o SharedOp[C, R]) Try(ctx context.Context, c *Call, command C) (result R, err error) {
	l, err := c.Link()
	if err != nil {
		return result, err
	}
	if l == nil {
		return o.Local.Run(ctx, c, command)
	}
	o.optional = true
	return o.Remote(ctx, c, l, command, 0)
}

// Remote is Wait on the given hub.
func (o SharedOp[C, R]) Remote(ctx context.Context, c *Call, l *session.Link, command C, d time.Duration) (result R, err error) {
	local := c.request(o.Local.Keyed, d)
	call := session.HubCall{Op: o.name, Agent: c.Agent, Client: c.Client, Served: c.Served, Optional: o.optional, Request: hub.Request{
		WaitMillis: d.Milliseconds(), Key: local.Key, Fingerprint: local.Fingerprint, Command: Marshal(command),
	}}
	if c.inPerson { // A hub admits agents' names only. A signed op that is for a person takes their name there.
		call.Agent = agent.CLI
	}
	if o.signed != nil {
		call.Approval = new(member.Approval)
		call.Approval.Action, call.Approval.Digest = o.signed(command)
	}
	encoded, err := c.CallHub(ctx, l, call)
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(encoded, &result)
}

var (
	isListed = Reads(func(tx *state.Tx, name string) (bool, error) { return roster.Listed(tx, name), nil })
	enroll   = Share("agent.enroll", Writes(func(tx *state.Tx, _ None) (None, error) {
		roster.Enroll(tx)
		return None{}, nil
	}))
)

// HubOps returns the shared ops that this package runs itself.
func HubOps() []HubOp { return []HubOp{enroll, AwaitHead} }

// OnRoster reports whether an agent of that name has worked in the project.
func (c *Call) OnRoster(ctx context.Context, name string) (bool, error) {
	return isListed.Run(ctx, c, name)
}

// Enroll puts the agent on the roster, the hub's if l is not nil, so that others
// can address it. If that fails, the verb's own op says why, and the next call tries again.
func (c *Call) Enroll(ctx context.Context, l *session.Link) {
	switch {
	case c.inPerson: // a person is given no work
	case l != nil:
		c.Enrolled.Do(l.Name+"/"+c.Agent, func() error {
			_, err := enroll.Remote(ctx, c, l, None{}, 0)
			return err
		})
	case !slices.Contains(agent.Clients(), c.Agent):
		c.Enrolled.Do(c.Agent, func() (err error) {
			if listed, _ := c.OnRoster(ctx, c.Agent); !listed {
				_, err = enroll.Local.Run(ctx, c, None{})
			}
			return err
		})
	}
}
