package tools

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/home"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/paste"
)

func ledgerFamily() family {
	return family{
		toolset: "ledger",
		verbs: []verb{
			define("ledger_propose", screensItself, propose),
			define("ledger_review", screensItself, review),
			define("ledger_verify", readOnly, verify),
			define("ledger_import", idempotent|screensItself, importEntry),
			define("ledger_show", readOnly, show),
			define("ledger_apply", readOnly, apply),
			define("ledger_land", destructive|idempotent|screensItself, land),
			define("ledger_list", readOnly, list),
			define("ledger_sync", idempotent|openWorld, syncMirrors),
		},
		brief: briefProposals,
	}
}

// Keys returns the person's keys and trust.
func (s *Session) Keys() (home.Home, error) {
	dir, err := s.Home()
	return home.Home{Dir: dir, KeyFile: s.config.Key}, err
}

// reader judges entries as the person does now. It has no store, so it needs no project.
func (s *Session) reader() (ledger.Ledger, error) {
	keys, err := s.Keys()
	if err != nil {
		return ledger.Ledger{}, err
	}
	trust, err := keys.Trust()
	trust.Require = s.config.RequireTrusted
	return ledger.Ledger{Trust: trust, Cache: held[ledger.Cache](s)}, err
}

// Ledger returns the project's entries, judged as the person does now.
func (s *Session) Ledger() (ledger.Ledger, error) {
	project, err := s.Project()
	if err != nil {
		return ledger.Ledger{}, err
	}
	l, err := s.reader()
	l.Store = project.Store
	return l, err
}

// verifiedInbox lists the project's ledger and its mirrors.
func (s *Session) verifiedInbox() (*ledger.Listing, error) {
	l, err := s.Ledger()
	if err != nil {
		return nil, err
	}
	return l.Inbox()
}

// entrySource names an entry, in one of four ways.
type entrySource struct {
	Entry jsontext.Value `json:"entry"`
	Text  *string        `json:"text"`
	File  string         `json:"file"`
	ID    string         `json:"id"`
}

type entryKey struct{}

// WithEntry gives a tool its entry as the bytes that a command read, which need not be text.
func WithEntry(ctx context.Context, data []byte) context.Context {
	return context.WithValue(ctx, entryKey{}, data)
}

// openEntry verifies the entry that source names. The entry is nil unless the
// report is OK; an error means that there was nothing to verify.
func (c *call) openEntry(ctx context.Context, source entrySource) (*kernel.Entry, kernel.Report, error) {
	data, given := ctx.Value(entryKey{}).([]byte)
	if source.Text != nil && *source.Text == "" && (source.Entry != nil || source.File+source.ID != "") {
		source.Text = nil // some models fill in every argument
	}
	if howMany(given, source.Entry != nil, source.Text != nil, source.File != "", source.ID != "") != 1 {
		return nil, kernel.Report{}, fault.Invalid("Name the entry in one way.", "give exactly one of id, entry, text and file")
	}
	if source.ID != "" {
		return c.openByID(source.ID)
	}
	l, err := c.reader()
	switch {
	case err != nil:
	case source.File != "":
		data, err = readEntryFile(c.fromRoot(source.File))
	case source.Entry != nil:
		data = source.Entry
	case source.Text != nil:
		data = []byte(*source.Text)
	}
	if err != nil {
		return nil, kernel.Report{}, err
	}
	entry, report := kernel.Verify(data, l.Trust)
	return entry, report, nil
}

func (s *Session) openByID(id string) (*kernel.Entry, kernel.Report, error) {
	l, err := s.Ledger()
	if err != nil {
		return nil, kernel.Report{}, err
	}
	row, err := l.Find(id)
	if err != nil {
		return nil, kernel.Report{}, err
	}
	entry, report := l.Open(row)
	return entry, report, nil
}

// fromRoot places a tool's relative path at the project's root, wherever its
// server was started. A command's stays relative to the working directory.
func (c *call) fromRoot(path string) string {
	if project, err := c.Project(); err == nil && c.bounded && !filepath.IsAbs(path) {
		return filepath.Join(project.Root, path)
	}
	return path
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

// short returns text on one line and bounded.
func short(text string) string {
	return frame.Clip(frame.Defuse(frame.Line(frame.Clip(text, maxLabel))), maxLabel)
}

// isName reports whether what stands in a name's place is too brief to be a message.
func isName(text string) bool {
	const mostWords = 4
	return len(text) <= maxLabel && len(strings.Fields(text)) <= mostWords
}
