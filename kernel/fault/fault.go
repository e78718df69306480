// Package fault defines the refusal that every layer reports: a stable code
// for programs, a message that names the cause, and a hint with the next step.
package fault

import (
	"errors"
	"fmt"
)

// Codes that more than one subject reports. Each subject declares its own
// beside the rule that raises them.
const (
	// InvalidArgument means the caller must change the call before retrying.
	InvalidArgument = "invalid-argument"
	// NotFound means the thing named does not exist, or the caller may not see it.
	NotFound = "not-found"
	// Forbidden means the caller may see the thing but not do this to it.
	Forbidden = "forbidden"
	// TooLarge means an input is past a stated limit.
	TooLarge = "too-large"
	// IO is the code of any error that is not a refusal.
	IO = "io-error"
)

// Error is a refusal.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// New returns a refusal with a formatted message and no hint.
func New(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns the [InvalidArgument] refusal with a hint and a formatted message.
func Invalid(hint, format string, args ...any) error {
	return New(InvalidArgument, format, args...).WithHint("%s", hint)
}

// WithHint returns a copy of e that says what to do next.
func (e *Error) WithHint(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: e.Message, Hint: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// From returns the refusal in err's chain, with any context that wrapping
// added to its message. Any other error becomes an [IO] refusal.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Code: e.Code, Message: err.Error(), Hint: e.Hint}
	}
	return &Error{Code: IO, Message: err.Error(), Hint: "Fix the cause and try again; `ledger-mcp doctor` checks the set-up."}
}

// Is reports whether err is a refusal with the given code.
func Is(err error, code string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}
