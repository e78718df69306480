package worktree

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
)

// allLines stands for the lines of a conflict that is about a whole file.
const allLines = "all"

// Conflict is a place where a proposal and the changes since its base disagree.
type Conflict struct {
	File   string `json:"file"`
	Lines  string `json:"lines"` // "12", "12-20" or "all", in the file as it is now
	Reason string `json:"reason"`
}

func (c Conflict) String() string {
	if c.Lines == allLines {
		return fmt.Sprintf("%s (%s)", c.File, c.Reason)
	}
	return fmt.Sprintf("%s:%s (%s)", c.File, c.Lines, c.Reason)
}

// ConflictError is the refusal of a merge that has conflicts.
type ConflictError struct{ Conflicts []Conflict }

func (e *ConflictError) Error() string { return e.Unwrap().Error() }

func (e *ConflictError) places() string {
	places := make([]string, len(e.Conflicts))
	for i, c := range e.Conflicts {
		places[i] = c.String()
	}
	return frame.Summary(places)
}

// Unwrap returns the [patch.Drifted] refusal.
func (e *ConflictError) Unwrap() error {
	return fault.New(patch.Drifted, "nothing was changed, because the proposal conflicts with changes made since its base: %s", e.places()).
		WithHint("Ask the author for a revision (ledger_propose with revises) against the current files, or read it with ledger_show and make the change by hand.")
}

// conflictsOf describes a failed merge from the records of "git ls-files
// --unmerged" and the lines that git marked in each file.
func conflictsOf(unmerged []string, marked map[string][]string, v *versions) []Conflict {
	stages := map[string]string{} // 1 is the base, 2 ours and 3 theirs
	for _, record := range unmerged {
		about, name, _ := strings.Cut(record, "\t")
		stages[name] += about[len(about)-1:]
	}
	if len(stages) == 0 { // git marks no file when it cannot tell where a folder went.
		for _, c := range v.proposed {
			if c.Old == nil || c.New == nil {
				stages[c.Name] = ""
			}
		}
	}
	var conflicts []Conflict
	for _, name := range slices.Sorted(maps.Keys(stages)) {
		lines := marked[name]
		if len(lines) == 0 {
			lines = []string{allLines}
		}
		// Where a folder is in a file's way, git moves the file aside and names its side.
		file := name
		if i := strings.LastIndexByte(name, '~'); i > 0 && (name[i:] == "~HEAD" || strings.HasSuffix(name, " ("+subject+")")) {
			file = name[:i]
		}
		for _, at := range lines {
			conflicts = append(conflicts, Conflict{patch.Label(file), at, conflictReason(stages[name])})
		}
	}
	return slices.Compact(conflicts)
}

func conflictReason(stages string) string {
	switch stages {
	case "123":
		return "changed on both sides"
	case "23":
		return "added on both sides"
	case "13":
		return "deleted here, changed by the proposal"
	case "12":
		return "changed here, deleted by the proposal"
	}
	return "its name, folder or kind changed on one side"
}
