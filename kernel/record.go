package kernel

import (
	"maps"
	"path"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
)

// A RecordType says what a record tells of its proposal. A reader keeps a record
// of a type that it does not know, passes it on, and otherwise ignores it.
type RecordType string

// The types of record.
const (
	// Withdrawal says that the author no longer wants the proposal to land.
	Withdrawal RecordType = "withdrawal"
	// Dismissal says that a person has set aside the rejection whose digest is in [DetailReview].
	Dismissal RecordType = "dismissal"
	// Landing says that the proposal was written to a work tree, or made a commit.
	Landing RecordType = "landing"
	// CheckRun says how one of a policy's checks ended, on a tree that has the proposal.
	CheckRun RecordType = "check"
	// Signoff says that a person approved the proposal, with a key that needs their touch.
	Signoff RecordType = "signoff"
)

// The names of details that records share.
const (
	DetailCommit = "commit" // the commit that a landing made
	DetailReason = "reason" // why, in its author's words
	DetailReview = "review" // the whole digest of a review
)

// maxDetails bounds a record's details as JSON, since every listing holds them in memory.
const maxDetails = 16 << 10

// Details are a record's named texts, as one JSON object in RFC 8785 form. It is
// a string so that a [Header] can be compared with ==.
type Details string

// Map returns the details by name.
func (d Details) Map() map[string]string {
	var details map[string]string
	_ = json.Unmarshal([]byte(d), &details) // only a record has any, and its own were checked
	return details
}

// canonicalDetails returns the member details, or "" if that is too long or is not an object of strings.
func canonicalDetails(value jsontext.Value) Details {
	const mostLayout = 8 // escapes and indentation make a copy longer than its canonical form
	var members map[string]jsontext.Value
	if len(value) > mostLayout*maxDetails || value.Kind() != '{' || json.Unmarshal(value, &members) != nil {
		return ""
	}
	for _, member := range members {
		if member.Kind() != '"' {
			return ""
		}
	}
	canonical := value.Clone()
	if canonical.Canonicalize() != nil || len(canonical) > maxDetails {
		return ""
	}
	return Details(canonical)
}

func checkRecord(h *Header) *Failure {
	switch {
	case h.Type == "":
		return failed("fields", BadField, "type is empty")
	case !IsDigest(h.Proposal):
		return failed("fields", BadField, "proposal is not a whole digest")
	case h.Details == "":
		return failed("fields", BadField, "details is not an object of strings in at most %d bytes", maxDetails)
	}
	return nil
}

// A RecordDraft is something to put on record about a proposal.
type RecordDraft struct {
	Type     RecordType
	Proposal string            // its whole digest
	Details  map[string]string // empty ones are left out
}

// NewRecord seals and signs a record. Readers of entry schema 1 refuse a record
// among entries, so it belongs in a folder of its own, and [VerifyRecord] reads it.
func NewRecord(draft RecordDraft, author Author, now time.Time) (*Entry, error) {
	details := maps.Clone(draft.Details)
	maps.DeleteFunc(details, func(_, text string) bool { return text == "" })
	encoded, err := json.Marshal(details, json.Deterministic(true))
	if err != nil {
		return nil, fault.Invalid("Convert the text to UTF-8.", "the record holds text that is not UTF-8")
	}
	header := Header{Kind: Record, Type: draft.Type, Proposal: draft.Proposal, Details: canonicalDetails(encoded)}
	if failure := checkRecord(&header); failure != nil {
		return nil, draftError(failure)
	}
	return author.seal(&Entry{Header: header}, now)
}

// VerifyRecord is [Verify] for a record.
func VerifyRecord(data []byte, trust Trust) (*Entry, Report) {
	return (&verifier{wantRecord: true}).verify(data, trust)
}

// InspectRecord is [Inspect] for a record.
func InspectRecord(data []byte) Report { return (&verifier{wantRecord: true}).run(data) }

// IsPerson reports whether a label is a person's own: its last part is one that no agent can have as its name.
func IsPerson(label string) bool { return path.Base(label) == agent.Human }
