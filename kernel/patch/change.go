package patch

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"ledger-mcp/kernel/digest"
)

// ChangeID identifies what a diff changes. Two diffs have the same one if they remove
// and add the same text in the same files, whatever their line numbers, context and
// white space. So it can also be that of a real fix. It is "" for a diff that names no file.
func (p *Patch) ChangeID() string {
	if len(p.sections) == 0 {
		return ""
	}
	files := make([]string, len(p.sections))
	var removed, added []byte
	for i, s := range p.sections {
		removed, added = removed[:0], added[:0]
		for _, h := range s.split().hunks {
			removed, added = appendChanged(removed, h.old, h.oldMarks), appendChanged(added, h.new, h.newMarks)
		}
		binary, executable := "", ""
		if s.forward != nil {
			binary = s.newID
		}
		if s.newMode != s.oldMode && s.newMode == Executable {
			executable = "x"
		}
		files[i] = digest.Parts(s.oldName, s.newName, executable, binary, string(removed), string(added))
	}
	slices.Sort(files)
	return digest.Parts(files...)
}

// appendChanged appends the lines of one side of a hunk that are not context, without their white space.
func appendChanged(out []byte, side string, marks []byte) []byte {
	i := 0
	for line := range strings.Lines(side) {
		if marks[i] != ' ' {
			for word := range strings.FieldsSeq(line) {
				out = append(out, word...)
			}
		}
		i++
	}
	return out
}

// IsIn reports whether file has been edited further from c.New and takes none of c back: it has
// the lines that c adds, in their order, and regains none that c removes. A change that adds no line leaves no such trace.
func (c Change) IsIn(file *File) bool {
	if c.New == nil || file == nil || file.Mode != c.New.Mode {
		return false
	}
	before, after, now := tallyLines(c.Old), tallyLines(c.New), tallyLines(file)
	for line, n := range before {
		if after[line] < n && now[line] > after[line] {
			return false
		}
	}
	adds, rest := false, slices.Collect(plainLines(file))
	for line := range plainLines(c.New) {
		if after[line] <= before[line] {
			continue
		}
		i := slices.Index(rest, line)
		if i < 0 {
			return false
		}
		adds, rest = adds || strings.TrimSpace(line) != "", rest[i+1:]
	}
	return adds
}

// plainLines yields a file's lines without their endings.
func plainLines(file *File) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(cmp.Or(file, &File{}).Data) {
			if !yield(strings.TrimRight(line, "\r\n")) {
				return
			}
		}
	}
}

// tallyLines returns how often each line occurs in file.
func tallyLines(file *File) map[string]int {
	counts := map[string]int{}
	for line := range plainLines(file) {
		counts[line]++
	}
	return counts
}
