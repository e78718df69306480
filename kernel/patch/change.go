package patch

import (
	"slices"
	"strings"

	"ledger-mcp/kernel/digest"
)

// ChangeID identifies what a diff changes, as `git patch-id` does: two diffs have
// the same one if they remove and add the same text in the same files, whatever
// their line numbers, context and white space. It is "" for a diff that names no file.
func (p *Patch) ChangeID() string {
	if len(p.sections) == 0 {
		return ""
	}
	files := make([]string, len(p.sections))
	for i, s := range p.sections {
		var removed, added []byte
		for _, h := range s.hunks {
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
