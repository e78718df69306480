package kernel

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
)

// The kinds of entry.
const (
	Proposal = "proposal"
	Review   = "review"
	// Record says what became of a proposal. It is stored apart from the other two: see [NewRecord].
	Record = "record"
)

// NotAProposal is the code for a review that was given where a proposal is needed.
const NotAProposal = "ledger-not-a-proposal"

// A Verdict is what one review says. Where a proposal stands is an [Outcome].
type Verdict string

// The verdicts of a review.
const (
	Approve Verdict = "APPROVED"
	Reject  Verdict = "REJECTED"
)

// A Header is the short part of an entry: enough to list and resolve it.
type Header struct {
	Kind      string
	From, To  string
	CreatedAt string

	Title    string // of a proposal
	Trailers        // of a proposal; read from its rationale

	Target       string  // of a review: a proposal's id, or a pull request; of a record: the id of Proposal
	Verdict      Verdict // of a review
	TargetDigest string  // of a signed review, optional: the whole digest of the proposal

	Type     RecordType // of a record
	Proposal string     // of a record: the whole digest of what it concerns
	Details  Details    // of a record

	ID, Digest string
}

// An Entry is a proposal, a review or a record. Fields of the other kinds are ignored.
// A sealed entry no longer verifies once a field is changed.
type Entry struct {
	Header
	Rationale     string   // of a proposal, trailers included; see [Entry.Prose]
	TargetFiles   []string // of a proposal
	SuggestedDiff string   // of a proposal
	Findings      []string // of a review
	Signature     string   // armored SSHSIG; empty if unsigned
}

// RequireProposal returns a [NotAProposal] error unless e is a proposal.
func (e *Entry) RequireProposal() error {
	if e.Kind == Proposal {
		return nil
	}
	return fault.New(NotAProposal, "%s is a %s, not a proposal", e.ID, e.Kind).WithHint("Use the proposal that it targets.")
}

// Encode returns the entry as a file: indented JSON and a newline.
func (e *Entry) Encode() ([]byte, error) {
	// With room for the diff and its escapes, a large one is not copied as the buffer grows.
	data := bytes.NewBuffer(make([]byte, 0, len(e.SuggestedDiff)+len(e.SuggestedDiff)/8+1024))
	if err := json.MarshalWrite(data, e.wire(), jsontext.WithIndent("  ")); err != nil {
		return nil, fault.New(BadField, "the entry holds text that is not UTF-8").WithHint("Convert the text to UTF-8.")
	}
	if data.Len() >= paste.MaxBytes {
		return nil, fault.New(fault.TooLarge, "the entry would be over %d MiB", paste.MaxBytes>>20).
			WithHint("Split the change into several proposals.")
	}
	return append(data.Bytes(), '\n'), nil
}

// MarshalJSON writes the entry's members.
func (e Entry) MarshalJSON() ([]byte, error) { return json.Marshal(e.wire()) }

// UnmarshalJSON reads an entry only if it verifies, and otherwise leaves e zero.
// It trusts no key, so it does not show who wrote the entry: [Verify] does.
func (e *Entry) UnmarshalJSON(data []byte) error {
	verified, report := Verify(data, Trust{})
	if verified == nil {
		*e = Entry{}
		return report.Err()
	}
	*e = *verified
	return nil
}

// wireEntry has the members of every kind in the order of a file. Those of the other kinds stay nil.
type wireEntry struct {
	Kind          string         `json:"kind"`
	SchemaVersion int            `json:"schemaVersion"`
	From          string         `json:"from"`
	To            *string        `json:"to,omitzero"`
	Type          *RecordType    `json:"type,omitzero"`
	Proposal      *string        `json:"proposal,omitzero"`
	Details       jsontext.Value `json:"details,omitzero"`
	Title         *string        `json:"title,omitzero"`
	Rationale     *string        `json:"rationale,omitzero"`
	TargetFiles   *[]string      `json:"targetFiles,omitzero"`
	SuggestedDiff *string        `json:"suggestedDiff,omitzero"`
	Target        *string        `json:"target,omitzero"`
	Verdict       *Verdict       `json:"verdict,omitzero"`
	Findings      *[]string      `json:"findings,omitzero"`
	CreatedAt     string         `json:"createdAt"`
	ID            string         `json:"id"`
	Digest        string         `json:"digest"`
	Signature     *wireSignature `json:"signature,omitzero"`
}

type wireSignature struct {
	SSH          string  `json:"ssh"`
	TargetDigest *string `json:"targetDigest,omitzero"`
}

func (e *Entry) wire() wireEntry {
	w := wireEntry{Kind: e.Kind, SchemaVersion: 1, From: e.From, To: &e.To, CreatedAt: e.CreatedAt, ID: e.ID, Digest: e.Digest}
	switch e.Kind {
	case Review:
		w.Target, w.Verdict, w.Findings = &e.Target, &e.Verdict, &e.Findings
	case Record:
		w.To, w.Type, w.Proposal, w.Details = nil, &e.Type, &e.Proposal, jsontext.Value(e.Details)
	default:
		w.Title, w.Rationale, w.TargetFiles, w.SuggestedDiff = &e.Title, &e.Rationale, &e.TargetFiles, &e.SuggestedDiff
	}
	if e.Signature != "" {
		w.Signature = &wireSignature{SSH: e.Signature}
		if e.TargetDigest != "" {
			w.Signature.TargetDigest = &e.TargetDigest
		}
	}
	return w
}
