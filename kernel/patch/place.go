package patch

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const bom = "\ufeff"

// Why a hunk has no place.
var (
	errNoMatch   = errors.New("does not match")
	errSeveral   = errors.New("matches in several places")
	errApplied   = errors.New("matches, but may be applied already")
	errNoContext = errors.New("has no context to place it by")
)

// patchText applies s's hunks to content: at their stated lines if isBase says
// that the diff was made from it, and otherwise where [lines.place] puts them.
func patchText(content string, s splitSection, isBase bool) (string, error) {
	mark, plain := s.view(content)
	content = content[len(mark):]
	file := newLines(plain)
	at, err := file.stated(s.hunks)
	if !isBase && (err != nil || !file.isOldSide(s, at)) {
		at, err = file.place(s)
	}
	if err != nil {
		return "", err
	}
	if len(plain) == len(content) {
		content = file.splice(s.hunks, at)
	} else {
		file = newLines(content)
		content = file.splice(file.withEndings(s.hunks, at), at)
	}
	if s.newName == "" {
		return content, nil
	}
	return mark + content, nil
}

// view returns content as s sees it: without a byte-order mark, which it returns too, or
// CRLF endings, unless s mentions them. They stay as they are in the file.
func (s splitSection) view(content string) (mark, plain string) {
	if HasID(content, s.oldID) {
		return "", content
	}
	if strings.HasPrefix(content, bom) && !s.mentions(bom) {
		content, mark = content[len(bom):], bom
	}
	if strings.Contains(content, "\r\n") && !s.mentions("\r\n") && !HasID(content, s.newID) {
		content = strings.ReplaceAll(content, "\r\n", "\n")
	}
	return mark, content
}

func (s splitSection) mentions(text string) bool {
	return slices.ContainsFunc(s.hunks, func(h hunk) bool {
		return strings.Contains(h.old, text) || strings.Contains(h.new, text)
	})
}

// lines is a file's content, addressed by line.
type lines struct {
	text   string
	starts []int32            // the offset of each line, and then of the end
	index  map[string][]int32 // where each line occurs; made on the first search
	effort int                // bytes that searches may still compare
}

func newLines(text string) *lines {
	l := &lines{text: text, starts: make([]int32, 1, countLines(text)+1), effort: 1<<26 + 16*len(text)}
	for line := range strings.Lines(text) {
		l.starts = append(l.starts, l.starts[len(l.starts)-1]+int32(len(line)))
	}
	return l
}

func (l *lines) count() int { return len(l.starts) - 1 }

func (l *lines) line(i int) string { return l.slice(i, i+1) }

func (l *lines) slice(from, to int) string { return l.text[l.starts[from]:l.starts[to]] }

// withEndings rewrites LF hunks, placed at the given lines, in the file's own
// line endings. A new line ends like the one that it replaces, or else follows.
func (l *lines) withEndings(hunks []hunk, at []int) []hunk {
	hunks = slices.Clone(hunks)
	for n, h := range hunks {
		var out strings.Builder
		i, marks := at[n], h.newMarks
		isRemoved := func() bool { return i-at[n] < len(h.oldMarks) && h.oldMarks[i-at[n]] != ' ' }
		for line := range strings.Lines(h.new) {
			model := max(i-1, 0)
			if isRemoved() && i < l.count() && !unterminated(l.line(i)) {
				model = i
			}
			if marks[0] == ' ' {
				for isRemoved() {
					i++
				}
				line, i = l.line(i), i+1
			} else if strings.HasSuffix(l.line(model), "\r\n") {
				line = strings.Replace(line, "\n", "\r\n", 1)
			}
			out.WriteString(line)
			marks = marks[1:]
		}
		hunks[n].old, hunks[n].new = l.text[l.starts[at[n]]:l.starts[at[n]+countLines(h.old)]], out.String()
	}
	return hunks
}

// stated returns the lines that the hunks' headers give, if each hunk matches there.
func (l *lines) stated(hunks []hunk) ([]int, error) {
	return l.inOrder(hunks, func(h hunk) (int, error) {
		if !l.matches(h, h.oldAt) {
			return 0, errNoMatch
		}
		return h.oldAt, nil
	})
}

// isOldSide reports whether l is the very file that s was made from, so that
// its line numbers hold. When s takes a change back, the proof is that doing so
// at these lines gives the file that the change was made from.
func (l *lines) isOldSide(s splitSection, at []int) bool {
	return HasID(l.text, s.oldID) && (!s.undoes || HasID(l.splice(s.hunks, at), s.newID))
}

// place returns the line at which each hunk of s goes in a file that may have
// changed. Line numbers prove nothing there: a twin may have moved to the line.
func (l *lines) place(s splitSection) ([]int, error) {
	if HasID(l.text, s.newID) {
		undo := s.reversed().split()
		if at, err := l.stated(undo.hunks); err == nil && l.isOldSide(undo, at) {
			return nil, errors.New("already has this change")
		}
	}
	return l.inOrder(s.hunks, func(h hunk) (int, error) {
		line, err := l.search(h)
		if err == nil && s.undoes && l.stillHasRemoved(h, line) {
			return 0, errNoMatch
		}
		return line, err
	})
}

// stillHasRemoved reports whether the first or last lines that a change removes still stand across the edge
// of its result, which undo, its reverse, matches at line. Then another edit only happens to spell that result.
func (l *lines) stillHasRemoved(undo hunk, line int) bool {
	marks, old := undo.newMarks, newLines(undo.new)
	first, last := slices.Index(marks, '-'), bytes.LastIndexByte(marks, '-')
	if first < 0 {
		return false
	}
	standsAt := func(text string, from, to int) bool {
		for i := max(from, 0); i < min(to, l.count()) && l.effort >= 0; i++ {
			if strings.HasPrefix(text, l.line(i)) {
				l.effort -= len(text)
				if l.matches(hunk{old: text}, i) {
					return true
				}
			}
		}
		return false
	}
	top := len(marks) - first - len(bytes.TrimLeft(marks[first:], "-"))
	bottom := last + 1 - len(bytes.TrimRight(marks[:last+1], "-"))
	end, above, below := line+len(undo.oldMarks), 1, 0
	if undo.head.adds { // With no context on a side, the lines may lie just beyond it.
		above = 0
	}
	if undo.tail.adds {
		below = 1
	}
	return old.count() == len(marks) &&
		(standsAt(old.slice(first, first+top), line-top+above, line) || standsAt(old.slice(last+1-bottom, last+1), end-bottom+1, end+below))
}

// inOrder places each hunk with locate, and checks that it follows the one before.
func (l *lines) inOrder(hunks []hunk, locate func(hunk) (int, error)) ([]int, error) {
	at := make([]int, len(hunks))
	free := 0 // the first line after the hunk before
	for i, h := range hunks {
		line, err := locate(h)
		if err == nil && line < free {
			err = errors.New("matches only before the end of the hunk above it")
		}
		if err != nil {
			return nil, fmt.Errorf("hunk %d, for line %d, %w", i+1, h.oldAt+1, err)
		}
		at[i], free = line, line+countLines(h.old)
		if unterminated(h.new) {
			free = l.count() + 1
		}
	}
	return at, nil
}

// matches reports whether h's old lines are at line, with room for its new ones.
func (l *lines) matches(h hunk, line int) bool {
	if line < 0 || line > l.count() {
		return false
	}
	before, rest := l.text[:l.starts[line]], l.text[l.starts[line]:]
	if unterminated(h.old) || unterminated(h.new) {
		return rest == h.old && !unterminated(before)
	}
	return strings.HasPrefix(rest, h.old) && !unterminated(before)
}

// anchored reports whether h's matching at line is evidence. Lines added with
// nothing to match beyond them belong at the edge of the file.
func (l *lines) anchored(h hunk, line int) bool {
	onlyAdds := run{adds: true}
	if h.head == onlyAdds && h.oldAt == 0 && line != 0 {
		return false
	}
	return h.tail != onlyAdds || int(l.starts[line])+len(h.old) == len(l.text)
}

// search returns the one line at which h fits. Its result must fit nowhere:
// that could be h, already applied, and the place found a twin.
func (l *lines) search(h hunk) (int, error) {
	found := l.find(h, 2)
	mayBeApplied := len(found) == 1 && h.new != h.old && (len(l.find(h.reversed(), 1)) > 0 || h.new == "" && found[0] != h.oldAt)
	switch {
	case len(found) > 1, l.effort < 0:
		return 0, errSeveral
	case mayBeApplied:
		return 0, errApplied
	case len(found) == 1:
		return found[0], nil
	case h.old == "":
		return 0, errNoContext
	}
	return 0, errNoMatch
}

// find returns up to limit lines at which h could go. It tries only the places
// of the hunk's rarest line, which keeps a diff of many hunks linear.
func (l *lines) find(h hunk, limit int) []int {
	if h.old == "" && l.text == "" {
		return []int{0}
	}
	var places []int32
	offset, n := 0, 0
	for line := range strings.Lines(h.old) {
		if these := l.places(line); n == 0 || len(these) < len(places) {
			places, offset = these, n
		}
		n++
	}
	var found []int
	for _, place := range places {
		l.effort -= len(h.old)
		if l.effort < 0 || len(found) == limit {
			break
		}
		if line := int(place) - offset; l.matches(h, line) && l.anchored(h, line) {
			found = append(found, line)
		}
	}
	return found
}

// places returns the numbers of the lines that are text.
func (l *lines) places(text string) []int32 {
	if l.index == nil {
		l.index = map[string][]int32{}
		for i := range l.count() {
			line := l.line(i)
			l.index[line] = append(l.index[line], int32(i))
		}
	}
	return l.index[text]
}

func (l *lines) splice(hunks []hunk, at []int) string {
	var out strings.Builder
	size := len(l.text)
	for _, h := range hunks {
		size += len(h.new) - len(h.old)
	}
	out.Grow(size)
	from := 0
	for i, h := range hunks {
		start := int(l.starts[at[i]])
		out.WriteString(l.text[from:start])
		out.WriteString(h.new)
		from = start + len(h.old)
	}
	out.WriteString(l.text[from:])
	return out.String()
}
