package patch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Part is what a diff says about one file, for reading. A series of commits may have several for one.
type Part struct {
	OldName, NewName string // "" where there is no file
	OldID, NewID     string // blob ids, perhaps abbreviated; "" where not stated
	OldMode, NewMode Mode   // 0 where not stated
	Copied, Binary   bool
	Hunks            []Hunk
	// Text is this part of [Patch.Readable].
	Text string
}

// A Hunk replaces the lines Old, which follow the first OldAt lines of a file, with New. Both include its context.
type Hunk struct {
	OldAt    int
	Old, New string
}

// Name returns the file's name in the proposal, or the one that it had if it is deleted.
func (p Part) Name() string {
	if p.NewName != "" {
		return p.NewName
	}
	return p.OldName
}

// Parts returns the parts of p in the order of the diff.
func (p *Patch) Parts() []Part {
	parts := make([]Part, len(p.sections))
	for i, s := range p.sections {
		parts[i] = Part{
			OldName: s.oldName, NewName: s.newName, OldID: s.oldID, NewID: s.newID, OldMode: s.oldMode, NewMode: s.newMode,
			Copied: s.copied, Binary: len(s.written) == 0 && (s.forward != nil || !s.needsNoHunk()), Text: p.readable(s),
		}
		for _, h := range s.split().hunks {
			parts[i].Hunks = append(parts[i].Hunks, Hunk{h.oldAt, h.old, h.new})
		}
	}
	return parts
}

// Touches reports whether p reads or writes a file that has one of the labels.
func (p Part) Touches(labels []string) bool {
	return slices.Contains(labels, Label(p.OldName)) || slices.Contains(labels, Label(p.NewName))
}

// Without returns p less the parts that touch one of the labels. What is left may change nothing.
func (p *Patch) Without(labels []string) *Patch {
	rest := *p
	rest.sections = slices.DeleteFunc(slices.Clone(p.sections), func(s *section) bool {
		return Part{OldName: s.oldName, NewName: s.newName}.Touches(labels)
	})
	return &rest
}

const binaryHeading = "GIT binary patch"

// HasBinaryData reports whether [Patch.Readable] could differ from diff. It does not parse it.
func HasBinaryData(diff string) bool { return strings.Contains(diff, "\n"+binaryHeading) }

// Readable returns the diff with each binary patch's data replaced by a line that gives the file's sizes.
func (p *Patch) Readable() string {
	var out strings.Builder
	end := 0
	for _, s := range p.sections {
		out.WriteString(p.text[end:s.from])
		out.WriteString(p.readable(s))
		end = s.to
	}
	out.WriteString(p.text[end:])
	return out.String()
}

func (p *Patch) readable(s *section) string {
	text := p.text[s.from:s.to]
	if s.forward == nil {
		return text
	}
	header, _, _ := strings.Cut(text, "\n"+binaryHeading)
	return fmt.Sprintf("%s\nBinary files of %s and %s bytes differ\n", header, s.reverse.resultSize(), s.forward.resultSize())
}

// resultSize returns the size of the file that b gives, or "?" if there is no b.
func (b *block) resultSize() string {
	switch {
	case b == nil:
		return "?"
	case b.delta:
		_, size, _ := b.sizes()
		return fmt.Sprint(size)
	}
	return strconv.Itoa(len(b.data))
}
