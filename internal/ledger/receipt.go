package ledger

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/agent"
)

// A Receipt is what only this store knows of an entry. It is never sent.
//
// Receipts are lines of "ID JSON", appended to the file of receipts/ that is named
// by the id's first two digits. So one is found without reading the others, and
// any number are stored with at most 256 syncs. A damaged line is no receipt.
type Receipt struct {
	// At is when the store first had the entry with this signature, or zero if that is not known.
	At time.Time `json:"at,omitzero"`
	// Route is empty for an entry that only a mirror brought, or that is not decided yet.
	Route Route `json:"route,omitzero"`
	// Overruled is set if a person chose the route, or allowed the policy that changed it to OnCommit.
	Overruled bool `json:"-"`
	// By is nil unless the entry was minted in this store.
	By *agent.Identity `json:"by,omitzero"`
}

// A line says something of one entry. What is said first stands, unless a person overrules it.
type line struct {
	id        string
	Digest    string `json:"digest"`
	Signature string `json:"signature,omitzero"`
	Receipt
	Overrules bool `json:"overrules,omitzero"`
}

func newLine(r kernel.Report, receipt Receipt) line {
	receipt.At = receipt.At.UTC()
	return line{id: r.ID, Digest: r.Digest, Signature: SignatureOf(r), Receipt: receipt}
}

// SignatureOf tells apart the copies of a whole entry: by their key, and what that signed beside the digest.
func SignatureOf(r kernel.Report) string { return r.Signer.Key + r.TargetDigest }

func (l Ledger) receiptsDir() string { return filepath.Join(l.Store, "receipts") }

func receiptFile(id string) string { return id[len("ldg-"):][:2] }

// Receipts looks up receipts, reading each file once. It is safe for concurrent use.
type Receipts struct {
	dir   string
	mu    sync.Mutex
	files map[string]map[string][][]byte // the JSON of each line, by file and id
}

func (l Ledger) receipts() *Receipts {
	return &Receipts{dir: l.receiptsDir(), files: map[string]map[string][][]byte{}}
}

// Of returns the receipt of a whole entry, which is zero if it has none.
func (r *Receipts) Of(entry kernel.Report) (Receipt, error) {
	var receipt Receipt
	lines, err := r.lines(entry.ID)
	for _, data := range lines {
		var next line
		if json.Unmarshal(data, &next) != nil || next.Digest != entry.Digest {
			continue
		}
		if next.Signature == SignatureOf(entry) && !next.At.IsZero() && (receipt.At.IsZero() || next.At.Before(receipt.At)) {
			receipt.At = next.At
		}
		if receipt.Route == "" || next.Overrules {
			receipt.Route, receipt.Overruled = next.Route, next.Overrules
		}
		if receipt.By == nil {
			receipt.By = next.By
		}
	}
	return receipt, err
}

func (r *Receipts) lines(id string) ([][]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := receiptFile(id)
	if r.files[name] == nil {
		text, err := os.ReadFile(filepath.Join(r.dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		byID := map[string][][]byte{}
		for one := range bytes.Lines(text) {
			if of, data, found := bytes.Cut(one, []byte(" ")); found {
				byID[string(of)] = append(byID[string(of)], data)
			}
		}
		r.files[name] = byID
	}
	return r.files[name][id], nil
}

// NoteArrival stores that the whole entries among these are here now, unless that is known.
func (l Ledger) NoteArrival(entries []kernel.Report) error {
	receipts := l.receipts()
	var lines []line
	for _, entry := range entries {
		if !entry.OK() {
			continue
		}
		receipt, err := receipts.Of(entry)
		if err != nil {
			return err
		}
		if receipt.At.IsZero() {
			lines = append(lines, newLine(entry, Receipt{At: time.Now()}))
		}
	}
	return l.storeReceipts(lines)
}

// storeReceipts returns once the lines are on disk.
func (l Ledger) storeReceipts(lines []line) error {
	const writers = 16
	byFile := map[string][]line{}
	for _, one := range lines {
		byFile[receiptFile(one.id)] = append(byFile[receiptFile(one.id)], one)
	}
	var group errgroup.Group
	group.SetLimit(writers)
	for _, lines := range byFile {
		group.Go(func() error {
			synced, err := l.appendReceipts(lines...)
			if err != nil {
				return err
			}
			return synced()
		})
	}
	return group.Wait()
}

// appendReceipts adds lines that belong in one file. When it returns they can be
// read, and are on their way to the disk; synced waits for that.
func (l Ledger) appendReceipts(lines ...line) (synced func() error, err error) {
	var text []byte
	for _, one := range lines {
		data, err := json.Marshal(one)
		if err != nil {
			return nil, err
		}
		// A line starts with its newline, which ends any line that a crash cut short.
		text = append(append(text, "\n"+one.id+" "...), data...)
	}
	folder, err := tree.Make(l.receiptsDir(), 0o700)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	file, err := os.OpenFile(filepath.Join(l.receiptsDir(), receiptFile(lines[0].id)), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if _, err := file.Write(text); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	var group errgroup.Group
	group.Go(func() error { return errors.Join(file.Sync(), file.Close()) })
	group.Go(func() error { return tree.SyncFolder(l.receiptsDir()) }) // the file may be new
	return group.Wait, nil
}
