package patch

import (
	"bytes"
	"strings"
)

// Text is a part of a diff to be searched for secrets.
type Text struct {
	File    string // the file that it is about, or ""
	Text    string
	Decoded bool // it is the content of a binary patch, and no part of the diff as written
}

// Texts returns all that a holder of diff could read. The first is what lies
// outside every file's section, on the lines that it has in the diff. Then come
// the sections, less their encoded lines, and the contents of binary patches,
// old sides included. A diff that cannot be parsed is one text.
//
// It refuses binary data that cannot be decoded or is past [MaxContent].
func Texts(diff string) ([]Text, error) {
	p := newParser(diff)
	p.fixing = true
	if err := p.parse(); err != nil {
		if HasBinaryData(diff) {
			return nil, err
		}
		return []Text{{Text: diff}}, nil
	}
	var outside strings.Builder
	texts, done := []Text{{}}, 0
	for _, s := range p.patch.sections {
		outside.WriteString(p.text[done:s.from])
		outside.WriteString(strings.Repeat("\n", strings.Count(p.text[s.from:s.to], "\n")))
		done = s.to
		end := s.to
		if s.forward != nil {
			end = s.forward.from
		}
		texts = append(texts, Text{File: Label(s.name()), Text: p.text[s.from:end]})
	}
	texts[0].Text = outside.String() + p.text[done:]
	for _, b := range p.blocks {
		content := b.carried()
		texts = append(texts, Text{Label(b.name), string(bytes.ReplaceAll(content, []byte{0}, []byte{'\n'})), true})
		if narrow := wideRuns(content); narrow != "" {
			texts = append(texts, Text{Label(b.name), narrow, true})
		}
	}
	return texts, nil
}

// FileLines returns, for each line of one file's section of a diff, its number in the
// proposed file. A removed line has its number in the old file, negated, and a header has 0.
func FileLines(section string) []int {
	var numbers []int
	var before counts // the lines passed on each side
	inHunks := false
	for line := range strings.Lines(section) {
		number := 0
		if header, ok := parseHunkHeader(line); ok {
			// As in the parser, the header's number for the new side is not trusted.
			old := max(0, header.oldStart-min(header.old, 1))
			before, inHunks = counts{old, before.new + old - before.old}, true
		} else if inHunks {
			before.add(line)
			number = before.new
			if line[0] == '-' {
				number = -before.old
			}
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// carried returns the file content that b holds: for a delta, the bytes that it
// inserts, with a newline for each range that it copies.
func (b *block) carried() []byte {
	if !b.delta {
		return b.data
	}
	var out []byte
	for _, _, rest := b.sizes(); len(rest) > 0; {
		p, more, ok := nextPiece(rest)
		if !ok {
			return append(out, rest...)
		}
		out, rest = append(out, p.insert...), more
		if p.insert == nil {
			out = append(out, '\n')
		}
	}
	return out
}

// wideRuns returns the stretches of ASCII that content holds as UTF-16.
func wideRuns(content []byte) string {
	const shortest = 8
	var out []byte
	for i := 0; i < len(content); i++ {
		start := len(out)
		for ; i < len(content) && content[i] != 0 && content[i] < 0x80 && (i+1 == len(content) || content[i+1] == 0); i += 2 {
			out = append(out, content[i])
		}
		if len(out)-start < shortest {
			out = out[:start]
		} else {
			out = append(out, '\n')
		}
	}
	return string(out)
}
