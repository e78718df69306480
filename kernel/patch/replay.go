package patch

import (
	"hash/fnv"
	"slices"
	"strings"
)

// WithoutIndex returns p less what its index lines say of text files, so that
// [Patch.Apply] places each hunk by its context alone.
func (p *Patch) WithoutIndex() *Patch {
	bare := *p
	bare.sections = slices.Clone(p.sections)
	for i, s := range bare.sections {
		if len(s.written) > 0 {
			text := *s
			text.oldID, text.newID = "", ""
			bare.sections[i] = &text
		}
	}
	return &bare
}

// A Balance sums the hashes of the lines that a change adds, less those that it
// removes. It is the same wherever the change is placed, so it cheaply tells most
// changes apart. It proves nothing: two changes can be made to have the same one.
type Balance uint64

// BalanceOf returns the balance of a change from one text to another.
func BalanceOf(before, after string) Balance { return sumLines(after) - sumLines(before) }

// Balance returns p's balance. It is not known if p has content that its hunks do not show.
func (p *Patch) Balance() (balance Balance, known bool) {
	for _, s := range p.sections {
		if s.copied || s.forward != nil || s.reverse != nil {
			return 0, false
		}
		for _, h := range s.split().hunks {
			balance += BalanceOf(h.old, h.new)
		}
	}
	return balance, true
}

// sumLines ignores line endings and a byte-order mark, which applying a patch leaves as the file has them.
func sumLines(text string) (sum Balance) {
	hash := fnv.New64a()
	for line := range strings.Lines(text) {
		hash.Reset()
		hash.Write([]byte(strings.TrimRight(strings.TrimPrefix(line, bom), "\r\n")))
		sum += Balance(hash.Sum64())
	}
	return sum
}
