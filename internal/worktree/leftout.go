package worktree

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/patch"
)

// LeftOut is a changed file whose change, or part of it, a diff lacks.
type LeftOut struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

func (l LeftOut) String() string { return l.File + " (" + l.Reason + ")" }

// Why a change is left out.
const (
	notInFiles   = "not in files"
	notStaged    = "not staged"
	notCommitted = "not committed"
	inSubmodule  = "submodule"
	nestedRepo   = "nested worktree or repository"
	untracked    = "untracked"
)

// statusEntry is a path that "git status" reports.
type statusEntry struct {
	name                                     string
	unstaged, unmerged, untracked, submodule bool
}

// readStatus notes what is not committed, whatever the user's settings would hide.
func (c *capture) readStatus(ctx context.Context) error {
	records, err := git.Local(c.root).Records(ctx, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	fieldsOf := map[byte]int{'?': 2, '1': 9, 'u': 11} // the last is the name
	for _, record := range records {
		n := fieldsOf[record[0]]
		fields := strings.SplitN(record, " ", n)
		if n == 0 || len(fields) < n {
			continue
		}
		e := statusEntry{name: fields[n-1], untracked: record[0] == '?', unmerged: record[0] == 'u'}
		if !e.untracked {
			e.unstaged, e.submodule = !strings.HasSuffix(fields[1], "."), strings.HasPrefix(fields[2], "S")
		}
		c.status = append(c.status, e)
	}
	return err
}

// leftOut lists each change that the diff lacks, once. Untracked files come
// last, since they may be many and a result shows only the first.
func (c *capture) leftOut() []LeftOut {
	reasons := map[string]string{}
	for _, e := range c.status {
		switch {
		case c.added[e.name]:
		case e.submodule:
			reasons[e.name] = inSubmodule
		case e.untracked && strings.HasSuffix(e.name, "/"): // git does not look inside
			reasons[strings.TrimSuffix(e.name, "/")] = nestedRepo
		case e.untracked:
			reasons[e.name] = untracked
		case c.Source == fromIndex && e.unstaged:
			reasons[e.name] = notStaged
		case c.Source != fromIndex && c.Source != fromFiles:
			reasons[e.name] = notCommitted
		}
	}
	for _, l := range c.dropped {
		reasons[l.File] = l.Reason
	}
	var list []LeftOut
	for name, reason := range reasons {
		list = append(list, LeftOut{patch.Label(name), reason})
	}
	order := []string{notInFiles, notStaged, notCommitted, inSubmodule, nestedRepo, untracked}
	slices.SortFunc(list, func(a, b LeftOut) int {
		return cmp.Or(slices.Index(order, a.Reason)-slices.Index(order, b.Reason), strings.Compare(a.File, b.File))
	})
	return list
}
