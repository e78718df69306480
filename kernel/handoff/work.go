package handoff

import (
	"strings"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// MaxWork is the most bytes that a packet's work may take as JSON. A body is
// escaped again on its way to a hub, and must still fit one request.
const MaxWork = 1536 << 10

// Work is the sender's unpushed commits and uncommitted edits, as one diff.
type Work struct {
	Diff string `json:"diff"`
	// Base is the commit that Diff starts from, or "" if there was none yet.
	Base string `json:"base,omitzero"`
	// Commits are those that Diff includes, oldest first: each one's short id and subject.
	Commits []string `json:"commits,omitempty"`
	// LeftOut names the sender's changes that Diff lacks, each with the reason.
	LeftOut []string `json:"left_out,omitempty"`
}

// Check refuses work that may not be sent, and returns what it counts against [MaxWork],
// which is 0 for none. It does not parse the diff, so that a hub never decodes one.
func (w *Work) Check() (size int, _ error) {
	if w == nil {
		return 0, nil
	}
	encoded, err := json.Marshal(w)
	size = len(encoded)
	switch {
	case size > MaxWork:
		return size, fault.New(fault.TooLarge, "work: it has %d KB, over the limit of %d KB", (size+1023)>>10, MaxWork>>10).
			WithHint("Leave large files out of new_files, or push the commits: the work then starts after them.")
	case err != nil || !strings.HasPrefix(w.Diff, "diff --git "):
		return size, invalid("work: not a diff that git made")
	case w.Base != "" && (len(w.Base) < 40 || !isCommitID(w.Base)):
		return size, invalid("work: its base is not a commit's id")
	}
	return size, nil
}

func isCommitID(text string) bool {
	return len(text) <= 64 && strings.Trim(text, "0123456789abcdef") == ""
}

// Patch returns the work as a patch with its base.
func (w *Work) Patch() (*patch.Patch, error) {
	p, err := patch.Parse(w.Diff)
	if err != nil {
		return nil, err
	}
	p.Base = w.Base
	return p, p.Landable()
}

// A FileChange is what the work does to one file.
type FileChange struct {
	File   string `json:"file"`
	Change string `json:"change"` // added, deleted, renamed or modified
	From   string `json:"from,omitzero"`
	Binary bool   `json:"binary,omitzero"`
}

// Changes lists what a patch does, in the order of its diff.
func Changes(p *patch.Patch) []FileChange {
	var changes []FileChange
	for _, part := range p.Parts() {
		change := FileChange{File: patch.Label(part.Name()), Change: "modified", Binary: part.Binary}
		switch {
		case part.OldName == "" || part.Copied:
			change.Change = "added"
		case part.NewName == "":
			change.Change = "deleted"
		case part.OldName != part.NewName:
			change.Change, change.From = "renamed", patch.Label(part.OldName)
		}
		changes = append(changes, change)
	}
	return changes
}
