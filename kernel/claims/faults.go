package claims

import (
	"fmt"

	"ledger-mcp/kernel/fault"
)

// Codes about the ledger on disk.
const (
	BadConfig = "claims-bad-config"
	Damaged   = "claims-damaged"
)

// Codes about a packet as a whole.
const (
	BadShape       = "packet-bad-shape"
	BadNumber      = "packet-bad-number"
	StaleBase      = "packet-stale-base"
	AlreadyApplied = "packet-already-applied"
	GeneratedField = "packet-generated-field"
	ForwardAlias   = "packet-forward-alias"
	UnknownAlias   = "packet-unknown-alias"
	DuplicateAlias = "packet-duplicate-alias"
)

// Codes about the files that a packet names.
const (
	EscapingPath      = "packet-escaping-path"
	HiddenPath        = "packet-hidden-path"
	UnportablePath    = "packet-unportable-path"
	Symlink           = "packet-symlink"
	InstructionFile   = "packet-instruction-file"
	OutsidePolicy     = "packet-outside-policy"
	BadSuffix         = "packet-bad-suffix"
	BinaryContent     = "packet-binary-content"
	FileExists        = "packet-file-exists"
	DuplicateArtifact = "packet-duplicate-artifact"
	NestedArtifact    = "packet-nested-artifact"
	CaseCollision     = "packet-case-collision"
	IndexNotListed    = "packet-index-not-listed"
	BadIndex          = "packet-bad-index"
	BadIndexLine      = "packet-bad-index-line"
	TailChanged       = "packet-tail-changed"
	IndexPinned       = "packet-index-pinned"
	PinMissing        = "pin-missing"
	PinMismatch       = "pin-mismatch"
	PinInLedger       = "pin-in-ledger"
	BadManifest       = "pin-bad-manifest"
)

// Codes of the rules between events.
const (
	UnknownReference  = "claim-unknown-reference"
	DuplicateID       = "claim-duplicate-id"
	Cycle             = "claim-cycle"
	ReasonRequired    = "claim-reason-required"
	NoArtifact        = "claim-no-artifact"
	StaleStatement    = "claim-stale-statement"
	StaleEvidence     = "claim-stale-evidence"
	Inactive          = "claim-inactive"
	OtherClaim        = "claim-other-evidence"
	SelfReview        = "claim-self-review"
	OutOfScope        = "route-out-of-scope"
	OwnPrerequisite   = "route-own-prerequisite"
	RepeatedMechanism = "route-repeated-mechanism"
	BadReopen         = "route-bad-reopen"
	Closed            = "route-closed"
	StillOpen         = "route-still-open"
	ForeignResult     = "route-foreign-result"
	AlreadyReconciled = "route-already-reconciled"
	ConflictsRequired = "route-conflicts-required"
)

// A Fault is one broken rule, and where in the packet it is broken.
type Fault struct {
	Pointer string `json:"pointer"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

// A Refusal is the error that lists what is wrong with a packet.
type Refusal struct {
	Faults []Fault // never empty
}

func (r *Refusal) Error() string { return r.Unwrap().Error() }

// Unwrap sums the faults up as a [fault.Error] with the first one's code.
func (r *Refusal) Unwrap() error {
	first := r.Faults[0]
	if first.Code == AlreadyApplied {
		return fault.New(first.Code, "%s", first.Message).WithHint("Nothing is left to do; claim_status shows the claims.")
	}
	message := first.Message
	if first.Pointer != "" {
		message = first.Pointer + ": " + message
	}
	if more := len(r.Faults) - 1; more > 0 {
		message += fmt.Sprintf(" (and %d more)", more)
	}
	return fault.New(first.Code, "%s", message).WithHint("Nothing was written. Fix every fault and send the whole packet again.")
}

// faults collects what is wrong, with pointers below one part of a document.
type faults struct {
	prefix string
	list   *[]Fault
}

func newFaults() faults { return faults{list: new([]Fault)} }

// below is the collector for a part further down.
func (f faults) below(pointer string) faults { return faults{f.prefix + pointer, f.list} }

func (f faults) add(pointer, code, format string, args ...any) {
	*f.list = append(*f.list, Fault{f.prefix + pointer, code, fmt.Sprintf(format, args...)})
}
