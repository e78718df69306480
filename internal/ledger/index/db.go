// Package index holds the tables of a ledger's index, in SQLite. It knows nothing
// of entries: package ledger says what goes in, and checks what comes out.
//
// The index is a cache, so nothing is synced. A process that is killed leaves it
// whole, and after a power cut it may have to be made again.
package index

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Version changes with the tables, or with what is put in them.
const Version = "1"

const schema = `
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (seq INTEGER PRIMARY KEY, folder TEXT, name TEXT, stamp INTEGER, sum INTEGER,
	id TEXT, concerns TEXT, record INTEGER, failing INTEGER, UNIQUE (folder, name));
CREATE INDEX IF NOT EXISTS files_id ON files (id);
CREATE INDEX IF NOT EXISTS files_concerns ON files (concerns) WHERE concerns <> '';
CREATE INDEX IF NOT EXISTS files_failing ON files (seq) WHERE failing;
CREATE TABLE IF NOT EXISTS changes (id TEXT PRIMARY KEY, change TEXT) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS changes_change ON changes (change);
CREATE TABLE IF NOT EXISTS groups (seq INTEGER PRIMARY KEY, list TEXT, sender TEXT, recipient TEXT, note TEXT, size INTEGER,
	UNIQUE (list, sender, recipient, note));
CREATE TABLE IF NOT EXISTS members (id TEXT, grp INTEGER, item TEXT, created TEXT, PRIMARY KEY (id, grp, item)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS members_order ON members (grp, created, id);
CREATE TABLE IF NOT EXISTS read (id TEXT PRIMARY KEY) WITHOUT ROWID;`

// A DB is one index. It is not safe for concurrent use.
//
// After a statement fails, the others of that transaction do nothing and return
// zero values, and [DB.Read] or [DB.Write] returns the failure.
type DB struct {
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	err        error
}

// Open opens the index in a file, which it creates if need be. With no path, the index is in memory.
func Open(path string) (*DB, error) {
	source := ":memory:"
	if path != "" {
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		source = (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
			"_pragma": {"busy_timeout(10000)", "synchronous(OFF)", "cache_size(-32000)"},
		}.Encode()}).String()
	}
	pool, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	db := &DB{pool: pool, conn: conn, statements: map[string]*sql.Stmt{}}
	var tables int
	db.each("PRAGMA schema_version", nil, []any{&tables}, func() {})
	if err = db.err; err == nil && tables == 0 {
		err = db.Write(func() { _, db.err = conn.ExecContext(context.Background(), schema) })
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// Close releases the index.
func (db *DB) Close() {
	for _, statement := range db.statements {
		_ = statement.Close()
	}
	_, _ = db.conn.Close(), db.pool.Close()
}

// IsDamage reports whether an error could come from what the file holds, and not from being unable to use it now.
func IsDamage(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return true
	}
	switch failure.Code() & 0xff {
	case codes.SQLITE_BUSY, codes.SQLITE_FULL, codes.SQLITE_NOMEM:
		return false
	}
	return true
}

// Read runs work on one state of the index.
func (db *DB) Read(work func()) error { return db.transact("BEGIN", work) }

// Write runs work while no other process writes, and keeps all of its changes or none.
func (db *DB) Write(work func()) error { return db.transact("BEGIN IMMEDIATE", work) }

func (db *DB) transact(begin string, work func()) error {
	db.err = nil
	db.exec(begin)
	if db.err == nil {
		work()
	}
	db.exec("COMMIT")
	if db.err != nil {
		_, _ = db.conn.ExecContext(context.Background(), "ROLLBACK")
	}
	return db.err
}

func (db *DB) prepare(query string) *sql.Stmt {
	if db.err == nil && db.statements[query] == nil {
		var statement *sql.Stmt
		if statement, db.err = db.conn.PrepareContext(context.Background(), query); db.err == nil {
			db.statements[query] = statement
		}
	}
	return db.statements[query]
}

func (db *DB) exec(query string, args ...any) {
	if statement := db.prepare(query); db.err == nil {
		_, db.err = statement.Exec(args...)
	}
}

// each scans each row of a query into some variables, and calls visit.
func (db *DB) each(query string, args, into []any, visit func()) {
	statement := db.prepare(query)
	if db.err != nil {
		return
	}
	rows, err := statement.Query(args...)
	if err != nil {
		db.err = err
		return
	}
	defer rows.Close()
	for rows.Next() {
		if db.err = rows.Scan(into...); db.err != nil {
			return
		}
		visit()
	}
	db.err = rows.Err()
}

// texts returns the one column of a query.
func (db *DB) texts(query string, args ...any) (all []string) {
	var text string
	db.each(query, args, []any{&text}, func() { all = append(all, text) })
	return all
}

// Marks returns the named numbers that say how far the index has got.
func (db *DB) Marks() map[string]int64 {
	var name string
	var value int64
	marks := map[string]int64{}
	db.each("SELECT name, value FROM marks", nil, []any{&name, &value}, func() { marks[name] = value })
	return marks
}

// SetMarks replaces all the marks.
func (db *DB) SetMarks(marks map[string]int64) {
	db.exec("DELETE FROM marks")
	for name, value := range marks {
		db.exec("INSERT INTO marks VALUES (?, ?)", name, value)
	}
}

// Clear empties the index.
func (db *DB) Clear() {
	for _, table := range []string{"marks", "files", "changes", "groups", "members", "read"} {
		db.exec("DELETE FROM " + table)
	}
}
