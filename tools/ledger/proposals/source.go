// Package proposals opens, signs and saves the entries that the ledger's verbs act on.
package proposals

import (
	"io"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/paste"
)

// FailedChecks returns the checks of a report that did not pass.
func FailedChecks(report kernel.Report) []kernel.Failure {
	if report.Failure == nil {
		return nil
	}
	failure := *report.Failure
	failure.Detail = frame.Clip(failure.Detail, 1000)
	return []kernel.Failure{failure}
}

// EntrySource names an entry, in exactly one way.
type EntrySource struct {
	Entry jsontext.Value `json:"entry"`
	Text  *string        `json:"text"`
	File  string         `json:"file"`
	ID    string         `json:"id"`
	// Data is the entry as a command read it, which need not be text.
	Data []byte `json:"-"`
}

// Open verifies the entry that source names. The entry is nil unless the
// report is OK; an error means that there was nothing to verify.
func Open(c *verb.Call, source EntrySource) (*kernel.Entry, kernel.Report, error) {
	data := source.Data
	if source.Text != nil && *source.Text == "" && (source.Entry != nil || source.File+source.ID != "") {
		source.Text = nil // some models fill in every argument
	}
	if verb.HowMany(data != nil, source.Entry != nil, source.Text != nil, source.File != "", source.ID != "") != 1 {
		return nil, kernel.Report{}, fault.Invalid("Name the entry in one way.", "give exactly one of id, entry, text and file")
	}
	if source.ID != "" {
		return c.Entry(source.ID)
	}
	open := c.Verifier
	if c.InProject() {
		open = c.Ledger // whose receipts tell if a retired key still vouches for the entry
	}
	l, err := open()
	switch {
	case err != nil:
	case source.File != "":
		data, err = readEntryFile(c.Path(source.File))
	case source.Entry != nil:
		data = source.Entry
	case source.Text != nil:
		data = []byte(*source.Text)
	}
	if err != nil {
		return nil, kernel.Report{}, err
	}
	entry, report := kernel.Verify(data, l.Judge())
	return entry, report, nil
}

// HeldChange returns the project's verified proposal with the given id, or the start of it, and all that bears on it.
func HeldChange(c *verb.Call, id string) (*kernel.Entry, *ledger.Change, error) {
	entry, report, err := c.Proposal(id)
	if err != nil {
		return nil, nil, err
	}
	l, err := c.Ledger()
	if err != nil {
		return nil, nil, err
	}
	change, err := l.Change(entry, report)
	return entry, change, err
}

func readEntryFile(name string) ([]byte, error) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, fault.New(fault.NotFound, "file: %q is not a file that can be read", name).WithHint("Name the entry's file, or give its id.")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, paste.MaxBytes+1))
}
