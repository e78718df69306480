package fault_test

import (
	"errors"
	"fmt"
	"testing"

	"ledger-mcp/kernel/fault"
)

func TestAWrappedRefusalKeepsItsCodeAndHint(t *testing.T) {
	err := fmt.Errorf("tasks/2: %w", fault.Invalid("Use 100% text.", "%s is empty", "title"))
	want := fault.Error{Code: "invalid-argument", Message: "tasks/2: title is empty", Hint: "Use 100% text."}
	if got := fault.From(err); *got != want {
		t.Errorf("got %#v, want %#v", *got, want)
	}
	if !fault.Is(err, "invalid-argument") || fault.Is(err, "not-found") {
		t.Error("Is does not go by the code")
	}
}

func TestAnyOtherErrorIsAnIOError(t *testing.T) {
	err := errors.New("disk full")
	if got := fault.From(err); got.Code != "io-error" || got.Message != "disk full" || got.Hint == "" {
		t.Errorf("got %#v", *got)
	}
	if fault.Is(err, "io-error") || fault.Is(nil, "") {
		t.Error("Is took a plain error, or none, for a refusal")
	}
}

func TestWithHintLeavesTheOriginalAlone(t *testing.T) {
	original := fault.New("too-large", "over %d bytes", 10)
	if hinted := original.WithHint("Cut %d.", 3); hinted.Hint != "Cut 3." || hinted.Error() != "over 10 bytes" || original.Hint != "" {
		t.Errorf("got %#v from %#v", *hinted, *original)
	}
}
