package patch

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A locator finds the one place that each hunk of a rough section can mean.
// Unlike a landing it takes the hunks in any order, and knows that no twin has moved.
type locator struct {
	splitSection
	file    *lines // with a newline at its end
	open    bool   // the file itself has none
	edited  bool   // the file may have the change already
	shifted bool   // an earlier section has changed the file
}

// marked reports whether h says that a last line has no newline.
func (h hunk) marked() bool { return unterminated(h.old) || unterminated(h.new) }

// locate returns the line at which each hunk starts.
func (l *locator) locate() ([]int, error) {
	at, numbersHold := make([]int, len(l.hunks)), l.numbersHold()
	for i, h := range l.hunks {
		var err error
		switch {
		case h.old != "":
			at[i], err = l.byContext(h)
		case len(h.oldMarks) > 0:
			err = errNoMatch
		case l.file.count() == 0:
		case l.style == codex && (h.endsFile || h.within == nil): // Codex appends it, even below a block's name.
			at[i] = l.file.count()
		case numbersHold:
			at[i] = h.oldAt
		default:
			err = errNoContext
		}
		if err == nil && l.mayBeApplied(h, at[i]) {
			err = errApplied
		}
		if l.file.effort < 0 { // The search stopped early, so what it found proves nothing.
			err = fmt.Errorf("takes too long to place, and perhaps %w", errSeveral)
		}
		if err != nil {
			return nil, fmt.Errorf("hunk %d %w", i+1, err)
		}
	}
	return at, nil
}

// numbersHold reports whether line numbers alone may place a hunk, as in the output of "diff -U0":
// nothing says that the diff is of another file, and every number on both sides is right.
func (l *locator) numbersHold() bool {
	if l.style != numbered || l.shifted || l.oldID != "" || l.optionalOld {
		return false
	}
	shift := 0
	for _, h := range slices.SortedStableFunc(slices.Values(l.hunks), func(a, b hunk) int { return a.oldAt - b.oldAt }) {
		if !l.file.matches(hunk{old: terminated(h.old)}, h.oldAt) || h.newStart != h.oldAt+shift+min(len(h.newMarks), 1) {
			return false
		}
		shift += len(h.newMarks) - len(h.oldMarks)
	}
	return true
}

// matching returns every line at which text starts.
func (l *locator) matching(text string) []int {
	return l.file.find(hunk{old: terminated(text)}, math.MaxInt)
}

func (l *locator) byContext(h hunk) (int, error) {
	size := len(h.oldMarks)
	found := slices.DeleteFunc(l.matching(h.old), func(line int) bool {
		return (h.endsFile || h.marked()) && line+size != l.file.count() || unterminated(h.old) && !l.open || countLines(h.old) != size
	})
	blocks := []scope{{0, l.file.count()}}
	for _, name := range h.within {
		if blocks = l.blocks(name, blocks); len(blocks) == 0 {
			return 0, fmt.Errorf("is headed %.80q, which the file does not have there", name)
		}
	}
	// The named line need not open a block, so a place that is the only one below it will do.
	found = slices.DeleteFunc(found, func(line int) bool { return line+size <= blocks[0].first })
	if len(found) > 1 {
		l.file.effort -= len(found) * len(blocks)
		found = slices.DeleteFunc(found, func(line int) bool {
			return l.file.effort < 0 || !slices.ContainsFunc(blocks, func(b scope) bool { return line+size > b.first && line <= b.end })
		})
	}
	switch {
	case len(found) > 1:
		return 0, errSeveral
	case len(found) == 0:
		return 0, errNoMatch
	}
	return found[0], nil
}

// A scope is a block of code: the lines from first up to end.
type scope struct{ first, end int }

// blocks returns the blocks that open with name, inside the outer ones. Each ends where
// another word starts a line that is indented no further, as the next function does.
func (l *locator) blocks(name string, outer []scope) []scope {
	var exact, partial []scope
	for _, b := range outer {
		for i := b.first; i < b.end && l.file.effort >= 0; i++ {
			line := l.file.line(i)
			l.file.effort -= len(line)
			if strings.TrimSpace(line) == name {
				exact = append(exact, l.blockAt(i))
			} else if strings.Contains(line, name) {
				partial = append(partial, l.blockAt(i))
			}
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return partial
}

func (l *locator) blockAt(first int) scope {
	depth, _ := indentation(l.file.line(first))
	end := first + 1
	for ; end < l.file.count(); end++ {
		l.file.effort -= len(l.file.line(end))
		if n, word := indentation(l.file.line(end)); n <= depth && word {
			break
		}
	}
	return scope{first, end}
}

// indentation returns how many blanks line starts with, and whether a word follows them.
func indentation(line string) (blanks int, word bool) {
	rest := strings.TrimLeft(line, " \t")
	c := rest[0] // at least the newline
	return len(line) - len(rest), 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c == '$'
}

// mayBeApplied reports whether the file could have h's change already, although h matches at line: its
// added lines stand beside that place, or its result is elsewhere and what matched may be a twin.
func (l *locator) mayBeApplied(h hunk, line int) bool {
	if terminated(h.old) == terminated(h.new) {
		return false
	}
	offLine := l.style == numbered && line != h.oldAt
	if h.new == "" {
		return l.newName != "" && (offLine || l.edited && l.style != numbered)
	}
	oldEnd, size := line+len(h.oldMarks), len(h.newMarks)
	return slices.ContainsFunc(l.matching(h.new), func(other int) bool {
		if other <= line && other+size >= oldEnd {
			return true
		}
		return h.old != "" && (l.edited || offLine) && (other < line || other+size > oldEnd)
	})
}
