package proposals

import (
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// HeldUp is the status of an open proposal while a file that could be its rejection fails to verify.
const HeldUp = "held"

// Status sums a proposal up in one word for a person: its resolution while it is open, and then its state.
// It is never "approved" while the proposal is held up, or while one of the rejections stands against it.
func Status(p *rounds.Proposal, rejections []*kernel.Report, heldUp bool) string {
	switch {
	case p.State() != rounds.Open:
	case heldUp:
		return HeldUp
	case p.Standing.Resolution == kernel.Approved && len(rejections) > 0:
		return string(kernel.Contested)
	}
	return p.Status()
}

// A FailedFile is a file of the inbox that does not verify.
type FailedFile struct {
	kernel.Failure
	File string `json:"file"`
}

// FailedFiles describes the first few of some failing rows.
func FailedFiles(rows []ledger.Row) []FailedFile {
	var files []FailedFile
	for _, row := range verb.First(rows, verb.ShortList) {
		files = append(files, FailedFile{*row.Failure, row.Path()})
	}
	return files
}
