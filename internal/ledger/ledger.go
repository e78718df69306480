// Package ledger keeps a project's entries as files in its store:
//
//	ledger/                what the project minted or imported
//	records/               what became of proposals
//	mirrors/NAME/          our copy of what a mirror has held, in the same two folders
//	receipts/              when each entry came, who minted it, and whether it may leave
//	verdicts-read          the reviews that their proposals' authors have been given
//	verdicts-given/        who has been shown which reviews of each proposal
//	index/                 a cache of where to look; see [Index]
//	quarantine/            files that a person set aside; never read
//
// The first three make up the inbox. An entry is saved as <id>.json, and a saved
// file is never rewritten: other bytes for the same name go to <id>.2.json and
// so on. Nothing is believed for where it lies. Every read verifies.
package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
)

// Codes of failures that only a folder can have.
const (
	DirUnreadable = "ledger-dir-unreadable"
	NotRegular    = "ledger-entry-not-regular"
	Unreadable    = "ledger-entry-unreadable"
)

// Ledger is the entries in one store, as one reader judges them.
type Ledger struct {
	Store string
	Trust kernel.Trust
	Cache *Cache // optional
	Index *Index // optional: without it, each use of the index opens it anew
	// History, if set, reads the journal, for entries that have no receipt.
	History func() (*History, error)
}

// Judge returns the ledger's trust, completed with when the store got each
// entry. It reads each file of receipts once, so use it for one piece of work.
func (l Ledger) Judge() kernel.Trust {
	trust := l.Trust
	if l.Store == "" {
		return trust
	}
	receipts := sync.OnceValue(func() *Receipts {
		_ = l.upgrade() // an entry with no receipt is simply not vouched for
		return l.receipts()
	})
	trust.HeldSince = func(r kernel.Report) (time.Time, bool) {
		receipt, _ := receipts().Of(r)
		return receipt.At, !receipt.At.IsZero()
	}
	return trust
}

// Dir is the folder of the entries that the project minted or imported.
func (l Ledger) Dir() string { return filepath.Join(l.Store, "ledger") }

// RecordsDir is the folder of the records that the project made.
func (l Ledger) RecordsDir() string { return RecordsBeside(l.Dir()) }

// RecordsBeside returns the folder of records that goes with a folder of entries.
func RecordsBeside(dir string) string { return filepath.Join(filepath.Dir(dir), "records") }

// Mirrors is the folder that holds a folder for each mirror.
func (l Ledger) Mirrors() string { return filepath.Join(l.Store, "mirrors") }

// MirrorDir is the folder of our copies of a mirror's entries.
func (l Ledger) MirrorDir(name string) string { return filepath.Join(l.Mirrors(), name, "ledger") }

// Dirs returns the inbox's folders of entries, the project's own first.
func (l Ledger) Dirs() ([]string, error) {
	mirrors, err := os.ReadDir(l.Mirrors())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	dirs := []string{l.Dir()}
	for _, m := range mirrors {
		if m.IsDir() {
			dirs = append(dirs, l.MirrorDir(m.Name()))
		}
	}
	return dirs, nil
}

// Save puts a verified entry or record in the project's ledger and returns its file once
// that is on disk. If a copy that shows as much is there, added is false. An
// entry that would fail the inbox, by its signer or by sharing an id, is refused.
//
// The receipt gets route, and by if the entry was minted here. An entry that
// the project has had before keeps the receipt that it had.
func (l Ledger) Save(entry *kernel.Entry, route Route, by *agent.Identity) (file string, added bool, err error) {
	data, err := entry.Encode()
	if err != nil {
		return "", false, err
	}
	isRecord, dir := entry.Kind == kernel.Record, l.Dir()
	if isRecord {
		dir = l.RecordsDir()
	}
	copies, err := l.named(entry.ID, isRecord)
	if err != nil {
		return "", false, err
	}
	ours := l.Judge().Judge(l.Cache.Inspect(data, isRecord))
	if f := ours.Failure; f != nil && f.Code == kernel.UntrustedSigner {
		return "", false, fault.From(ours.Err()).WithHint("%s", l.otherKeysHint(ours.From))
	}
	if err := collision(ours, copies); err != nil {
		return "", false, err
	}
	if _, follows := l.followed(ours); follows || isRecord {
		route = Stays // a review or a record never leaves without its proposal
	}
	for _, c := range copies {
		if c.OK() && c.Digest == ours.Digest && c.TargetDigest == ours.TargetDigest && !ours.Signer.Outranks(c.Signer) {
			return c.Path(), false, nil
		}
		if c.Whole() && c.Digest == ours.Digest && l.owns(c) {
			route, by = "", nil // a better signature decides nothing anew
		}
	}
	if err := l.upgrade(); err != nil {
		return "", false, err
	}
	folder, err := tree.Make(dir, 0o700)
	if err != nil {
		return "", false, err
	}
	defer folder.Close()
	if err := l.BeginReadList(); err != nil {
		return "", false, err
	}
	// The receipt is readable before the entry is, and the two reach the disk side by
	// side. If a power cut keeps only the entry, that has no receipt, and so stays.
	synced, err := l.appendReceipts(newLine(ours, Receipt{At: time.Now(), Route: route, By: by}))
	if err != nil {
		return "", false, err
	}
	name, err := l.put(folder, dir, entry.ID, data)
	if err = errors.Join(err, synced()); err != nil {
		return "", false, err
	}
	return filepath.Join(dir, name), true, nil
}

// owns reports whether a row is of the project's own ledger, and not only of a mirror.
func (l Ledger) owns(row Row) bool {
	return slices.Contains(row.Dirs, l.Dir()) || row.Record && slices.Contains(row.Dirs, l.RecordsDir())
}

// put is [Put] in one of the store's own folders, logged for the index. The file
// is prepared outside the folder, so that the folder changes only once.
func (l Ledger) put(folder *tree.Tree, dir, id string, data []byte) (name string, err error) {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return Put(folder, id, data) // a link may lead to another disk
	}
	store, err := tree.Open(l.Store)
	if err != nil {
		return "", err
	}
	defer store.Close()
	store.Scratch, store.Placing = ".", l.logged
	name, err = Put(store, filepath.Base(dir)+"/"+id, data)
	return filepath.Base(name), err
}

// Put writes data under the first name for stem that is free or already holds it.
func Put(folder *tree.Tree, stem string, data []byte) (name string, err error) {
	for n := 1; ; n++ {
		name = FileName(stem, n)
		if err := folder.Create(name, data, 0o600); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		if there, err := folder.Read(name, paste.MaxBytes); err == nil && bytes.Equal(there, data) {
			return name, nil
		}
	}
}

// FileName returns the nth name, counting from 1, that an entry's file may have.
func FileName(stem string, n int) string {
	if n == 1 {
		return stem + ".json"
	}
	return fmt.Sprintf("%s.%d.json", stem, n)
}

// IsJSON reports whether a file of this name is read as an entry.
func IsJSON(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }
