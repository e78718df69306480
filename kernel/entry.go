package kernel

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
)

// The kinds of entry.
const (
	Proposal = "proposal"
	Review   = "review"
)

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
	Title     string // of a proposal

	Target       string  // of a review: a proposal's id, or a pull request
	Verdict      Verdict // of a review
	TargetDigest string  // of a signed review; optional

	ID, Digest string
}

// An Entry is a proposal or a review. Fields of the other kind are ignored.
type Entry struct {
	Header
	Rationale     string   // of a proposal
	TargetFiles   []string // of a proposal
	SuggestedDiff string   // of a proposal
	Findings      []string // of a review
	Signature     string   // armored SSHSIG; empty if unsigned
}

// Seal returns the draft with its time, digest and id set, signed with key.
// A nil key leaves it unsigned.
func Seal(draft Entry, now time.Time, key ssh.Signer) (*Entry, error) {
	e := &draft
	e.CreatedAt = now.UTC().Format("2006-01-02T15:04:05.000Z")
	e.ID, e.Digest, e.Signature = "", "", ""
	data, err := e.Encode()
	if err != nil {
		return nil, err
	}
	var m members
	if err := m.read(data); err != nil {
		return nil, err
	}
	e.Digest = m.digest(e.Kind)
	e.ID = idOf(e.Digest)
	if key != nil {
		if e.Signature, err = sign(&e.Header, key); err != nil {
			return nil, err
		}
	}
	if data, err = e.Encode(); err != nil {
		return nil, err
	}
	// Whatever is wrong with a draft, it is refused by the rule that a reader would use.
	sealed, report := Verify(data, Trust{})
	return sealed, report.Err()
}

// Encode returns the entry as a file: indented JSON and a newline.
func (e *Entry) Encode() ([]byte, error) {
	data, err := json.Marshal(e.wire(), jsontext.WithIndent("  "))
	if err != nil {
		return nil, fault.New(BadField, "the entry holds text that is not UTF-8").WithHint("Convert the text to UTF-8.")
	}
	if len(data) >= paste.MaxBytes {
		return nil, fault.New(fault.TooLarge, "the entry would be over %d MiB", paste.MaxBytes>>20).
			WithHint("Split the change into several proposals.")
	}
	return append(data, '\n'), nil
}

// MarshalJSON writes the entry's members. To read them back, use [Verify].
func (e Entry) MarshalJSON() ([]byte, error) { return json.Marshal(e.wire()) }

// wireEntry has the members of both kinds in the order of a file. Those of the other kind stay nil.
type wireEntry struct {
	Kind          string         `json:"kind"`
	SchemaVersion int            `json:"schemaVersion"`
	From          string         `json:"from"`
	To            string         `json:"to"`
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
	w := wireEntry{Kind: e.Kind, SchemaVersion: 1, From: e.From, To: e.To, CreatedAt: e.CreatedAt, ID: e.ID, Digest: e.Digest}
	if e.Kind == Review {
		w.Target, w.Verdict, w.Findings = &e.Target, &e.Verdict, &e.Findings
	} else {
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
