package ledger

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"ledger-mcp/kernel"
)

// upgrade gives receipts to the entries of a store that has none yet.
func (l Ledger) upgrade() error {
	if _, err := os.Stat(l.receiptsDir()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return l.adoptAll()
}

func (l Ledger) adoptAll() error {
	// The signers do not matter here, and judging them could need the receipts.
	inbox, err := Ledger{Store: l.Store, Cache: l.Cache}.Inbox()
	if err != nil {
		return err
	}
	_, err = l.Receipts(inbox)
	return err
}

// Receipts returns the receipts of the inbox's entries. Those that an earlier
// version saved have none: it decides them from the journal, and stores that.
// While the journal cannot be read they are left undecided, and so they stay.
func (l Ledger) Receipts(inbox *Listing) (*Receipts, error) {
	receipts := l.receipts()
	var missing []Row
	signatures := map[string][]string{} // by digest
	holds := map[string]bool{}
	for _, row := range inbox.files {
		if !row.Whole() {
			continue
		}
		holds[row.ID] = true
		receipt, err := receipts.Of(row.Report)
		if err != nil {
			return nil, err
		}
		if receipt.At.IsZero() || receipt.Route == "" && l.owns(row) {
			missing = append(missing, row)
		}
		if signature := SignatureOf(row.Report); !slices.Contains(signatures[row.Digest], signature) {
			signatures[row.Digest] = append(signatures[row.Digest], signature)
		}
	}
	if len(missing) == 0 || l.History == nil {
		return receipts, nil
	}
	history, err := l.History()
	if err != nil {
		return receipts, nil //nolint:nilerr // They are decided once the journal can be read.
	}
	lines := make([]line, len(missing))
	for i, row := range missing {
		receipt := Receipt{At: time.Now()}
		// The journal does not say which copy came when, and a retired key may have signed a later one.
		if saved, found := history.saved[row.Digest]; found && len(signatures[row.Digest]) == 1 {
			receipt.At = saved.at
		}
		if l.owns(row) {
			receipt.Route, receipt.By = history.route(row.Report, holds[row.Target]), history.author(row.Report, l.Trust.Own)
		}
		lines[i] = newLine(row.Report, receipt)
	}
	return l.receipts(), l.storeReceipts(lines)
}

// Receipt returns the receipt of one whole entry, decided as by [Ledger.Receipts]
// if need be. Its Route is empty only if the project's own ledger lacks the entry.
func (l Ledger) Receipt(entry kernel.Report) (Receipt, error) {
	receipt, err := l.receipts().Of(entry)
	if err != nil || receipt.Route != "" {
		return receipt, err
	}
	copies, err := l.named(entry.ID, entry.Kind == kernel.Record)
	if err == nil && len(copies) == 0 {
		copies, err = l.mentioning(entry.ID)
	}
	own := slices.IndexFunc(copies, func(c Row) bool { return l.owns(c) && c.Whole() && c.Digest == entry.Digest })
	if err != nil || own < 0 {
		return receipt, err
	}
	if err := l.adoptAll(); err != nil {
		return receipt, err
	}
	receipt, err = l.receipts().Of(entry)
	if receipt.Route == "" {
		var unread History
		receipt.Route, receipt.By = InDoubt, unread.author(copies[own].Report, l.Trust.Own)
	}
	return receipt, err
}
