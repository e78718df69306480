// Package verb says what a verb is, and gives handlers what they all need:
// checked arguments, ops on the journal, paging, framing, screening and approvals.
//
// A verb is a name and one handler, with typed arguments and a typed result.
// A [Tool] is a verb that agents can call too: it adds a JSON Schema
// (schemas/tools/NAME.json) and MCP annotations. A call of one goes
//
//	coerce → validate → screen for secrets → handler → result
//
// A handler that uses the journal has up to three parts. It prepares, with local
// files and git. It commits, by running a kernel rule as an [Op] or a [SharedOp].
// Then it presents: it frames other agents' text and cuts a page.
//
// Verbs come in families, which a [Table] lists. docs/architecture.md says how to add one.
package verb

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/schemas"
)

// A Handler does a verb's work. It may return a result together with a refusal,
// and the caller then gets the fields of both.
type Handler[A, R any] func(context.Context, *Call, A) (*R, error)

// None is the arguments or result of a verb or an op that needs none.
type None = struct{}

// Succeeded returns r as a handler's result, unless there is an error.
func Succeeded[R any](r R, err error) (*R, error) {
	if err != nil {
		return nil, err
	}
	return &r, nil
}

// Traits say what a tool does. The first four are its MCP annotations; with
// none, it only adds to the project's own state.
type Traits uint8

// The traits.
const (
	// ReadOnly tools store nothing that they are given, and are not screened.
	ReadOnly Traits = 1 << iota
	// Idempotent tools have no further effect when repeated.
	Idempotent
	// Destructive tools overwrite or erase. `codex exec` refuses them by default.
	Destructive
	// OpenWorld tools reach beyond the project and its team. `codex exec` refuses them too.
	OpenWorld
	// ScreensItself marks a handler that calls [Call.Screen] once it has read all that it would store.
	ScreensItself
	// UsesTree tools read or write the work tree. They act on the one that the client is in now, and their results name it.
	UsesTree
)

// Has reports whether t has any of the given traits.
func (t Traits) Has(other Traits) bool { return t&other != 0 }

// A Tool is a verb that agents can call. A holds its arguments and R its result, less "ok".
type Tool[A, R any] struct {
	name    string
	traits  Traits
	handler Handler[A, R]
}

// NewTool defines a tool, whose arguments schemas/tools/NAME.json describes.
func NewTool[A, R any](name string, traits Traits, handler Handler[A, R]) Tool[A, R] {
	return Tool[A, R]{name, traits, handler}
}

// AnyTool is a [Tool] of any arguments and result, as the table holds it.
type AnyTool interface {
	Name() string
	Traits() Traits
	// Serve runs the tool on arguments as a client sent them.
	Serve(context.Context, *Call, jsontext.Value) Outcome
}

// Name implements [AnyTool].
func (t Tool[A, R]) Name() string { return t.name }

// Traits implements [AnyTool].
func (t Tool[A, R]) Traits() Traits { return t.traits }

// Serve implements [AnyTool].
func (t Tool[A, R]) Serve(ctx context.Context, c *Call, raw jsontext.Value) Outcome {
	return OutcomeOf(t.RunJSON(ctx, c, raw))
}

// RunJSON runs the tool on arguments in JSON.
func (t Tool[A, R]) RunJSON(ctx context.Context, c *Call, raw jsontext.Value) (*R, error) {
	if err := c.admit(ctx, t, raw); err != nil {
		return nil, err
	}
	var args A
	if err := json.Unmarshal(c.args, &args); err != nil {
		return nil, invalidArguments(t.name, []schemas.Violation{schemas.Malformed(err)})
	}
	return t.handler(ctx, c, args)
}

// Run runs the tool on arguments from Go code. They are checked like any
// others; a field with its zero value counts as left out.
func (t Tool[A, R]) Run(ctx context.Context, c *Call, args A) (*R, error) {
	raw, err := json.Marshal(args, json.OmitZeroStructFields(true))
	if err != nil {
		return nil, fault.Invalid("Save or type it as UTF-8.", "an argument of %s is not valid UTF-8", t.name)
	}
	if err := c.admit(ctx, t, raw); err != nil {
		return nil, err
	}
	return t.handler(ctx, c, args)
}
