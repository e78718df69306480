package patch

import (
	"fmt"
	"strings"
)

// ConflictLines reads p as a diff without context from some files to the result
// of a merge, whose conflict markers are markerSize characters long. For each
// file it returns the lines in conflict, such as "12" or "12-20", counted in
// the file before the merge. Where that has no lines, it gives the one above.
func (p *Patch) ConflictLines(markerSize int) map[string][]string {
	opening, middle := strings.Repeat("<", markerSize)+" ", strings.Repeat("=", markerSize)
	found := map[string][]string{}
	for _, s := range p.sections {
		first := 0 // of the conflict that is open, if any
		for _, h := range s.split().hunks {
			for line := range strings.Lines(h.new) {
				switch {
				case strings.HasPrefix(line, opening):
					first = h.oldAt + 1
				case first > 0 && strings.HasPrefix(line, middle):
					found[s.name()] = append(found[s.name()], lineRange(first, h.oldAt+len(h.oldMarks)))
					first = 0
				}
			}
		}
	}
	return found
}

func lineRange(first, last int) string {
	if first >= last {
		return fmt.Sprint(max(last, 1))
	}
	return fmt.Sprintf("%d-%d", first, last)
}
