package patch

import (
	"bytes"
	"strings"
)

// Text is a part of a diff to be searched for secrets.
type Text struct {
	File string // the binary file that it was decoded from; "" for the diff itself
	Text string
}

// Texts returns all that a holder of diff could read. The first is the diff,
// with the same line numbers but its encoded lines emptied. The others are the
// contents of its binary patches, old sides included.
//
// It refuses binary data that cannot be decoded or is past [MaxContent].
func Texts(diff string) ([]Text, error) {
	if !HasBinaryData(diff) {
		return []Text{{Text: diff}}, nil
	}
	p := newParser(diff)
	p.fixing = true
	if err := p.parse(); err != nil {
		return nil, err
	}
	p.edits = nil
	texts := []Text{{}}
	for _, b := range p.blocks {
		p.edits = append(p.edits, edit{b.from, b.to, strings.Repeat("\n", strings.Count(p.text[b.from:b.to], "\n"))})
		content := b.carried()
		texts = append(texts, Text{Label(b.name), string(bytes.ReplaceAll(content, []byte{0}, []byte{'\n'}))})
		if narrow := wideRuns(content); narrow != "" {
			texts = append(texts, Text{Label(b.name), narrow})
		}
	}
	texts[0].Text, _ = p.fixed()
	return texts, nil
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
