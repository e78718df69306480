package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	embedded "modernc.org/sqlite"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/filewatch"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
)

// The files of a journal, in its folder.
const (
	databaseFile = "journal.db"
	lockFile     = "journal.lock"
	wakeFile     = "journal.wake"
	sessionsDir  = "sessions"
)

// Open returns the journal in dir, which many processes may share. Nothing is
// created until the first write or wait; until then it reads as empty.
func Open(dir string, types []state.Reducer) *Journal {
	e := &sqlite{dir: dir, feed: newFeed()}
	return newJournal(e, e.feed, types)
}

type sqlite struct {
	dir  string
	feed *feed

	mu       sync.Mutex
	db       *sql.DB
	file     fs.FileInfo
	watcher  *filewatch.Watcher
	watched  bool // whether a watch has ever begun
	polling  bool // whether the wake file has gone, and its return is awaited
	closed   bool
	attended map[string]*filelock.Lock
}

var sqliteDialect = sync.OnceValue(func() *dialect {
	return &dialect{
		schema: func() string {
			return schema("{id}", "INTEGER", "{key}", "TEXT", "{bytes}", "BLOB", "{terms}", "TEXT", "{clustered}", "WITHOUT ROWID") + sqliteIndex +
				fmt.Sprintf("PRAGMA user_version = %d;", Format)
		},
		beginRead: "BEGIN", beginWrite: "BEGIN IMMEDIATE",
		format:  "PRAGMA user_version",
		prepare: true,
		terms:   "$11", termsText: "terms",
		match:     sqliteMatch,
		traceless: "INSERT INTO doc_terms (doc_terms, rank) VALUES ('secure-delete', $1)",
		clearDocs: []string{"DROP TRIGGER unindex_doc", "DELETE FROM docs", "INSERT INTO doc_terms (doc_terms) VALUES ('delete-all')", unindexTrigger},
		soundness: "PRAGMA quick_check(1)",
	}
})

// The kernel has split and folded the terms, so the tokenizer only finds the spaces.
const (
	sqliteIndex = `
CREATE VIRTUAL TABLE doc_terms USING fts5(terms, content=docs, content_rowid=id, detail=none, columnsize=0, tokenize=ascii);
INSERT INTO doc_terms (doc_terms, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER index_doc AFTER INSERT ON docs BEGIN
	INSERT INTO doc_terms (rowid, terms) VALUES (new.id, new.terms);
END;` + unindexTrigger + ";"
	unindexTrigger = `
CREATE TRIGGER unindex_doc AFTER DELETE ON docs BEGIN
	INSERT INTO doc_terms (doc_terms, rowid, terms) VALUES ('delete', old.id, old.terms);
END`
)

func sqliteMatch(m search.Match) (string, []any) {
	group := func(terms []string, operator string) string {
		return `("` + strings.Join(terms, `" `+operator+` "`) + `")`
	}
	expression := group(m.Any, "OR")
	if len(m.All) > 0 {
		expression = "(" + group(m.All, "AND") + " AND " + expression + ")"
	}
	if len(m.NotAll) > 0 {
		expression += " NOT " + group(m.NotAll, "AND")
	}
	return `doc_terms CROSS JOIN docs ON id = doc_terms.rowid WHERE doc_terms MATCH $1 AND doc_terms.rowid < $2 AND kind <> ''
		ORDER BY doc_terms.rowid DESC LIMIT ` + limitArgument("$3"), []any{expression, m.Before, m.Limit}
}

func (s *sqlite) String() string          { return s.path(databaseFile) }
func (s *sqlite) path(name string) string { return filepath.Join(s.dir, name) }
func (*sqlite) dialect() *dialect         { return sqliteDialect() }

func openSQLite(path string, options url.Values) (*sql.DB, error) {
	// As in SQLite's own builds, a commit syncs the data and not its timestamps, where the system can.
	_, _ = embedded.Fdatasync(true)
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	options["_pragma"] = []string{"busy_timeout(10000)", "synchronous(FULL)", "fullfsync(ON)", "secure_delete(ON)"}
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	return sql.Open("sqlite", source.String())
}

// database looks at the file each time, so that nothing is acknowledged into a
// store that has been removed or restored meanwhile.
func (s *sqlite) database(ctx context.Context, create bool) (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := os.Stat(s.String())
	if errors.Is(err, fs.ErrNotExist) {
		if !create {
			return nil, nil
		}
		if err = s.create(ctx); err == nil {
			file, err = os.Stat(s.String())
		}
	}
	if err != nil || s.db != nil && os.SameFile(file, s.file) {
		return s.db, err
	}
	if s.db != nil {
		_ = s.db.Close()
	}
	s.file = file
	s.db, err = openSQLite(s.String(), url.Values{"mode": {"rw"}})
	return s.db, err
}

// create runs under the write lock. It builds the database in memory and gives
// it its name only when whole, so no reader or later writer meets half of one.
func (s *sqlite) create(ctx context.Context) error {
	image, err := emptyDatabase(ctx)
	if err != nil {
		return err
	}
	folder, err := tree.Open(s.dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	// SQLite would apply a removed database's log to the new one.
	for _, leftover := range []string{databaseFile + "-wal", databaseFile + "-shm"} {
		if err := folder.Remove(leftover); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return folder.Create(databaseFile, image, 0o600)
}

func emptyDatabase(ctx context.Context) (image []byte, err error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	c, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if _, err := c.ExecContext(ctx, sqliteDialect().schema()); err != nil {
		return nil, err
	}
	err = c.Raw(func(driver any) error {
		image, err = driver.(interface{ Serialize() ([]byte, error) }).Serialize()
		return err
	})
	if err != nil {
		return nil, err
	}
	// These two header bytes put a database in WAL mode (sqlite.org/fileformat.html, 1.3.3).
	image[18], image[19] = 2, 2
	return image, nil
}

// committed finishes an erasure: the text lives on in old frames of the
// write-ahead log until that is emptied. If a long reader is in the way, or a
// kill, the next write tries again.
func (s *sqlite) committed(t *txn) error {
	if !t.unscrubbed {
		return nil
	}
	if !t.erased {
		t.exec("PRAGMA busy_timeout = 0")
		defer t.exec("PRAGMA busy_timeout = 10000")
	}
	var busy, frames, copied int
	if t.row("PRAGMA wal_checkpoint(TRUNCATE)", nil, &busy, &frames, &copied) && busy == 0 {
		t.exec("DELETE FROM unscrubbed")
	} else if t.erased {
		return errors.New("the text is erased, but a long read keeps it in the write-ahead log until the next write after that")
	}
	return nil
}

func (s *sqlite) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for session, lock := range s.attended {
		lock.Release()
		_ = os.Remove(s.sessionFile(session))
	}
	s.attended, s.closed = nil, true
	if s.watcher != nil {
		go s.watcher.Close() // the kernel takes milliseconds over this
		s.watcher = nil
	}
	if s.db == nil {
		return nil
	}
	db := s.db
	s.db = nil
	return db.Close()
}
