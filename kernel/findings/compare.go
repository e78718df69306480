package findings

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"ledger-mcp/kernel/patch"
)

// A Comparison pairs the lines of a file in two revisions.
type Comparison struct {
	Old, New File
	edits    []lcs.Diff // by position among their lines
}

// Compare pairs the known lines of two files. Their gaps may hide anything.
func Compare(before, after File) Comparison {
	return Comparison{before, after, diffLines(texts(before.lines, "\nbefore"), texts(after.lines, "\nafter"), 0, 0)}
}

// CompareParts compares what two parts make of the one file that both start from.
// That takes only their hunks, since all other lines are the same on both sides.
// It reports false if they show that they do not start from the same file.
func CompareParts(before, after patch.Part) (Comparison, bool) {
	base, agreed := baseOf(before, after)
	c := Comparison{Old: apply(base, before), New: apply(base, after)}
	oldRuns, newRuns := runs(c.Old.lines), runs(c.New.lines)
	if !agreed || before.OldName != after.OldName || differ(before.OldID, after.OldID) || len(oldRuns) != len(newRuns) {
		return Comparison{}, false
	}
	oldAt, newAt := 0, 0
	for i := range oldRuns {
		c.edits = append(c.edits, diffLines(texts(oldRuns[i], ""), texts(newRuns[i], ""), oldAt, newAt)...)
		oldAt, newAt = oldAt+len(oldRuns[i])+1, newAt+len(newRuns[i])+1
	}
	return c, true
}

// differ reports whether two blob ids, which may be abbreviated or missing, are surely not the same.
func differ(a, b string) bool { return !strings.HasPrefix(a, b) && !strings.HasPrefix(b, a) }

// texts returns the text of each line, and gap for each gap.
func texts(lines []line, gap string) []string {
	all := make([]string, len(lines))
	for i, l := range lines {
		all[i] = l.text
		if l.isGap() {
			all[i] = gap
		}
	}
	return all
}

// diffLines returns the edits from a to b, which start at the positions aAt and bAt.
// The library stops searching after about a hundred edits, so it gets only the
// stretches between anchors, as in git's patience algorithm.
func diffLines(a, b []string, aAt, bAt int) []lcs.Diff {
	var edits []lcs.Diff
	i, j := 0, 0
	for _, next := range append(anchors(a, b), pair{len(a), len(b)}) {
		if !slices.Equal(a[i:next.a], b[j:next.b]) {
			for _, d := range lcs.DiffLines(a[i:next.a], b[j:next.b]) {
				x, y := aAt+i, bAt+j
				edits = append(edits, lcs.Diff{Start: x + d.Start, End: x + d.End, ReplStart: y + d.ReplStart, ReplEnd: y + d.ReplEnd})
			}
		}
		i, j = next.a+1, next.b+1
	}
	return edits
}

// pair is the position of one line on each side.
type pair struct{ a, b int }

// anchors returns the most lines that occur once on each side and in the same order.
func anchors(a, b []string) []pair {
	type link struct {
		pair
		previous *link
	}
	inA, inB := onlyAt(a), onlyAt(b)
	var ends []*link // of the chains of each length, the one that ends earliest in b
	for i, text := range a {
		j, found := inB[text]
		if !found || j < 0 || inA[text] < 0 {
			continue
		}
		n, _ := slices.BinarySearchFunc(ends, j, func(l *link, j int) int { return l.b - j })
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = &link{pair: pair{i, j}}
		if n > 0 {
			ends[n].previous = ends[n-1]
		}
	}
	if len(ends) == 0 {
		return nil
	}
	var chain []pair
	for l := ends[len(ends)-1]; l != nil; l = l.previous {
		chain = append(chain, l.pair)
	}
	slices.Reverse(chain)
	return chain
}

// onlyAt returns the position of each text, or -1 for one that occurs more than once.
func onlyAt(texts []string) map[string]int {
	at := make(map[string]int, len(texts))
	for i, text := range texts {
		if _, seen := at[text]; seen {
			i = -1
		}
		at[text] = i
	}
	return at
}

// IsAlike reports whether the two files share more than half of their known lines, as a renamed file does.
func (c Comparison) IsAlike() bool {
	shared := len(c.Old.lines)
	for _, e := range c.edits {
		shared -= e.End - e.Start
	}
	return 2*shared > max(len(c.Old.lines), len(c.New.lines))
}

// A Status says what a later revision did to a finding's lines.
type Status string

// The statuses.
const (
	Unchanged Status = "unchanged"
	Changed   Status = "changed"
	Removed   Status = "removed"
	// Unknown means that too little of the file is known to tell.
	Unknown Status = "unknown"
)

// Follow returns what became of some lines of the old file and, if they are
// [Unchanged] or [Changed], where they are in the new one.
func (c Comparison) Follow(p Place) (Place, Status) {
	from, to, ok := c.Old.span(p)
	if !ok {
		return Place{}, Unknown
	}
	newFrom, newTo, status := from, to, Unchanged
	for _, e := range c.edits {
		if e.Start >= to {
			break
		}
		if e.End <= from {
			newFrom, newTo = from+e.ReplEnd-e.End, to+e.ReplEnd-e.End
			continue
		}
		if status != Unknown {
			status = Changed
		}
		if slices.ContainsFunc(c.Old.lines[e.Start:e.End], line.isGap) || slices.ContainsFunc(c.New.lines[e.ReplStart:e.ReplEnd], line.isGap) {
			status = Unknown
		}
		if e.End-e.Start == e.ReplEnd-e.ReplStart {
			continue // Line for line, so the place keeps its shape.
		}
		if e.Start <= from {
			newFrom = e.ReplStart
		}
		newTo = e.ReplEnd + max(0, to-e.End)
	}
	if status != Unchanged {
		if at, moved := c.movedTo(from, to); moved {
			newFrom, newTo, status = at, at+to-from, Unchanged
		}
	}
	switch {
	case status == Unknown:
		return Place{}, Unknown
	case newFrom >= newTo:
		return Place{}, Removed
	}
	return Place{p.Path, c.New.lines[newFrom].number, c.New.lines[newTo-1].number}, status
}

// movedTo returns where a stretch of the old file's lines is in the new one, if each has it just once.
func (c Comparison) movedTo(from, to int) (int, bool) {
	before, after := joined(c.Old.lines), joined(c.New.lines)
	wanted := joined(c.Old.lines[from:to])
	at := strings.Index(after, wanted)
	if at < 0 || strings.LastIndex(after, wanted) != at || strings.Index(before, wanted) != strings.LastIndex(before, wanted) {
		return 0, false
	}
	position := strings.Count(after[:at], "\x00") // too large if a line holds a NUL itself
	return position, position+to-from <= len(c.New.lines)
}

// joined returns lines with a NUL around each, so that only whole lines match.
func joined(lines []line) string {
	return "\x00" + strings.Join(texts(lines, ""), "\x00") + "\x00"
}
