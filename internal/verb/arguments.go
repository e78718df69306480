package verb

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/secret"
	"ledger-mcp/schemas"
)

// maxArguments bounds the JSON values in a call, since each may cost a violation.
const maxArguments = 200_000

// admit coerces, validates and screens a tool's arguments, and keeps them in c.
func (c *Call) admit(ctx context.Context, tool AnyTool, raw jsontext.Value) error {
	if len(raw) > paste.MaxBytes {
		return fault.New(fault.TooLarge, "the arguments are over %d MiB", paste.MaxBytes>>20).WithHint("Send less at a time.")
	}
	if err := paste.CheckLimits(raw, maxArguments); err != nil {
		return err
	}
	c.tool, c.namesTree = tool.Name(), tool.Traits().Has(UsesTree)
	c.args = schemas.Tool(c.tool).Coerce(raw)
	// Coercion may have found more JSON inside strings.
	if err := paste.CheckLimits(c.args, maxArguments); err != nil {
		return err
	}
	if err := validate(c.tool, c.args); err != nil {
		refusal := fault.From(err)
		refusal.Hint = cmp.Or(c.UsageHint, refusal.Hint)
		return refusal
	}
	if tool.Traits().Has(ReadOnly) {
		c.HideStore() // Other tools do so when they first write, which a dry run never does.
	}
	if tool.Traits().Has(ReadOnly | ScreensItself) {
		return nil
	}
	return c.Screen(ctx, c.texts()...)
}

func validate(tool string, args jsontext.Value) error {
	if violations := schemas.Tool(tool).Validate(args); violations != nil {
		return invalidArguments(tool, violations)
	}
	return nil
}

func invalidArguments(tool string, violations []schemas.Violation) error {
	const shown = 8
	var problems []string
	for _, v := range violations[:min(len(violations), shown)] {
		where := strings.TrimPrefix(v.Pointer, "/")
		if where == "" {
			where = "arguments"
		}
		// The validator quotes some values, and these have not been screened.
		problems = append(problems, frame.Clip(secret.Mask(where+": "+v.Message), 400))
	}
	if more := len(violations) - shown; more > 0 {
		problems = append(problems, fmt.Sprintf("and %d more", more))
	}
	hint := fmt.Sprintf("Fix them and call again. %s takes: %s.", tool, strings.Join(schemas.Tool(tool).Shape().Names(), ", "))
	return fault.Invalid(hint, "%s", strings.Join(problems, "; "))
}

// Is reports whether c was a call of this tool with these arguments.
func (c *Call) Is(tool string, raw jsontext.Value) bool {
	first, again := c.args.Clone(), schemas.Tool(tool).Coerce(raw).Clone()
	return c.tool == tool && first.Canonicalize() == nil && again.Canonicalize() == nil && bytes.Equal(first, again)
}

// HowMany counts the alternative arguments that were given.
func HowMany(given ...bool) int {
	n := 0
	for _, is := range given {
		if is {
			n++
		}
	}
	return n
}
