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
	"maps"
	"slices"
	"strings"
)

//go:generate go run ledger-mcp/internal/dev/secretgen

// hidden stands in for a value in masked text.
const hidden = "[hidden]"

// A Field is a named piece of text.
type Field struct{ Name, Text string }

// A Finding says where a secret lies and which rule found it. Lines count from 1.
type Finding struct {
	Field string `json:"field"`
	Line  int    `json:"line"`
	Rule  string `json:"rule"`
}

// Scan returns the findings in fields, in order, or nil if there are none.
func Scan(fields ...Field) []Finding {
	var findings []Finding
	for _, field := range fields {
		line, counted := 1, 0
		for _, m := range find(field.Text) {
			line += strings.Count(field.Text[counted:m.start], "\n")
			counted = m.start
			findings = append(findings, Finding{field.Name, line, m.rule})
		}
	}
	return slices.Compact(findings)
}

// Mask returns text with every found value hidden, also where the value is
// repeated in a place that no rule would see. Lines keep their numbers.
func Mask(text string) string {
	matches := find(text)
	if len(matches) == 0 {
		return text
	}
	repeats := hider(text, matches)
	var out strings.Builder
	done := 0
	for _, m := range matches {
		out.WriteString(repeats.Replace(text[done:m.start]))
		out.WriteString(hidden)
		out.WriteString(strings.Repeat("\n", strings.Count(text[m.start:m.end], "\n")))
		done = m.end
	}
	out.WriteString(repeats.Replace(text[done:]))
	return out.String()
}

// hider returns a replacer that hides the one-line values among matches.
func hider(text string, matches []match) *strings.Replacer {
	values := map[string]bool{}
	for _, m := range matches {
		if v := text[m.start:m.end]; len(v) >= minPassword && len(v) <= maxValue && !strings.Contains(v, "\n") {
			values[v] = true
		}
	}
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	var pairs []string
	for _, v := range slices.SortedFunc(maps.Keys(values), longestFirst) {
		pairs = append(pairs, v, hidden)
	}
	return strings.NewReplacer(pairs...)
}
