package proposals

import (
	"context"
	"path/filepath"
	"time"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/activity"
)

// LockRecords has the project's processes take turns, so that one can look for a record and then write it only once.
func LockRecords(ctx context.Context, c *verb.Call) (*filelock.Lock, error) {
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	store, err := tree.Make(project.Store, 0o700)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return filelock.Acquire(ctx, filepath.Join(project.Store, "records.lock"))
}

// MintRecord signs a record, saves it and logs it. It goes where its proposal goes.
func MintRecord(ctx context.Context, c *verb.Call, draft kernel.RecordDraft, signer kernel.Author) (*kernel.Entry, error) {
	record, err := kernel.NewRecord(draft, signer, time.Now())
	if err != nil {
		return nil, err
	}
	_, _, err = Save(ctx, c, record, ledger.Stays, activity.Minted)
	return record, err
}

// RecordNotes says what is left to do for others to learn of a record about a proposal.
func RecordNotes(c *verb.Call, proposal *kernel.Entry) []string {
	if SavedRoute(c, proposal).GoesAtOnce() {
		return []string{NotSentYet}
	}
	return nil
}

// Codes that more than one verb gives.
const (
	CodeLanded          = "ledger-landed"
	CodeInboxUnverified = "ledger-inbox-unverified"
)
