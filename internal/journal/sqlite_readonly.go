package journal

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"

	embedded "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"ledger-mcp/internal/filelock"
)

// This file reads a journal whose folder cannot be written, as in a client's sandbox. SQLite
// does that by itself while some process keeps the write-ahead log, but cannot make a missing one.

// cannotMakeLog reports whether err is SQLite's failure to make that log.
func cannotMakeLog(err error) bool {
	failure, ok := errors.AsType[*embedded.Error](err)
	return ok && (failure.Code() == codes.SQLITE_CANTOPEN || failure.Code() == codes.SQLITE_READONLY_DIRECTORY)
}

// connectReadOnly returns a connection for one transaction. It holds off writers
// until it is discarded, so a database with no log cannot change and needs none.
func (s *sqlite) connectReadOnly(ctx context.Context) (*conn, error) {
	waiting, cancel := awaitingWriter(ctx)
	defer cancel()
	lock, err := filelock.Share(waiting, s.path(lockFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	c, err := s.connectAsFound(ctx)
	if cannotMakeLog(err) { // The last writer took its log away as it closed, and no other can have begun one.
		c, err = s.connectAsFound(ctx)
	}
	if err != nil {
		lock.Release()
		return nil, err
	}
	c.release = func() {
		_ = c.db.Close()
		lock.Release()
	}
	return c, nil
}

// connectAsFound reads through the log if one has appeared, and otherwise the database alone.
func (s *sqlite) connectAsFound(ctx context.Context) (c *conn, err error) {
	options := url.Values{"mode": {"ro"}}
	if log, err := os.Stat(s.String() + "-wal"); errors.Is(err, fs.ErrNotExist) || err == nil && log.Size() == 0 {
		options.Set("immutable", "1")
	}
	var db *sql.DB
	if db, err = openSQLite(s.String(), options); err != nil {
		return nil, err
	}
	if c, err = connect(ctx, db, s.dialect()); err != nil {
		_ = db.Close()
	}
	return c, err
}
