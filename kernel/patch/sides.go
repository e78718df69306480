package patch

import "strings"

// A writtenHunk is a hunk as the diff has it. Its texts are parts of the diff's.
type writtenHunk struct {
	heading, body string // what follows the second "@@" of the header, and the lines below
	oldAt         int    // how many lines come before it on the old side
	newStart      int    // the header's own number for the new side

	// A hunk without line numbers may name the blocks that it is in, outermost first, or say that it ends the file.
	within   []string
	endsFile bool
}

// A hunk replaces the lines old with the lines new.
type hunk struct {
	writtenHunk
	old, new string
	newAt    int // how many lines come before it on the new side
	// The first and last runs of changed lines, where no context lies beyond them.
	head, tail run
	// The mark of each line of old and of new: a space for context.
	oldMarks, newMarks []byte
}

// run says which kinds of changed line a stretch of a hunk has.
type run struct{ removes, adds bool }

// split takes a hunk's lines apart into its two sides.
func (w writtenHunk) split() hunk {
	lines := countLines(w.body)
	h := hunk{writtenHunk: w, oldMarks: make([]byte, 0, lines), newMarks: make([]byte, 0, lines)}
	var before, after strings.Builder
	anyContext := false
	for c := (cursor{text: w.body}); !c.done(); {
		mark, text := cutMark(c.raw())
		c = c.next()
		rest := w.body[c.pos:]
		if c.has(`\`) {
			text = strings.TrimSuffix(text, "\n")
		}
		if mark == ' ' || mark == '-' {
			before.Grow(len(text) + len(rest))
			before.WriteString(text)
			h.oldMarks = append(h.oldMarks, mark)
		}
		if mark == ' ' || mark == '+' {
			after.Grow(len(text) + len(rest))
			after.WriteString(text)
			h.newMarks = append(h.newMarks, mark)
		}
		h.tail = run{h.tail.removes || mark == '-', h.tail.adds || mark == '+'}
		if mark == ' ' {
			h.tail, anyContext = run{}, true
		}
		if !anyContext {
			h.head = h.tail
		}
	}
	h.old, h.new = before.String(), after.String()
	return h
}

func (h hunk) reversed() hunk {
	return hunk{
		writtenHunk: writtenHunk{oldAt: h.newAt},
		old:         h.new, new: h.old, newAt: h.oldAt, oldMarks: h.newMarks, newMarks: h.oldMarks,
		head: run{h.head.adds, h.head.removes}, tail: run{h.tail.adds, h.tail.removes},
	}
}

// A splitSection is a section with the sides of its hunks. Those take more
// memory than the diff does, so a [Patch] keeps none, and each use makes them anew.
type splitSection struct {
	*section
	hunks []hunk
}

func (s *section) split() splitSection {
	hunks := make([]hunk, len(s.written))
	shift := 0 // The header's own number for the new side is often wrong when written by hand.
	for i, w := range s.written {
		h := w.split()
		h.newAt = h.oldAt + shift
		shift += countLines(h.new) - countLines(h.old)
		if s.undoes {
			h = h.reversed()
		}
		hunks[i] = h
	}
	return splitSection{s, hunks}
}

// reversed returns the section that takes s back.
func (s *section) reversed() *section {
	r := *s
	r.oldName, r.newName, r.oldMode, r.newMode = s.newName, s.oldName, s.newMode, s.oldMode
	r.oldID, r.newID, r.forward, r.reverse = s.newID, s.oldID, s.reverse, s.forward
	r.undoes, r.optionalOld = !s.undoes, false
	return &r
}
