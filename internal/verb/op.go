package verb

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/journal"
	"ledger-mcp/internal/progress"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/state"
)

// An Op is a kernel rule that runs in one transaction of the project's own journal.
type Op[C, R any] journal.Op[C, R]

// Reads makes an op of a rule that emits nothing.
func Reads[C, R any](rule func(*state.Tx, C) (R, error)) Op[C, R] { return Op[C, R]{Rule: rule} }

// Writes makes an op of a rule that may emit events.
func Writes[C, R any](rule func(*state.Tx, C) (R, error)) Op[C, R] {
	return Op[C, R]{Rule: rule, Writes: true}
}

// Creates makes the one op of a tool to which its key argument applies. Its
// result is stored for retries, so it holds ids and no free text.
func Creates[C, R any](rule func(*state.Tx, C) (R, error)) Op[C, R] {
	return Op[C, R]{Rule: rule, Writes: true, Keyed: true}
}

// Run runs the rule as the calling agent.
func (o Op[C, R]) Run(ctx context.Context, c *Call, command C) (R, error) {
	return o.Wait(ctx, c, command, 0)
}

// Wait is Run, repeated for up to d while the rule says that its result is unsettled.
func (o Op[C, R]) Wait(ctx context.Context, c *Call, command C, d time.Duration) (R, error) {
	return o.run(ctx, c, c.request(o.Keyed, d), command)
}

// RunOnce runs a [Creates] op under a key of the product's own, so that repeating it changes nothing.
func (o Op[C, R]) RunOnce(ctx context.Context, c *Call, key, fingerprint string, command C) (R, error) {
	request := c.request(false, 0)
	request.Key, request.Fingerprint = key, fingerprint
	return o.run(ctx, c, request, command)
}

// AsPerson is Wait with the person as the actor, who sees all of the project's journal.
func (o Op[C, R]) AsPerson(ctx context.Context, c *Call, command C, d time.Duration) (R, error) {
	return o.run(ctx, c, journal.Request{Actor: c.Person(), Wait: d}, command)
}

// On runs the rule on another journal, such as a hub's.
func (o Op[C, R]) On(ctx context.Context, j *journal.Journal, request journal.Request, command C) (R, error) {
	return journal.Op[C, R](o).Run(ctx, j, request, command)
}

func (o Op[C, R]) run(ctx context.Context, c *Call, request journal.Request, command C) (result R, err error) {
	j, err := c.Journal()
	if err != nil {
		return result, err
	}
	if o.Writes {
		c.Remember()
	}
	if request.Wait > 0 {
		defer progress.Step(ctx, "Waiting")()
	}
	return o.On(ctx, j, request, command)
}

// request names the actor. If keyed, it adds the call's key argument and a digest of the other arguments.
func (c *Call) request(keyed bool, wait time.Duration) journal.Request {
	request := journal.Request{Actor: state.Actor{Agent: c.Agent, Client: c.Client, Session: c.ID, Served: c.Served}, Wait: wait}
	var args map[string]jsontext.Value
	if !keyed || json.Unmarshal(c.args, &args) != nil || json.Unmarshal(args["key"], &request.Key) != nil {
		return request
	}
	delete(args, "wait")
	canonical := Marshal(args)
	_ = canonical.Canonicalize() // it was valid a line ago
	request.Fingerprint = digest.Parts(c.tool, string(canonical))
	return request
}

// FirstResult returns what the project's own journal stored for the call's key, or the zero R if the call is no retry.
func FirstResult[R any](ctx context.Context, c *Call) (first R, err error) {
	if c.request(true, 0).Key == "" {
		return first, nil
	}
	lookup := Op[None, R]{Rule: func(*state.Tx, None) (R, error) { return first, nil }, Keyed: true}
	return lookup.Run(ctx, c, None{})
}

var recordWork = Writes(func(tx *state.Tx, all []activity.Work) (None, error) {
	for _, work := range all {
		if _, err := activity.Record(tx, work); err != nil {
			return None{}, err
		}
	}
	return None{}, nil
})

// Record puts work that was done outside the journal into its audit trail and its search.
func (c *Call) Record(ctx context.Context, work ...activity.Work) error {
	_, err := recordWork.Run(context.WithoutCancel(ctx), c, work)
	return err
}
