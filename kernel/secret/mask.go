package secret

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"ledger-mcp/kernel/patch"
)

// hidden stands in for a value in masked text.
const hidden = "[hidden]"

// Mask returns text with every found value hidden, also where the value is
// repeated in a place that no rule would see. Lines keep their numbers.
// It knows no file's name, so a diff goes to [MaskProposal].
func Mask(text string) string { return NewView(Field{Text: text}).Masked(0) }

// MaskProposal masks what a person is shown of a proposal: its title, and text followed by its diff.
// Each file is masked as its name asks, and binary data, which could hide a value, is left out.
func MaskProposal(title, text, diff string) (maskedTitle, masked string, hid bool) {
	fields := []Field{{Text: title}, {Text: text}}
	if parsed, err := patch.Parse(diff); err == nil {
		diff = parsed.Readable()
		for _, part := range parsed.Parts() {
			var before string
			before, diff, _ = strings.Cut(diff, part.Text)
			fields = append(fields, Field{Text: before}, Field{Text: part.Text, File: part.Name(), Diff: true})
		}
	}
	view := NewView(append(fields, Field{Text: diff})...)
	var out strings.Builder
	for i := 1; i < len(view.fields); i++ {
		out.WriteString(view.Masked(i))
	}
	return view.Masked(0), out.String(), slices.ContainsFunc(view.matches, func(m []match) bool { return len(m) > 0 })
}

// A View shows fields to a person. A value that is found in one of them is hidden in all.
type View struct {
	fields  []Field
	matches [][]match // by field
	repeats *strings.Replacer
}

// NewView scans fields.
func NewView(fields ...Field) View {
	view := View{fields: fields, matches: make([][]match, len(fields))}
	values := map[string]bool{}
	for i, field := range fields {
		matches := find(field)
		for n, m := range matches {
			room := span{0, len(field.Text)}
			if n > 0 {
				room.start = matches[n-1].end
			}
			if n+1 < len(matches) {
				room.end = matches[n+1].start
			}
			matches[n].span = m.widest(field.Text, room)
			// A repeat may end wherever the value may.
			for end := m.end; end <= min(matches[n].end, m.end+maxName); end++ {
				if v := field.Text[m.start:end]; len(v) >= minPassword && len(v) <= maxValue && !strings.Contains(v, "\n") && !continuesRune(byteAt(field.Text, end)) {
					values[v] = true
				}
			}
		}
		view.matches[i] = matches
	}
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	var pairs []string
	for _, v := range slices.SortedFunc(maps.Keys(values), longestFirst) {
		pairs = append(pairs, v, hidden)
	}
	view.repeats = strings.NewReplacer(pairs...)
	return view
}

// widest returns all within room that could be part of m's value. A rule stops at a mark such
// as ; or a quote, which a password may hold too, so only quotes around it or a space surely end one.
func (m match) widest(text string, room span) span {
	if !m.generic || m.rule == "authorization-header" { // A token's alphabet is known.
		return m.span
	}
	before, after := byteAt(text, m.start-1), text[m.end:skip(text[:room.end], m.end, maxToken, func(c byte) bool { return c > ' ' })]
	switch {
	case m.rule == "url-password":
		return span{m.start, m.end + max(0, strings.LastIndexByte(after, '@'))}
	case isQuote(before) && strings.HasPrefix(strings.TrimPrefix(after, `\`), string(before)):
		if _, rest, _ := strings.Cut(after, string(before)); rest == "" || among(rest[0], ",;)]}>/") {
			return m.span
		}
	case before == '>' && strings.HasPrefix(after, "</"):
		return m.span
	}
	s := span{m.start, m.end + len(after)}
	lead := skipBack(text, m.start, 4, func(c byte) bool { return c > ' ' && !among(c, ":=") })
	op := skipBack(text, lead, 40, isBlank) - 1
	if lead < room.start || !among(byteAt(text, op), ":=") {
		return s
	}
	s.start = lead // What was read as an operator's end or a string's start, as in => and b".
	if op+1 < lead && startsLine(text, skipBack(text, op, 40, isBlank)) {
		// In YAML and INI a passphrase may hold spaces. Anything but words could be code, which a person must see.
		end := skip(text[:room.end], s.end, maxJudged, func(c byte) bool { return isAlnum(c) || c == ' ' })
		if endsLine(text, end) {
			s.end += len(strings.TrimRight(text[s.end:end], " "))
		}
	}
	return s
}

// Masked returns the text of the field with an index, with every value hidden.
func (v View) Masked(field int) string {
	text, _ := v.mask(field)
	return text
}

// mask is [View.Masked] that also says where each match now starts.
func (v View) mask(field int) (masked string, starts []int) {
	text := v.fields[field].Text
	var out strings.Builder
	done := 0
	for _, m := range v.matches[field] {
		out.WriteString(v.repeats.Replace(text[done:m.start]))
		starts = append(starts, out.Len())
		out.WriteString(hidden)
		out.WriteString(strings.Repeat("\n", strings.Count(text[m.start:m.end], "\n")))
		done = m.end
	}
	out.WriteString(v.repeats.Replace(text[done:]))
	return out.String(), starts
}

// An Excerpt is a finding with the masked text around it on its line.
type Excerpt struct {
	Finding
	Text string
}

// Excerpts returns an excerpt for each value that is among findings. In a short line, one shows them all.
func (v View) Excerpts(findings []Finding) []Excerpt {
	wanted := map[Finding]bool{}
	for _, f := range findings {
		wanted[f] = true
	}
	var excerpts []Excerpt
	for i, field := range v.fields {
		if len(v.matches[i]) == 0 {
			continue
		}
		masked, starts := v.mask(i)
		for n, f := range field.locate(v.matches[i]) {
			if wanted[f] {
				excerpts = append(excerpts, Excerpt{f, around(masked, starts[n])})
			}
		}
	}
	return slices.Compact(excerpts)
}

// around returns the line of text that holds position i. Of a long line it keeps what lies near i.
func around(text string, i int) string {
	const reach = 120
	inLine := func(c byte) bool { return c != '\n' && c != '\r' }
	start, end := skipBack(text, i, reach, inLine), skip(text, i, reach, inLine)
	before, after := "", ""
	if inLine(byteAt(text, start-1)) {
		before, start = "…", skip(text, start, utf8.UTFMax, continuesRune)
	}
	if inLine(byteAt(text, end)) {
		after, end = "…", skip(text, end, utf8.UTFMax, continuesRune)
	}
	return before + strings.ToValidUTF8(text[start:end], "\ufffd") + after
}

func continuesRune(c byte) bool { return !utf8.RuneStart(c) }
