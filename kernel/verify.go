package kernel

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/paste"
)

// Verify checks the entry in data, which may be saved or pasted in any form
// that package [paste] reads. The entry is nil unless the report is OK.
func Verify(data []byte, trust Trust) (*Entry, Report) {
	return new(verifier).verify(data, trust)
}

func (v *verifier) verify(data []byte, trust Trust) (*Entry, Report) {
	report := trust.Judge(v.run(data))
	if !report.OK() {
		return nil, report
	}
	return &Entry{
		Header:        report.Header,
		Rationale:     v.text(fRationale),
		TargetFiles:   v.list(fTargetFiles),
		SuggestedDiff: v.text(fSuggestedDiff),
		Findings:      v.list(fFindings),
		Signature:     string(unquote(v.ssh)),
	}, report
}

// Inspect runs every check of [Verify] that does not depend on trust, and
// decodes only the header. Its report depends on data alone and keeps none of
// it, so it can be cached. [Trust.Judge] completes it.
func Inspect(data []byte) Report {
	return new(verifier).run(data)
}

// Skim returns what an entry or a record says of itself, and a proposal's diff.
// It checks nothing, which makes it cheap enough to index many files and verify
// only those that matter. What it returns is true once the same bytes verify.
func Skim(data []byte) (claim Header, diff string) {
	var v verifier
	if text, err := paste.Locate(data); err != nil || v.read(text) != nil {
		return Header{}, ""
	}
	return v.header(), v.text(fSuggestedDiff)
}

// A verifier checks one entry.
type verifier struct {
	members
	wantRecord        bool           // or else a proposal or a review
	ssh, targetDigest jsontext.Value // the members of signature
}

// run makes the checks in the order of [Report.Checks], and stops at the first that fails.
func (v *verifier) run(data []byte) Report {
	r := Report{Signer: Signer{Status: Unsigned}}
	text, err := paste.Locate(data)
	if err != nil || v.read(text) != nil {
		if r.Failure = unparsed(data); r.Failure == nil {
			r.Failure = failed("structure", NotObject, "an entry is a JSON object")
		}
		return r
	}
	r.Header = v.header()
	if v.raw[fSignature] != nil {
		r.Signer.Status = Unknown
	}
	if r.Failure = v.checkShape(&r.Header); r.Failure != nil {
		// The limits on nesting take a second pass, and a well-formed entry cannot exceed them.
		if deep := unparsed(data); deep != nil {
			r.Failure = deep
		}
		return r
	}
	if r.Failure = v.checkSeal(&r.Header); r.Failure == nil && v.raw[fSignature] != nil {
		r.TargetDigest = string(unquote(v.targetDigest))
		r.Signer.Key, r.Failure = v.checkSignature(&r.Header)
	}
	return r
}

// unparsed says why data is not strict JSON, or returns nil if it is.
func unparsed(data []byte) *Failure {
	if _, err := paste.JSON(data); err != nil {
		return failed("parse", BadJSON, "%v", err)
	}
	return nil
}

func (v *verifier) header() Header {
	h := Header{
		Kind: v.text(fKind), From: v.text(fFrom), To: v.text(fTo),
		CreatedAt: v.text(fCreatedAt), ID: v.text(fID), Digest: v.text(fDigest),
	}
	switch h.Kind {
	case Review:
		h.Target, h.Verdict = v.text(fTarget), Verdict(v.text(fVerdict))
	case Record:
		h.Type, h.Proposal, h.Details = RecordType(v.text(fType)), v.text(fProposal), canonicalDetails(v.raw[fDetails])
		h.Target = IDOf(h.Proposal)
	default:
		h.Title, h.Trailers = v.text(fTitle), trailersIn(v.raw[fRationale])
	}
	return h
}

// checkShape checks all that can be checked without hashing.
func (v *verifier) checkShape(h *Header) *Failure {
	if v.wantRecord && h.Kind != Record {
		return failed("kind", UnknownKind, "kind is %.40q, not record", h.Kind)
	}
	if !v.wantRecord && h.Kind != Proposal && h.Kind != Review {
		return failed("kind", UnknownKind, "kind is %.40q, not proposal or review", h.Kind)
	}
	if version, err := strconv.ParseFloat(string(v.raw[fSchemaVersion]), 64); err != nil || version != 1 {
		return failed("schema", BadSchema, "schemaVersion is not the number 1")
	}
	if h.Digest == "" {
		return failed("digest-present", MissingDigest, "the entry has no digest")
	}
	if failure := v.checkFields(h.Kind); failure != nil {
		return failure
	}
	if h.Kind == Record {
		return checkRecord(h)
	}
	if h.Kind == Review && h.Verdict != Approve && h.Verdict != Reject {
		return failed("verdict", BadVerdict, "verdict is %.40q, not %s or %s", h.Verdict, Approve, Reject)
	}
	return nil
}

// checkFields checks that the entry has exactly the members of its kind, each of the right type.
func (v *verifier) checkFields(kind string) *Failure {
	for f := range sealedCount {
		if f.belongsTo(kind) && v.raw[f] == nil {
			return failed("fields", MissingField, "the %s has no field %s", kind, fieldNames[f])
		}
	}
	var signatureErr error
	if v.raw[fSignature] != nil {
		signatureErr = v.eachMember(v.raw[fSignature], v.takeSignatureMember)
	}
	if v.unknown != nil {
		return failed("fields", UnknownField, "the field %.40q is not covered by the digest", unquote(v.unknown))
	}
	for f := range sealedCount {
		switch value := v.raw[f]; {
		case value == nil, f == fSchemaVersion:
		case !f.belongsTo(kind):
			return failed("fields", UnknownField, "a %s has no field %s", kind, fieldNames[f])
		case f.isList() && !v.eachString(value, func(jsontext.Value) {}):
			return failed("fields", BadField, "%s is not a list of strings", fieldNames[f])
		case !f.isList() && f != fDetails && value.Kind() != '"':
			return failed("fields", BadField, "%s is not a string", fieldNames[f])
		}
	}
	if signatureErr != nil {
		return failed("fields", BadField, "signature is not an object")
	}
	return nil
}

func (v *verifier) takeSignatureMember(name, value jsontext.Value) {
	switch string(unquote(name)) {
	case "ssh":
		v.ssh = value
	case "targetDigest":
		v.targetDigest = value
	default:
		v.unknown = name
	}
}

// checkSeal checks the digest against the content, and the id against the digest.
func (v *verifier) checkSeal(h *Header) *Failure {
	// The message leaves out the right digest, or a model would paste it in and call the entry fixed.
	if v.digest(h.Kind) != h.Digest {
		return failed("digest", DigestMismatch, "the content is not what the digest sealed: the entry was changed")
	}
	if h.ID != IDOf(h.Digest) {
		return failed("id", IDMismatch, "id is %.40q, but the digest gives %s", h.ID, IDOf(h.Digest))
	}
	return nil
}

// checkSignature returns the fingerprint of the key that signed.
func (v *verifier) checkSignature(h *Header) (string, *Failure) {
	if v.targetDigest != nil && (h.Kind != Review || !IsDigest(h.TargetDigest)) {
		return "", failed("signature", BadSignature, "signature.targetDigest must be a digest, and on a review")
	}
	key, err := verifySignature(message(h), unquote(v.ssh), h.namespace())
	if err != nil {
		return "", failed("signature", BadSignature, "signature.ssh %v", err)
	}
	return key, nil
}
