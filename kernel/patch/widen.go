package patch

import (
	"bytes"
	"strings"
)

// firstWidening is how many lines of context a hunk first gains on each side.
// Each further step doubles, so the work stays linear in what is printed.
const firstWidening = 3

// maxReach is how many lines away a landmark may be.
const maxReach = 32

// Widen gives the hunks of one file's diff, made from the content before, enough
// context to be placed without their line numbers: a hunk's old lines then occur
// once before the change and nowhere after it, and its new lines the other way
// round. Its context on each side also reaches a landmark, if one is near.
//
// Hunks that come to overlap are joined. A diff that needs nothing is returned
// as it is; at worst it becomes one hunk that holds the whole file.
func Widen(diff, before string) (string, error) {
	p, err := Parse(diff)
	if err != nil || len(p.sections) != 1 || len(p.sections[0].written) == 0 {
		return diff, err
	}
	w := widener{hunks: p.sections[0].split().hunks, old: newLines(before)}
	at, err := w.old.stated(w.hunks)
	if err != nil {
		return "", Drift([]string{Label(p.sections[0].name()) + " (" + err.Error() + ")"})
	}
	w.new = newLines(w.old.splice(w.hunks, at))

	var out strings.Builder
	out.WriteString(diff[:strings.Index(diff, "\n@@ ")+1])
	widened := false
	for _, s := range w.spans() {
		widened = widened || s != w.span(s.first)
		w.print(&out, s)
	}
	if !widened {
		return diff, nil
	}
	return out.String(), nil
}

// widener holds a file before and after its hunks.
type widener struct {
	hunks    []hunk
	old, new *lines
	margin   int // the least context on each side of a hunk
}

// span is the hunks first to last, with the old file's lines [from, to) around them.
type span struct{ first, last, from, to int }

// span returns hunk i with the context that it came with.
func (w widener) span(i int) span {
	h := w.hunks[i]
	return span{i, i, h.oldAt, h.oldAt + len(h.oldMarks)}
}

// spans widens each hunk until it has a landmark on each side and is unique.
func (w widener) spans() []span {
	var done []span
	for next := 0; next < len(w.hunks); {
		s := w.withLandmarks(next)
		for step := firstWidening; ; step *= 2 {
			// What takes in a unique span is unique, and checking that again would be quadratic.
			holdsUnique := false
			for len(done) > 0 && done[len(done)-1].to >= s.from {
				earlier := done[len(done)-1]
				s.first, s.from, done, holdsUnique = earlier.first, min(s.from, earlier.from), done[:len(done)-1], true
			}
			for s.last+1 < len(w.hunks) && w.span(s.last+1).from <= s.to {
				s.last++
				s.to = max(s.to, w.withLandmarks(s.last).to)
			}
			if holdsUnique || s.to-s.from == w.old.count() || w.unique(s) {
				break
			}
			s.from, s.to = max(s.from-step, 0), min(s.to+step, w.old.count())
		}
		done, next = append(done, s), s.last+1
	}
	return done
}

// withLandmarks returns hunk i with context that reaches a landmark on each side:
// a line that occurs once in the file. A hunk that is unique only by the value it
// changes, or by the name of the next function, would follow that to a twin when
// someone else edits the twin or adds one.
//
// What lies above says which block a change is in. An indented landmark there
// may be just one more value, so it takes two of those, or one that is not indented.
func (w widener) withLandmarks(i int) span {
	s, h := w.span(i), w.hunks[i]
	first := s.from + min(contextLines(h.oldMarks, bytes.TrimLeft), contextLines(h.newMarks, bytes.TrimLeft))
	end := s.to - min(contextLines(h.oldMarks, bytes.TrimRight), contextLines(h.newMarks, bytes.TrimRight))
	s.from, s.to = min(s.from, max(first-w.margin, 0)), max(s.to, min(end+w.margin, w.old.count()))
	if line, ok := w.old.landmark(first-1, -1); ok {
		s.from = min(s.from, line)
		if strings.IndexAny(w.old.line(line), " \t") == 0 {
			if second, ok := w.old.landmark(line-1, -1); ok {
				s.from = min(s.from, second)
			}
		}
	}
	if line, ok := w.old.landmark(end, 1); ok {
		s.to = max(s.to, line+1)
	}
	return s
}

func contextLines(marks []byte, trim func([]byte, string) []byte) int {
	return len(marks) - len(trim(marks, " "))
}

// landmark returns the nearest line that occurs only once or ends the file, going
// from start by step for at most maxReach lines.
func (l *lines) landmark(start, step int) (line int, ok bool) {
	for n := range maxReach {
		if line = start + n*step; line < 0 || line >= l.count() {
			break
		}
		if len(l.places(l.line(line))) == 1 || line+step < 0 || line+step == l.count() {
			return line, true
		}
	}
	return 0, false
}

// unique reports whether s as one hunk would land on the old file, and be found
// already applied in the new one.
func (w widener) unique(s span) bool {
	h := w.hunk(s)
	_, forward := w.old.search(h)
	_, backward := w.new.search(h.reversed())
	return forward == nil && backward == nil
}

// hunk returns s as one hunk, without its marks.
func (w widener) hunk(s span) hunk {
	first, last := w.hunks[s.first], w.hunks[s.last]
	above, below := first.oldAt-s.from, s.to-w.span(s.last).to
	h := hunk{writtenHunk: writtenHunk{oldAt: s.from}, newAt: first.newAt - above}
	h.old, h.new = w.old.slice(s.from, s.to), w.new.slice(h.newAt, last.newAt+len(last.newMarks)+below)
	if above == 0 {
		h.head = first.head
	}
	if below == 0 {
		h.tail = last.tail
	}
	return h
}

func (w widener) print(out *strings.Builder, s span) {
	h := w.hunk(s)
	header := hunkHeader{counts: counts{countLines(h.old), countLines(h.new)}, rest: w.hunks[s.first].heading}
	// A side with no lines is numbered by the line before it.
	header.oldStart, header.newStart = h.oldAt+min(header.old, 1), h.newAt+min(header.new, 1)
	out.WriteString(header.String())
	line := s.from
	for i := s.first; i <= s.last; i++ {
		printLines(out, " ", w.old.slice(line, w.hunks[i].oldAt))
		out.WriteString(w.hunks[i].body)
		line = w.span(i).to
	}
	printLines(out, " ", w.old.slice(line, s.to))
}

func printLines(out *strings.Builder, mark, text string) {
	for line := range strings.Lines(text) {
		out.WriteString(mark + line)
	}
	if unterminated(text) {
		out.WriteString("\n\\ No newline at end of file\n")
	}
}
