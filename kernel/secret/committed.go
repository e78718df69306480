package secret

import (
	"maps"
	"slices"
	"strings"
)

// mostSought bounds the search of a commit, whose time grows with each string.
const mostSought = 500

// Uncommitted returns those of the findings in fields whose values a commit does not
// hold already. search returns the commit's lines that have any of some strings in them.
//
// A random value counts wherever the commit has it. A word may be there for another
// reason, so it counts only on the same line, or where it is a secret too.
func Uncommitted(fields []Field, findings []Finding, search func(sought []string) string) []Finding {
	var all []occurrence
	sought := map[string]bool{}
	for _, field := range fields {
		matches := find(field)
		for i, finding := range field.locate(matches) {
			o := occurrenceAt(field, matches[i].span, finding)
			all = append(all, o)
			for _, part := range o.parts {
				sought[part] = true
			}
		}
	}
	if len(sought) == 0 || len(sought) > mostSought {
		return findings
	}
	committed := search(slices.Sorted(maps.Keys(sought)))
	held := map[string]bool{} // whole lines, secrets, and random parts
	for line := range strings.Lines(committed) {
		held[strings.TrimSpace(line)] = true
	}
	for _, m := range find(Field{Text: committed}) {
		held[committed[m.start:m.end]] = true
	}
	for part := range sought {
		held[part] = held[part] || isGenerated(part) && strings.Contains(committed, part)
	}
	for _, o := range all {
		if held[o.line] && len(o.parts) == 1 && strings.Contains(o.line, o.parts[0]) {
			held[o.parts[0]] = true
		}
	}
	isNew := map[Finding]bool{}
	for _, o := range all {
		if len(o.parts) == 0 || slices.ContainsFunc(o.parts, func(part string) bool { return !held[part] }) {
			isNew[o.Finding] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return !isNew[f] })
}

// An occurrence is a found value as the file itself would have it, with no marks of a diff.
type occurrence struct {
	Finding
	parts []string // the value, or the long lines of a key's body
	line  string   // the line on which it starts
}

func occurrenceAt(field Field, s span, f Finding) occurrence {
	text, inLine := field.Text, func(c byte) bool { return c != '\n' }
	line := text[skipBack(text, s.start, maxValue, inLine):skip(text, s.start, maxValue, inLine)]
	if field.Diff && line != "" {
		line = line[1:]
	}
	o := occurrence{f, []string{text[s.start:s.end]}, strings.TrimSpace(line)}
	if strings.Contains(o.parts[0], "\n") {
		runs := strings.FieldsFunc(o.parts[0], func(r rune) bool { return r > 127 || !isBase64(byte(r)) })
		o.parts = nil
		for _, run := range runs {
			if len(run) >= keyLine {
				o.parts = append(o.parts, strings.TrimLeft(run, "+"))
			}
		}
	}
	return o
}
