package secret

import (
	"ledger-mcp/kernel/fault"
)

// Detected is the code for text that holds what looks like a secret.
const Detected = "secret-detected"

// Allow decides on the findings in fields, of which there is at least one. It
// returns nil to let them all pass, and otherwise an error such as [Refusal].
type Allow func(fields []Field, findings []Finding) error

// Screen scans fields once, and calls allow only if it finds something. A nil
// allow refuses every finding.
func Screen(allow Allow, fields ...Field) error {
	findings := Scan(fields...)
	switch {
	case findings == nil:
		return nil
	case allow == nil:
		return Refusal(findings)
	}
	return allow(fields, findings)
}

// Refusal returns the [Detected] error for one or more findings. It never holds a secret's value.
func Refusal(findings []Finding) *fault.Error {
	return fault.New(Detected, "%s, holds what looks like a secret (rule %s); %d found in all", findings[0].Place(), findings[0].Rule, len(findings)).
		WithHint("Remove it and call again.")
}
