// Package journal stores the event log and its projections, on SQLite or
// PostgreSQL. All of the module's SQL is here, and none of its rules: a rule is
// a kernel function, which an [Op] runs in one transaction.
//
// Writers take turns, so the chain has no gaps and a rule sees no concurrent
// change. An Op returns only once its events are on disk. A waiting Op holds no
// lock and no connection; it sleeps until something that it read has changed.
package journal

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// Format is the version of the tables that this program writes.
const Format = 1

// Codes of this package's refusals.
const (
	// Unavailable means that the store could not be read or written.
	Unavailable = "store-unavailable"
	// Newer means that a later version of the program has upgraded the store.
	Newer = "store-too-new"
	// KeyConflict means that an idempotency key came again with other arguments.
	KeyConflict = "key-conflict"
)

const (
	maxConnections = 6
	// lockTimeout is how long a writer waits for its turn.
	lockTimeout = 30 * time.Second
)

// engine is what differs between the databases.
type engine interface {
	// String names the store, without credentials.
	String() string
	dialect() *dialect
	// database returns the database, or nil if it does not exist and create is
	// false. It returns another if the store was replaced.
	database(ctx context.Context, create bool) (*sql.DB, error)
	// lock waits for this process's turn to write.
	lock(ctx context.Context) (unlock func(), err error)
	// announce, just before a commit, arranges for waiters to hear of it.
	announce(t *txn)
	// committed follows a commit, while the lock is still held.
	committed(t *txn) error
	// listen makes sure that every commit from now on reaches the feed; first
	// marks a waiter's first call. It reports whether one could have been missed.
	listen(ctx context.Context, first bool) (fresh bool, err error)
	attend(t *txn, session string)
	alive(t *txn, session string) bool
	watchEnd(t *txn, session string)
	ended(t *txn, session string) time.Time // zero unless it is known
	close() error
}

// Journal is one event log. It is safe for concurrent use.
type Journal struct {
	engine   engine
	reducers map[string]state.Reducer
	feed     *feed
	writer   chan struct{} // held by this process's one writer
	slots    chan struct{} // held by each reader

	mu   sync.Mutex
	idle []*conn
}

func newJournal(e engine, f *feed, types []state.Reducer) *Journal {
	j := &Journal{
		engine: e, feed: f, reducers: make(map[string]state.Reducer, len(types)),
		writer: make(chan struct{}, 1), slots: make(chan struct{}, maxConnections),
	}
	for _, t := range types {
		j.reducers[t.EventType()] = t
	}
	return j
}

// String names the store.
func (j *Journal) String() string { return j.engine.String() }

// Close releases the store.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, c := range j.idle {
		c.discard()
	}
	j.idle = nil
	return j.engine.close()
}

// transact runs work in a transaction, and commits what it wrote unless it fails.
func (j *Journal) transact(ctx context.Context, write bool, work func(*txn) error) error {
	leave, err := j.enter(ctx, write)
	if err != nil {
		return j.explain(err)
	}
	defer leave()
	t, err := j.begin(ctx, write)
	if err != nil {
		return j.explain(err)
	}
	defer t.end()
	if t.err == nil {
		err = work(t)
	}
	if err == nil && write {
		t.commit()
	}
	if t.err != nil {
		return j.explain(t.err)
	}
	return err
}

// enter waits for a reader's slot, or for the turn to write.
func (j *Journal) enter(ctx context.Context, write bool) (leave func(), err error) {
	queue := j.slots
	if write {
		queue = j.writer
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case queue <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	unlock := func() {}
	if write {
		if unlock, err = j.engine.lock(ctx); err != nil {
			<-queue
			return nil, err
		}
	}
	return func() { unlock(); <-queue }, nil
}

func (j *Journal) begin(ctx context.Context, write bool) (*txn, error) {
	t := newTxn(ctx, j, write)
	db, err := j.engine.database(ctx, write)
	if db == nil || err != nil {
		return t, err
	}
	statement := t.sql.beginRead
	if write {
		statement = t.sql.beginWrite
	}
	for {
		pooled := true
		if t.conn = j.takeIdle(db); t.conn == nil {
			pooled = false
			t.conn, err = connect(ctx, db, t.sql)
			if file, ok := j.engine.(*sqlite); ok && !write && cannotMakeLog(err) {
				t.conn, err = file.connectReadOnly(ctx)
			}
			if err != nil {
				return nil, err
			}
		}
		t.exec(statement)
		if t.err == nil {
			break
		}
		// The server may have closed an idle connection; a new one settles it.
		t.conn.discard()
		if !pooled {
			return nil, t.err
		}
		t.err = nil
	}
	if write {
		t.loadHead()
	}
	return t, nil
}

func (j *Journal) takeIdle(db *sql.DB) *conn {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.idle) > 0 {
		c := j.idle[len(j.idle)-1]
		j.idle = j.idle[:len(j.idle)-1]
		if c.db == db {
			return c
		}
		c.discard()
	}
	return nil
}

func (j *Journal) putIdle(c *conn) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.idle = append(j.idle, c)
}

// explain turns a database's error into a refusal that names the store.
func (j *Journal) explain(err error) error {
	if _, refusal := errors.AsType[*fault.Error](err); refusal || errors.Is(err, context.Canceled) {
		return err
	}
	return fault.New(Unavailable, "the journal at %s failed: %v", j.engine, err).
		WithHint("Check that the store is reachable, writable and has free space, then try again.")
}
