// Package secret finds credentials in text before it is stored or sent.
//
// It knows provider tokens (the rules of gitleaks, and a few more), private
// key blocks, URLs with a password, authorization headers, and literal values
// given to secret-looking names. Nothing in the text can switch a rule off,
// and a [Finding] never holds the value.
//
// A scan is one pass that looks for the few bytes each rule starts with. A rule
// reads only a bounded stretch around such a place, so time is linear in the
// text, and its regular expression is compiled only when something long enough
// to be its token lies there.
package secret

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
)

//go:generate go run ledger-mcp/internal/dev/secretgen

// A Field is a named piece of text.
type Field struct {
	Name, Text string
	// File is the path of the file that Text is from, if it is from one.
	File string
	// Diff is set if Text is File's section of a diff, and not its content.
	Diff bool
}

// DiffFields returns all that a holder of diff could read, file by file, with
// binary patches decoded. It fails on binary data that cannot be decoded.
func DiffFields(name, diff string) ([]Field, error) {
	texts, err := patch.Texts(diff)
	fields := make([]Field, len(texts))
	for i, t := range texts {
		fields[i] = Field{Name: name, Text: t.Text, File: t.File, Diff: t.File != "" && !t.Decoded}
	}
	return fields, err
}

// A Finding says where a secret lies and which rule found it.
type Finding struct {
	Field string `json:"field"`
	File  string `json:"file,omitzero"`
	// Line counts from 1, in File if there is one, and otherwise in the field. It is 0 in a diff's headers.
	Line int `json:"line"`
	// Removed is set if a diff removes the line. Line then counts in the old file.
	Removed bool   `json:"removed,omitzero"`
	Rule    string `json:"rule"`
}

// Place says where f lies, such as "deploy/app.env, line 3". It is safe to show.
func (f Finding) Place() string {
	f = f.Masked()
	switch where := cmp.Or(f.File, f.Field); {
	case f.Line == 0:
		return where + ", in a header of its diff"
	case f.Removed:
		return fmt.Sprintf("%s, removed line %d", where, f.Line)
	default:
		return fmt.Sprintf("%s, line %d", where, f.Line)
	}
}

// Masked returns f in a form that is safe to show, since the name of a key or a file may itself be the secret.
func (f Finding) Masked() Finding {
	const longestName = 200
	f.Field, f.File = frame.Clip(frame.Line(Mask(f.Field)), longestName), frame.Clip(frame.Line(Mask(f.File)), longestName)
	return f
}

// Scan returns the findings in fields, in order, or nil if there are none.
func Scan(fields ...Field) []Finding {
	var findings []Finding
	for _, field := range fields {
		findings = append(findings, field.locate(find(field))...)
	}
	return slices.Compact(findings)
}

// locate returns a finding for each of f's matches.
func (f Field) locate(matches []match) []Finding {
	var findings []Finding
	var inFile []int
	if f.Diff && len(matches) > 0 {
		inFile = patch.FileLines(f.Text)
	}
	passed, counted := 0, 0
	for _, m := range matches {
		passed += strings.Count(f.Text[counted:m.start], "\n")
		counted = m.start
		line := passed + 1
		if f.Diff {
			line = inFile[passed]
		}
		findings = append(findings, Finding{Field: f.Name, File: f.File, Line: max(line, -line), Removed: line < 0, Rule: m.rule})
	}
	return findings
}
