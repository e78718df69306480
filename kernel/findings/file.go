package findings

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ledger-mcp/kernel/patch"
)

// A File is what is known of the lines of a proposed file. The zero File has none.
type File struct{ lines []line }

// A line is one of a file's, with its line ending. With no text it is a gap,
// which stands for the unknown lines from that number on.
type line struct {
	number int
	text   string
}

func (l line) isGap() bool { return l.text == "" }

// Whole returns the file that has this content. Binary content has no lines.
func Whole(content string) File {
	if strings.Contains(content, "\x00") {
		return File{}
	}
	return File{appendLines(nil, content, 1)}
}

// Unseen returns a file of which nothing is known.
func Unseen() File { return File{[]line{{number: 1}}} }

func appendLines(lines []line, text string, number int) []line {
	for text := range strings.Lines(text) {
		lines = append(lines, line{number, text})
		number++
	}
	return lines
}

// Shown returns what a part of a diff shows of the file that it proposes.
func Shown(part patch.Part) File {
	base, _ := baseOf(part)
	return apply(base, part)
}

// baseOf returns what parts show of the file that they all start from, and
// whether they agree on it. A gap ends wherever a hunk starts.
func baseOf(parts ...patch.Part) (base []line, agreed bool) {
	known, whole, agreed := map[int]string{}, false, true
	for _, part := range parts {
		whole = whole || part.OldName == "" || part.NewName == ""
		for _, h := range part.Hunks {
			if _, seen := known[h.OldAt+1]; !seen {
				known[h.OldAt+1] = ""
			}
			for _, l := range appendLines(nil, h.Old, h.OldAt+1) {
				agreed = agreed && (known[l.number] == "" || known[l.number] == l.text)
				known[l.number] = l.text
			}
		}
	}
	next := 1
	for _, number := range slices.Sorted(maps.Keys(known)) {
		if number > next {
			base, next = append(base, line{number: next}), number
		}
		if known[number] != "" {
			base, next = append(base, line{number, known[number]}), number+1
		}
	}
	if !whole {
		base = append(base, line{number: next})
	}
	return base, agreed
}

// apply returns base with the hunks of part.
func apply(base []line, part patch.Part) File {
	if part.NewName == "" || part.Binary {
		return File{}
	}
	var lines []line
	shift, done := 0, 0 // how far the hunks so far have moved lines, and the last line of base that they reached
	keep := func(n int) {
		for _, l := range base[:n] {
			lines = append(lines, line{l.number + shift, l.text})
		}
		base = base[n:]
	}
	upTo := func(number int) int {
		n, _ := search(base, number+1)
		return n
	}
	for _, h := range slices.SortedStableFunc(slices.Values(part.Hunks), func(a, b patch.Hunk) int { return cmp.Compare(a.OldAt, b.OldAt) }) {
		if h.OldAt < done {
			continue // Only hunks numbered by hand overlap, and then their lines have no numbers.
		}
		keep(upTo(h.OldAt))
		before, removed := len(lines), len(appendLines(nil, h.Old, 1))
		lines = appendLines(lines, h.New, h.OldAt+shift+1)
		shift, done = shift+len(lines)-before-removed, h.OldAt+removed
		base = base[upTo(done):]
	}
	keep(len(base))
	return File{lines}
}

func search(lines []line, number int) (int, bool) {
	return slices.BinarySearchFunc(lines, number, func(l line, number int) int { return cmp.Compare(l.number, number) })
}

// IsWhole reports whether every line of f is known.
func (f File) IsWhole() bool { return !slices.ContainsFunc(f.lines, line.isGap) }

// span returns where the lines of p start and end in f.lines, if all of them are known.
func (f File) span(p Place) (from, to int, ok bool) {
	from, hasFirst := search(f.lines, p.First)
	last, hasLast := search(f.lines, p.Last)
	return from, last + 1, hasFirst && hasLast && from <= last && !slices.ContainsFunc(f.lines[from:last+1], line.isGap)
}

// Has reports whether f is known to have the first and last lines of p. Those between may lie in a gap.
func (f File) Has(p Place) bool {
	_, _, hasFirst := f.span(Place{First: p.First, Last: p.First})
	_, _, hasLast := f.span(Place{First: p.Last, Last: p.Last})
	return hasFirst && hasLast && p.First <= p.Last
}

// Shows reports whether all the lines of p are known.
func (f File) Shows(p Place) bool {
	_, _, ok := f.span(p)
	return ok
}

// Lines returns the lines of p without their endings, as far as the first that is not known.
func (f File) Lines(p Place) []string {
	var texts []string
	from, found := search(f.lines, p.First)
	for _, l := range f.lines[from:] {
		if !found || l.isGap() || l.number > p.Last {
			break
		}
		texts = append(texts, strings.TrimRight(l.text, "\r\n"))
	}
	return texts
}

// Ranges returns the runs of known lines, such as "1-7" and "12".
func (f File) Ranges() []string {
	var ranges []string
	for _, run := range runs(f.lines) {
		if len(run) > 0 {
			ranges = append(ranges, lineRange(run[0].number, run[len(run)-1].number))
		}
	}
	return ranges
}

// runs splits lines at each gap.
func runs(lines []line) [][]line {
	var all [][]line
	for {
		gap := slices.IndexFunc(lines, line.isGap)
		if gap < 0 {
			return append(all, lines)
		}
		all, lines = append(all, lines[:gap]), lines[gap+1:]
	}
}
