package journal

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"ledger-mcp/kernel/search"
)

// dialect is the SQL that the engines do not share.
type dialect struct {
	schema                func() string
	beginRead, beginWrite string
	// format selects the store's format version.
	format string
	// prepare is set where the driver does not cache statements itself.
	prepare bool
	// terms is the value stored for a document's space-separated terms, $11, and
	// termsText reads it back as that.
	terms, termsText string
	// match selects documents: the conditions and order, given their arguments.
	match func(m search.Match) (clause string, args []any)
	// traceless, if set, says with $1 whether a deleted document's terms leave the index at once.
	traceless string
	// clearDocs empties the search index.
	clearDocs []string
	// soundness, if set, selects "ok" or what is wrong with the database file.
	soundness string
}

// conn is one connection, with the statements that it has prepared.
type conn struct {
	db       *sql.DB
	raw      *sql.Conn
	prepared map[string]*sql.Stmt // nil if the driver caches
	release  func()               // set if it serves one transaction, and must then be discarded
}

func connect(ctx context.Context, db *sql.DB, d *dialect) (*conn, error) {
	raw, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	c := &conn{db: db, raw: raw}
	if d.prepare {
		c.prepared = map[string]*sql.Stmt{}
	}
	return c, nil
}

func (c *conn) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := c.prepared[query]; ok {
		return stmt, nil
	}
	stmt, err := c.raw.PrepareContext(ctx, query)
	if err == nil {
		c.prepared[query] = stmt
	}
	return stmt, err
}

func (c *conn) exec(ctx context.Context, query string, args ...any) error {
	if c.prepared == nil {
		_, err := c.raw.ExecContext(ctx, query, args...)
		return err
	}
	stmt, err := c.statement(ctx, query)
	if err == nil {
		_, err = stmt.ExecContext(ctx, args...)
	}
	return err
}

func (c *conn) query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if c.prepared == nil {
		return c.raw.QueryContext(ctx, query, args...)
	}
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args...)
}

// discard closes the connection itself, which rolls back whatever it had begun.
func (c *conn) discard() {
	for _, stmt := range c.prepared {
		_ = stmt.Close()
	}
	_ = c.raw.Raw(func(any) error { return driver.ErrBadConn })
	if c.release != nil {
		c.release()
	}
}
