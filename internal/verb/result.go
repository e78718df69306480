package verb

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/session"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
)

// MaxResult is the most bytes in a tool's result.
const MaxResult = 20_000

// Cancelled is the code of a call whose caller gave up.
const Cancelled = "cancelled"

// An Outcome is what a handler returned, whatever the type of its result.
type Outcome struct {
	Err    error
	encode func(*jsontext.Encoder, envelope) error
}

// envelope is what an agent's result has beside the handler's own fields.
type envelope struct {
	tree    string
	waiting session.Waiting
}

// OutcomeOf joins a handler's result, which may be nil, and its refusal.
func OutcomeOf[R any](result *R, err error) Outcome {
	return Outcome{err, func(enc *jsontext.Encoder, around envelope) error {
		if details, ok := errors.AsType[*secretRefusal](err); ok && result == nil {
			return encodeResult(enc, details, err, around)
		}
		return encodeResult(enc, result, err, around)
	}}
}

// Failure is the outcome of a call that has no result.
func Failure(err error) Outcome { return OutcomeOf[None](nil, err) }

func encodeResult[R any](enc *jsontext.Encoder, result *R, err error, around envelope) error {
	var refusal *fault.Error
	if err != nil {
		refusal = Refusal(err)
	}
	// A field of R must not have the name of one of the refusal, or neither would be written.
	return json.MarshalEncode(enc, &struct {
		OK      bool            `json:"ok"`
		Refusal *fault.Error    `json:",embed"`
		Result  *R              `json:",embed"`
		Tree    string          `json:"tree,omitzero"`
		Waiting session.Waiting `json:"waiting,omitzero"`
	}{err == nil, refusal, result, around.tree, around.waiting}, json.Deterministic(true))
}

// MarshalJSONTo writes the result and the refusal as one object with "ok".
func (o Outcome) MarshalJSONTo(enc *jsontext.Encoder) error { return o.encode(enc, envelope{}) }

// reply is an outcome as an agent gets it.
type reply struct {
	outcome Outcome
	around  envelope
}

func (r reply) MarshalJSONTo(enc *jsontext.Encoder) error { return r.outcome.encode(enc, r.around) }

// Reply encodes an outcome for an agent, with what is waiting for it, in at most
// [MaxResult] bytes. The error is the refusal that it holds, if any.
func (c *Call) Reply(ctx context.Context, o Outcome) (jsontext.Value, error) {
	around := envelope{c.treeName(), c.Waiting(ctx)}
	out, err := Marshal(reply{o, around}), o.Err
	if len(out) <= MaxResult {
		return out, err
	}
	if err == nil {
		err = fault.New(fault.TooLarge, "%s ran, but its result is over %d bytes", c.tool, MaxResult).
			WithHint("Ask for less, or use the matching command, which has no limit.")
	}
	return Marshal(reply{Failure(err), around}), err
}

// Refusal returns err as the refusal that a caller sees.
func Refusal(err error) *fault.Error {
	if errors.Is(err, context.Canceled) {
		return fault.New(Cancelled, "the call was cancelled").WithHint("Nothing was consumed; call again to resume.")
	}
	refusal := clients.NameSandbox(fault.From(err))
	if refusal.Hint == "" {
		refusal.Hint = "Fix the cause and call again."
	}
	refusal.Message, refusal.Hint = frame.Clip(frame.Defuse(refusal.Message), 3000), frame.Clip(frame.Defuse(refusal.Hint), 1000)
	return refusal
}

// Marshal encodes one of our own types, which cannot fail. Bytes that are not UTF-8 become U+FFFD.
func Marshal[T any](value T) jsontext.Value {
	out, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return out
}
