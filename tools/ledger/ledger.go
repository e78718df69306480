// Package ledger has the verbs of proposals and reviews: minting, verifying, reading, exchanging and landing them.
package ledger

import (
	"io"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
)

// The family's tools.
var (
	Propose  = verb.NewTool("ledger_propose", verb.ScreensItself|verb.UsesTree, propose)
	Review   = verb.NewTool("ledger_review", verb.ScreensItself, review)
	Verify   = verb.NewTool("ledger_verify", verb.ReadOnly|verb.UsesTree, verify)
	Import   = verb.NewTool("ledger_import", verb.Idempotent|verb.ScreensItself|verb.UsesTree, importEntry)
	Show     = verb.NewTool("ledger_show", verb.ReadOnly|verb.UsesTree, show)
	Checkout = verb.NewTool("ledger_checkout", verb.UsesTree, checkout)
	Apply    = verb.NewTool("ledger_apply", verb.ReadOnly|verb.UsesTree, apply)
	Land     = verb.NewTool("ledger_land", verb.Destructive|verb.Idempotent|verb.ScreensItself|verb.UsesTree, landAndRecord)
	Withdraw = verb.NewTool("ledger_withdraw", verb.Idempotent|verb.ScreensItself, withdraw)
	List     = verb.NewTool("ledger_list", verb.ReadOnly, list)
	Sync     = verb.NewTool("ledger_sync", verb.Idempotent|verb.OpenWorld, syncMirrors)
)

// Family returns the toolset ledger.
func Family() verb.Family {
	return verb.Family{Toolset: "ledger", UnreadInStore: countUnread, Landed: recordLanding, Tools: []verb.AnyTool{Propose, Review, Verify, Import, Show, Checkout, Apply, Check, Land, Withdraw, List, Sync}}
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

// openEntry verifies the entry that source names. The entry is nil unless the
// report is OK; an error means that there was nothing to verify.
func openEntry(c *verb.Call, source EntrySource) (*kernel.Entry, kernel.Report, error) {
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
