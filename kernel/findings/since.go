package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/kernel/patch"
)

// A Revision is the parts of one proposal's diff.
type Revision []patch.Part

// Files returns the names at which a finding on r may start.
func (r Revision) Files() []string {
	var names []string
	for _, part := range r {
		names = append(names, part.Name())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Part returns the part that leaves the named file as proposed, and whether no other touches that file.
func (r Revision) Part(name string) (last patch.Part, found, alone bool) {
	count := 0
	for _, part := range r {
		if part.Name() == name {
			last, count = part, count+1
		}
	}
	return last, count > 0, count == 1
}

// Counterpart returns what r does to the file that a part of another revision
// starts from, or makes. If r leaves that file alone, the part says so.
func (r Revision) Counterpart(other patch.Part) (part patch.Part, found bool) {
	if i := slices.IndexFunc(r, func(part patch.Part) bool { return subject(part) == subject(other) }); i >= 0 {
		return r[i], true
	}
	return untouched(other), false
}

// subject tells apart the files that a diff is about, whatever it renames them to.
func subject(part patch.Part) string {
	if part.OldName == "" || part.Copied {
		return "+" + part.NewName
	}
	return "=" + part.OldName
}

// untouched returns a part that leaves alone the file that part changes, or does not make the one that it makes.
func untouched(part patch.Part) patch.Part {
	if part.Copied {
		return patch.Part{}
	}
	return patch.Part{OldName: part.OldName, NewName: part.OldName, OldID: part.OldID, NewID: part.OldID, OldMode: part.OldMode, NewMode: part.OldMode}
}

// A Delta is what changed between two revisions, as far as their diffs alone show it.
type Delta struct {
	Diff string
	// These name the files for which that could not be worked out. Diff has the
	// later revision's whole change to those in Whole. Those in Shifted have the same
	// hunks in both, and those in Dropped are only in the earlier one.
	Whole, Shifted, Dropped []string
}

// IsExact reports whether every file could be worked out.
func (d Delta) IsExact() bool { return len(d.Whole)+len(d.Shifted)+len(d.Dropped) == 0 }

// Since compares two revisions. SameStart says that both were made from the same
// files. Otherwise only a file's blob id can show that.
func Since(before, after Revision, sameStart bool) Delta {
	var subjects []string
	sides := map[string][2]Revision{}
	for side, revision := range []Revision{after, before} {
		for _, part := range revision {
			both, seen := sides[subject(part)]
			if !seen {
				subjects = append(subjects, subject(part))
			}
			both[side] = append(both[side], part)
			sides[subject(part)] = both
		}
	}
	var d Delta
	var out strings.Builder
	for _, key := range subjects {
		later, earlier := sides[key][0], sides[key][1]
		switch diff, exact := between(earlier, later, sameStart); {
		case exact:
			out.WriteString(diff)
		case len(later) == 0:
			d.Dropped = append(d.Dropped, patch.Label(earlier[0].Name()))
		case slices.EqualFunc(earlier, later, sameHunks):
			d.Shifted = append(d.Shifted, patch.Label(later[0].Name()))
		default:
			d.Whole = append(d.Whole, patch.Label(later[0].Name()))
			out.WriteString(later.Text())
		}
	}
	d.Diff = out.String()
	return d
}

// Text returns r as a diff for reading.
func (r Revision) Text() string {
	var out strings.Builder
	for _, part := range r {
		out.WriteString(part.Text)
	}
	return out.String()
}

func sameHunks(a, b patch.Part) bool {
	return a.NewName == b.NewName && a.NewMode == b.NewMode && !a.Binary && !b.Binary &&
		slices.EqualFunc(a.Hunks, b.Hunks, func(x, y patch.Hunk) bool { return x.Old == y.Old && x.New == y.New })
}

// SameStart reports whether two parts show by themselves that they start from the same content.
func SameStart(a, b patch.Part) bool {
	return a.OldName == b.OldName && (a.OldName == "" || a.OldID != "" && b.OldID != "" && !differ(a.OldID, b.OldID))
}

// between returns the diff from what some parts make of one file to what others do, if they show that.
func between(earlier, later Revision, sameStart bool) (diff string, exact bool) {
	switch {
	case len(earlier) == 0:
		return later.Text(), true
	case sameStart && earlier.Text() == later.Text():
		return "", true
	case len(earlier) > 1 || len(later) > 1:
		return "", false
	}
	a := earlier[0]
	b, found := later.Counterpart(a)
	if !sameStart && (!found || !SameStart(a, b)) || a.OldName != b.OldName || differ(a.OldID, b.OldID) {
		return "", false
	}
	if a.Binary || b.Binary {
		body := "Binary files differ\n"
		if a.NewID != "" && a.NewID == b.NewID {
			body = ""
		}
		return header(a, b, body), true
	}
	c, ok := CompareParts(a, b)
	body := c.hunks()
	if body != "" {
		body = fmt.Sprintf("--- %s\n+++ %s\n%s", sideName("a/", a.NewName), sideName("b/", b.NewName), body)
	}
	return header(a, b, body), ok
}

// header puts before body the lines with which git would start the diff from a's result to b's.
// It returns "" if the two are the same.
func header(a, b patch.Part, body string) string {
	base := cmp.Or(a.OldMode, b.OldMode, patch.Regular)
	var lines string
	switch from, to := cmp.Or(a.NewMode, base), cmp.Or(b.NewMode, base); {
	case a.NewName == "" && b.NewName == "":
		return ""
	case a.NewName == "":
		lines = fmt.Sprintf("new file mode %o\n", to)
	case b.NewName == "":
		lines = fmt.Sprintf("deleted file mode %o\n", from)
	case from != to:
		lines = fmt.Sprintf("old mode %o\nnew mode %o\n", from, to)
	}
	from, to := cmp.Or(a.NewName, b.NewName), cmp.Or(b.NewName, a.NewName)
	if from != to {
		lines += fmt.Sprintf("rename from %s\nrename to %s\n", sideName("", from), sideName("", to))
	}
	if lines+body == "" {
		return ""
	}
	return fmt.Sprintf("diff --git %s %s\n%s%s", sideName("a/", from), sideName("b/", to), lines, body)
}

// sideName spells a file's name in a header, in quotes if it needs escapes.
func sideName(prefix, name string) string {
	if name == "" {
		return "/dev/null"
	}
	if quoted := strconv.Quote(prefix + name); len(quoted) > len(prefix+name)+2 {
		return quoted
	}
	return prefix + name
}

// contextLines is how many unchanged lines a hunk shows on each side, where they are known.
const contextLines = 3

// hunks returns c's edits as the hunks of a unified diff. No edit may hold a gap.
func (c Comparison) hunks() string {
	var out strings.Builder
	before, after := c.Old.lines, c.New.lines
	for edits := c.edits; len(edits) > 0; {
		n := 1
		for ; n < len(edits); n++ {
			if apart := before[edits[n-1].End:edits[n].Start]; len(apart) > 2*contextLines || slices.ContainsFunc(apart, line.isGap) {
				break
			}
		}
		first, last := edits[0], edits[n-1]
		above := runs(before[max(0, first.Start-contextLines):first.Start])
		lead, trail := len(above[len(above)-1]), len(runs(before[last.End:min(len(before), last.End+contextLines)])[0])
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", hunkRange(before, first.Start-lead, last.End+trail), hunkRange(after, first.ReplStart-lead, last.ReplEnd+trail))
		at := first.Start - lead
		for _, e := range edits[:n] {
			writeLines(&out, ' ', before[at:e.Start])
			writeLines(&out, '-', before[e.Start:e.End])
			writeLines(&out, '+', after[e.ReplStart:e.ReplEnd])
			at = e.End
		}
		writeLines(&out, ' ', before[at:at+trail])
		edits = edits[n:]
	}
	return out.String()
}

// hunkRange numbers lines[from:to] as a hunk's header does: no lines go by the one before them.
func hunkRange(lines []line, from, to int) string {
	switch {
	case from < to:
		return fmt.Sprintf("%d,%d", lines[from].number, to-from)
	case from < len(lines):
		return fmt.Sprintf("%d,0", lines[from].number-1)
	case from > 0:
		return fmt.Sprintf("%d,0", lines[from-1].number)
	}
	return "0,0"
}

func writeLines(out *strings.Builder, mark byte, lines []line) {
	for _, l := range lines {
		out.WriteByte(mark)
		out.WriteString(l.text)
		if !strings.HasSuffix(l.text, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
