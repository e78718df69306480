package kernel

import (
	"fmt"

	"ledger-mcp/kernel/fault"
)

// The codes of failed checks.
const (
	BadJSON         = "ledger-bad-json"
	NotObject       = "ledger-not-object"
	UnknownKind     = "ledger-unknown-kind"
	BadSchema       = "ledger-bad-schema"
	MissingDigest   = "ledger-missing-digest"
	MissingField    = "ledger-missing-field"
	UnknownField    = "ledger-unknown-field"
	BadField        = "ledger-bad-field"
	BadVerdict      = "ledger-bad-verdict"
	DigestMismatch  = "ledger-digest-mismatch"
	IDMismatch      = "ledger-id-mismatch"
	BadSignature    = "ledger-bad-signature"
	UntrustedSigner = "ledger-untrusted-signer"
	IDCollision     = "ledger-id-collision"
	NotVerified     = "ledger-not-verified"
)

// A Failure is the check at which an entry was refused.
type Failure struct {
	Name   string `json:"name"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func failed(check, code, format string, args ...any) *Failure {
	return &Failure{Name: check, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// A Check is one step of verifying.
type Check struct {
	Name   string `json:"name"`
	Pass   bool   `json:"pass"`
	Code   string `json:"code,omitzero"`
	Detail string `json:"detail,omitzero"`
}

// A Report is the result of verifying one entry.
type Report struct {
	// Header is what the entry says of itself. Unless the report is OK, it is only a claim.
	Header
	Signer  Signer
	Failure *Failure // nil if every check passed
}

// OK reports whether the entry verified. The zero Report is not OK.
func (r Report) OK() bool { return r.Failure == nil && r.Digest != "" }

// Checks lists the checks that ran, in order. They stop at the first failure;
// parse and verdict are listed only when they fail. The zero Report has none.
func (r Report) Checks() []Check {
	if r.Failure == nil && !r.OK() {
		return nil
	}
	var checks []Check
	for _, name := range [...]string{"parse", "structure", "kind", "schema", "digest-present", "fields", "verdict", "digest", "id", "signature"} {
		if f := r.Failure; f != nil && f.Name == name {
			return append(checks, Check{Name: name, Code: f.Code, Detail: f.Detail})
		}
		if name != "parse" && name != "verdict" {
			checks = append(checks, Check{Name: name, Pass: true})
		}
	}
	return checks
}

// Err returns nil if the report is OK, and otherwise a [*fault.Error] that says why not.
func (r Report) Err() error {
	if r.OK() {
		return nil
	}
	if r.Failure == nil {
		return fault.New(NotVerified, "the report is empty: no entry was verified").WithHint("Use the report that Verify or Inspect returns.")
	}
	hint := "Do not act on this entry. Get a whole, unedited copy from its author."
	switch r.Failure.Code {
	case UntrustedSigner:
		hint = "Do not act on this entry. If the key is its author's, a person runs `ledger-mcp trust add NAME KEY`."
	case IDCollision:
		hint = "Act on neither entry: such a pair is made on purpose. A person sets them aside with `ledger-mcp quarantine FILE`."
	}
	return &fault.Error{Code: r.Failure.Code, Message: r.Failure.Detail, Hint: hint}
}
