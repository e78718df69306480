package journal

import (
	"errors"
	"testing"

	"ledger-mcp/internal/filelock"
)

func TestAReadOnlyConnectionSeesEachCommitAndHoldsOffWriters(t *testing.T) {
	j := Open(t.TempDir(), nil)
	store := j.engine.(*sqlite)
	if err := j.transact(t.Context(), true, func(tx *txn) error { tx.change("PRAGMA application_id = 7"); return nil }); err != nil {
		t.Fatal(err)
	}
	for _, place := range []string{"the log", "the database"} {
		c, err := store.connectReadOnly(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var id int
		if err := c.raw.QueryRowContext(t.Context(), "PRAGMA application_id").Scan(&id); err != nil || id != 7 {
			t.Errorf("read %d from %s: %v", id, place, err)
		}
		if _, err := filelock.Try(store.path(lockFile)); !errors.Is(err, filelock.ErrHeld) {
			t.Errorf("a writer got its turn: %v", err)
		}
		c.discard()
		lock, err := filelock.Try(store.path(lockFile))
		lock.Release()
		if err := errors.Join(err, j.Close()); err != nil { // Closing moves the log into the database.
			t.Fatal(err)
		}
	}
}
