package ledger

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger/index"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// readList is the store's list of the reviews that are no news, an id to a line.
// It is no part of the index, which can be made again from it.
const readList = "verdicts-read"

func (l Ledger) readSize() int64 {
	info, err := os.Stat(filepath.Join(l.Store, readList))
	if err != nil {
		return absent
	}
	return info.Size()
}

// BeginReadList makes the list of read verdicts, if there is none, with all that the
// store has: those came before anything counted them. Call it before adding a review.
func (l Ledger) BeginReadList() error {
	if l.readSize() != absent {
		return nil
	}
	inbox, err := Ledger{Store: l.Store, Cache: l.Cache}.Inbox()
	if err != nil {
		return err
	}
	var text []byte
	for _, row := range inbox.Rows {
		if row.Whole() && row.Kind == kernel.Review {
			text = append(text, row.ID+"\n"...)
		}
	}
	store, err := tree.Open(l.Store)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := store.Create(readList, text, 0o600); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// MarkRead notes that reader has been given the verdicts on some proposals. Only a
// proposal's author waits for them, so the proposals of others are passed over.
// The note is not synced: if it is lost, a verdict is announced once more.
func (l Ledger) MarkRead(reader string, proposals ...*rounds.Proposal) error {
	var ids []string
	for _, p := range proposals {
		if p.From != reader {
			continue
		}
		for _, review := range slices.Concat(p.Reviews, p.LoneSignoffs) {
			ids = append(ids, review.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	now, err := l.survey()
	if err != nil || now.marks[readMark] == absent {
		return err
	}
	var text []byte
	if err := l.withIndex(func(x *Index) error {
		return l.read(x, now, nil, func() {
			text = nil
			for _, id := range slices.DeleteFunc(slices.Clone(ids), x.db.IsRead) {
				text = append(text, "\n"+id+"\n"...) // the first newline ends a line that a crash cut short
			}
		})
	}); err != nil || text == nil {
		return err
	}
	return appendTo(filepath.Join(l.Store, readList), text)
}

// takeReadList gives the index the list from an offset on, and adds the proposals
// concerned to touched. It returns the offset to go on from, or absent if there is no list.
func (l Ledger) takeReadList(db *index.DB, offset int64, touched map[string]bool) int64 {
	file, err := os.Open(filepath.Join(l.Store, readList))
	if err != nil {
		return absent
	}
	defer file.Close()
	offset = max(offset, 0)
	text, _ := io.ReadAll(io.NewSectionReader(file, offset, 1<<40)) // the rest is taken next time
	for id := range strings.FieldsSeq(string(text)) {
		db.MarkRead(id)
		if !touched[id] {
			for _, f := range db.FilesAbout(id) {
				touched[f.Concerns] = true
			}
		}
	}
	return offset + int64(len(text))
}
