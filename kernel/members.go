package kernel

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// A field is a member that an entry may have. The sealed ones come first, in RFC 8785 order.
type field int

const (
	fCreatedAt field = iota
	fDetails
	fFindings
	fFrom
	fKind
	fProposal
	fRationale
	fSchemaVersion
	fSuggestedDiff
	fTarget
	fTargetFiles
	fTitle
	fTo
	fType
	fVerdict

	fDigest
	fID
	fSignature
	fieldCount

	sealedCount = fDigest
)

var fieldNames = [fieldCount]string{
	"createdAt", "details", "findings", "from", "kind", "proposal", "rationale", "schemaVersion", "suggestedDiff",
	"target", "targetFiles", "title", "to", "type", "verdict", "digest", "id", "signature",
}

// belongsTo reports whether an entry of the given kind has the field.
func (f field) belongsTo(kind string) bool {
	switch f {
	case fTitle, fRationale, fTargetFiles, fSuggestedDiff:
		return kind == Proposal
	case fTarget, fVerdict, fFindings:
		return kind == Review
	case fType, fProposal, fDetails:
		return kind == Record
	case fTo:
		return kind != Record
	default:
		return true
	}
}

func (f field) isList() bool { return f == fTargetFiles || f == fFindings }

// members holds an entry's values as slices of the input, so that one pass
// over the JSON serves both the checks and the digest.
type members struct {
	raw     [fieldCount]jsontext.Value
	unknown jsontext.Value // the name of a member that no entry has

	// The decoder is reused, since making one costs as much as reading a small entry.
	input bytes.Buffer
	dec   jsontext.Decoder
}

// read takes the members of text, which must be one strict JSON object.
func (m *members) read(text []byte) error {
	return m.eachMember(text, func(name, value jsontext.Value) {
		plain := unquote(name)
		for f := range fieldCount {
			if string(plain) == fieldNames[f] {
				m.raw[f] = value
				return
			}
		}
		m.unknown = name
	})
}

func (m *members) decode(text []byte) *jsontext.Decoder {
	m.input = *bytes.NewBuffer(text)
	m.dec.Reset(&m.input)
	return &m.dec
}

var errNotOneObject = errors.New("not one JSON object")

// eachMember calls visit with slices of object, which is checked on the way.
func (m *members) eachMember(object []byte, visit func(name, value jsontext.Value)) error {
	dec := m.decode(object)
	next := func() (jsontext.Value, error) {
		value, err := dec.ReadValue()
		end := int(dec.InputOffset())
		return object[end-len(value) : end], err
	}
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return errNotOneObject
	}
	for dec.PeekKind() == '"' {
		name, err := next()
		if err != nil {
			return err
		}
		value, err := next()
		if err != nil {
			return err
		}
		visit(name, value)
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return errNotOneObject
	}
	return nil
}

// eachString calls visit with the strings of a checked value, and reports
// whether it is a list that holds nothing else.
func (m *members) eachString(list jsontext.Value, visit func(jsontext.Value)) bool {
	if list.Kind() != '[' {
		return false
	}
	dec := m.decode(list)
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() == '"' {
		var item jsontext.Value
		if item, err = dec.ReadValue(); err == nil {
			visit(item)
		}
	}
	return dec.PeekKind() == ']'
}

// unquote returns the content of a checked JSON string, and nil for any other value.
func unquote(v jsontext.Value) []byte {
	if v.Kind() != '"' {
		return nil
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	plain, _ := jsontext.AppendUnquote(nil, v) // the decoder has checked v
	return plain
}

func (m *members) text(f field) string { return string(unquote(m.raw[f])) }

func (m *members) list(f field) (items []string) {
	m.eachString(m.raw[f], func(item jsontext.Value) { items = append(items, string(unquote(item))) })
	return items
}

// digest hashes the RFC 8785 form of the sealed members, whose types have been checked.
func (m *members) digest(kind string) string {
	hash := sha256.New()
	form := append(make([]byte, 0, 512), '{')
	for f := range sealedCount {
		if !f.belongsTo(kind) {
			continue
		}
		form = append(append(append(form, '"'), fieldNames[f]...), `":`...)
		switch {
		case f == fSchemaVersion:
			form = append(form, '1')
		case f == fDetails:
			form = append(form, canonicalDetails(m.raw[f])...)
		case f.isList():
			form = append(form, '[')
			m.eachString(m.raw[f], func(item jsontext.Value) { form = append(appendCanonical(form, item), ',') })
			form = append(bytes.TrimSuffix(form, []byte(",")), ']')
		case len(m.raw[f]) > 128 && isCanonical(m.raw[f]): // hash a long text without copying it
			hash.Write(form)
			hash.Write(m.raw[f])
			form = form[:0]
		default:
			form = appendCanonical(form, m.raw[f])
		}
		form = append(form, ',')
	}
	form[len(form)-1] = '}'
	hash.Write(form)
	return digestPrefix + hex.EncodeToString(hash.Sum(form[:0]))
}

// appendCanonical appends a checked JSON string as RFC 8785 spells it.
func appendCanonical(form []byte, s jsontext.Value) []byte {
	if isCanonical(s) {
		return append(form, s...)
	}
	form, _ = jsontext.AppendQuote(form, unquote(s)) // the decoder has refused invalid Unicode
	return form
}

// isCanonical reports whether a checked JSON string can be taken as it is.
// Only \u and \/ might be spelled another way.
func isCanonical(s jsontext.Value) bool {
	for i := 0; ; i += 2 {
		next := bytes.IndexByte(s[i:], '\\')
		if next < 0 {
			return true
		}
		if i += next; s[i+1] == 'u' || s[i+1] == '/' {
			return false
		}
	}
}
