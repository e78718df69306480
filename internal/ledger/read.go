package ledger

import (
	"errors"
	"os"
	"path/filepath"

	"ledger-mcp/kernel/rounds"
)

// readFile is the list of the verdicts that are no news, an id to a line.
func (l Ledger) readFile() string { return filepath.Join(l.Store, "verdicts-read") }

// MarkRead notes that reader has been given the verdicts on some proposals. Only a
// proposal's author waits for them, so the proposals of others are passed over.
// The note is not synced: if it is lost, a verdict is announced once more.
func (l Ledger) MarkRead(reader string, proposals ...*rounds.Proposal) error {
	var text []byte
	for _, p := range proposals {
		if p.From != reader {
			continue
		}
		for _, review := range p.Reviews {
			text = append(text, review.ID+"\n"...)
		}
	}
	if len(text) == 0 {
		return nil
	}
	file, err := os.OpenFile(l.readFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
