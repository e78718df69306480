package kernel

import (
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/secret"
)

// Seal returns the draft with its time, digest and id set, signed with key. A
// nil key leaves it unsigned. Most programs want [NewProposal] or [NewReview],
// which also complete a draft and fix its diff.
//
// Seal refuses a blank From, To, Title or Target, a diff that is cut off or
// miscounted, a secret, and a TargetDigest without a key to sign it. It adds the
// draft's [Trailers] to its rationale, unless that already ends in just those.
func Seal(draft Entry, now time.Time, key ssh.Signer) (*Entry, error) {
	if draft.TargetDigest != "" && key == nil {
		return nil, fault.Invalid("Sign the review, or leave TargetDigest empty.", "targetDigest is part of the signature, and there is no key")
	}
	if draft.Kind == Proposal {
		_, err := patch.Parse(draft.SuggestedDiff)
		if _, written := SplitRationale(draft.Rationale); err == nil && written != draft.Trailers {
			draft.Rationale, err = joinRationale(draft.Rationale, draft.Base, draft.Revises, draft.DependsOn.List())
		}
		if err != nil {
			return nil, err
		}
	}
	return seal(&draft, now, key, nil)
}

// seal checks, screens and signs e, in that order: nobody is asked to allow a
// secret in a draft that would be refused anyway, and nothing refused is signed.
func seal(e *Entry, now time.Time, key ssh.Signer, allow secret.Allow) (*Entry, error) {
	e.CreatedAt = now.UTC().Format("2006-01-02T15:04:05.000Z")
	if err := e.setDigest(); err != nil {
		return nil, err
	}
	required := []namedText{{"from", e.From}}
	switch e.Kind {
	case Proposal:
		required = append(required, namedText{"to", e.To}, namedText{"title", e.Title})
	case Review:
		required = append(required, namedText{"to", e.To}, namedText{"target", e.Target})
	}
	if err := requireText(required...); err != nil {
		return nil, err
	}
	if err := e.Screen(allow); err != nil {
		return nil, err
	}
	if key != nil {
		signature, err := sign(&e.Header, key)
		if err != nil {
			return nil, err
		}
		e.Signature = signature
	}
	data, err := e.Encode()
	if err != nil {
		return nil, err
	}
	// Reading the entry back proves that its readers will accept it.
	sealed, report := (&verifier{wantRecord: e.Kind == Record}).verify(data, Trust{})
	return sealed, draftError(report.Failure)
}

// setDigest checks e's shape as a reader would, and replaces its digest and id. It drops any signature.
func (e *Entry) setDigest() error {
	e.ID, e.Digest, e.Signature = "", digestPrefix, ""
	data, err := e.Encode()
	if err != nil {
		return err
	}
	v := verifier{wantRecord: e.Kind == Record}
	if err := v.read(data); err != nil {
		return err
	}
	if failure := v.checkShape(&e.Header); failure != nil {
		return draftError(failure)
	}
	e.Digest = v.digest(e.Kind)
	e.ID = IDOf(e.Digest)
	return nil
}

// draftError words a reader's failed check for the entry's author. It returns nil for nil.
func draftError(failure *Failure) error {
	if failure == nil {
		return nil
	}
	return &fault.Error{Code: failure.Code, Message: failure.Detail, Hint: "Fix the draft and seal it again."}
}

type namedText struct{ name, text string }

// requireText refuses the first of fields that is empty or only white space.
func requireText(fields ...namedText) error {
	for _, field := range fields {
		if strings.TrimSpace(field.text) == "" {
			return fault.Invalid("Write something there.", "%s is blank", field.name)
		}
	}
	return nil
}

// Screen looks for secrets in every text of e, with its binary patches decoded,
// and leaves any that it finds to allow; a nil allow refuses them. Sealing does
// this already. Call it before storing or passing on an entry from elsewhere.
func (e *Entry) Screen(allow secret.Allow) error {
	fields := []secret.Field{
		{Name: "from", Text: e.From},
		{Name: "to", Text: e.To},
		{Name: "title", Text: e.Title},
		{Name: "rationale", Text: e.Rationale},
		{Name: "files", Text: strings.Join(e.TargetFiles, "\n")},
		{Name: "target", Text: e.Target},
		{Name: "findings", Text: strings.Join(e.Findings, "\n")},
	}
	details := e.Details.Map()
	for _, name := range slices.Sorted(maps.Keys(details)) {
		fields = append(fields, secret.Field{Name: name, Text: details[name]})
	}
	diff, err := secret.DiffFields("diff", e.SuggestedDiff)
	if err != nil {
		return err
	}
	return secret.Screen(allow, append(fields, diff...)...)
}
