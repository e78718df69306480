package journal

import (
	"context"
	"database/sql"
	"errors"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// txn is one transaction. It implements [state.Store]: its first error is
// kept in err, and every statement after that does nothing.
type txn struct {
	ctx     context.Context
	journal *Journal
	sql     *dialect
	conn    *conn // nil on a store that does not exist, which reads as empty
	write   bool
	open    bool
	err     error

	// log is where events are read: t itself, except in a check's replay.
	log       *txn
	replaying bool
	head      chain.Head
	// erased is set if this transaction erased a body, and unscrubbed if an
	// erased body may still be in a file.
	erased, unscrubbed bool

	cells         map[cell]string
	dirty         map[cell]struct{}
	read, written topics
}

var _ state.Store = (*txn)(nil)

func newTxn(ctx context.Context, j *Journal, write bool) *txn {
	t := &txn{ctx: ctx, journal: j, sql: j.engine.dialect(), write: write, open: true, cells: map[cell]string{}, dirty: map[cell]struct{}{}}
	if t.sql.prepare {
		// An embedded database does not hang, and watching a context costs a goroutine for each statement.
		t.ctx = context.Background()
	}
	t.log = t
	return t
}

func (t *txn) Fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *txn) exec(query string, args ...any) {
	if t.err == nil && t.conn != nil {
		t.Fail(t.conn.exec(t.ctx, query, args...))
	}
}

// change is exec for a statement that only a writer may run.
func (t *txn) change(query string, args ...any) {
	if !t.write {
		t.Fail(errors.New("a rule that only reads tried to write"))
	}
	t.exec(query, args...)
}

// each calls scan for every row that a query selects.
func (t *txn) each(query string, args []any, scan func(*sql.Rows) error) {
	if t.err != nil || t.conn == nil {
		return
	}
	rows, err := t.conn.query(t.ctx, query, args...)
	if err != nil {
		t.Fail(err)
		return
	}
	defer rows.Close()
	for t.err == nil && rows.Next() {
		t.Fail(scan(rows))
	}
	t.Fail(rows.Err())
}

// row scans the row that a query selects into columns, and reports whether there was one.
func (t *txn) row(query string, args []any, columns ...any) (found bool) {
	t.each(query, args, func(rows *sql.Rows) error {
		found = true
		return rows.Scan(columns...)
	})
	return found && t.err == nil
}

// loadHead starts a write, or a check: it refuses a newer format and finds the chain's end.
func (t *txn) loadHead() {
	var format int
	t.row(t.sql.format, nil, &format)
	if format > Format {
		t.Fail(fault.New(Newer, "the journal at %s has format %d, and this program writes format %d", t.journal, format, Format).
			WithHint("Upgrade ledger-mcp."))
	}
	t.row(`SELECT seq, hash, EXISTS (SELECT 1 FROM unscrubbed) FROM events ORDER BY seq DESC LIMIT 1`, nil,
		&t.head.Seq, &t.head.Hash, &t.unscrubbed)
}

func (t *txn) commit() {
	t.flush()
	if len(t.written) > 0 && t.err == nil {
		t.journal.engine.announce(t)
	}
	t.exec("COMMIT")
	if t.err == nil {
		t.open = false
		t.Fail(t.journal.engine.committed(t))
	}
}

// end rolls back what was not committed, and gives up the connection.
func (t *txn) end() {
	if t.conn == nil {
		return
	}
	if t.err != nil || t.conn.release != nil || t.open && t.conn.exec(t.ctx, "ROLLBACK") != nil {
		t.conn.discard()
	} else {
		t.journal.putIdle(t.conn)
	}
	t.conn = nil
}

func (t *txn) Apply(s state.Scope, e *chain.Event) {
	reducer, known := t.journal.reducers[e.Type]
	switch {
	case known && t.err == nil:
		reducer.Apply(t, s, e)
	case !known && !t.replaying && e.Seq == t.head.Seq:
		t.Fail(errors.New("the event type " + e.Type + " is not registered"))
	}
}

func (t *txn) Attend(session string)     { t.journal.engine.attend(t, session) }
func (t *txn) Alive(session string) bool { return t.journal.engine.alive(t, session) }
