package journal

import (
	"context"
	"errors"
	"time"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// Heartbeat is how often a remote process says that it is alive. After three missed, it is not.
const Heartbeat = 10 * time.Second

// beating knows the processes of a hub's members, which hold no lock here, by their heartbeats.
type beating struct{}

func (beating) attend(t *txn, session string) {
	t.change(`INSERT INTO presence VALUES ($1, $2) ON CONFLICT (session) DO UPDATE SET until = excluded.until`,
		session, string(chain.At(time.Now().Add(3*Heartbeat))))
}

func (beating) alive(t *txn, session string) bool {
	return t.row(`SELECT 1 FROM presence WHERE session = $1 AND until > $2`, []any{session, string(chain.At(time.Now()))}, new(int))
}

// Depart says that a remote session has ended, and forgets those that fell silent.
func (j *Journal) Depart(ctx context.Context, session string) error {
	return j.transact(ctx, true, func(t *txn) error {
		t.change(`DELETE FROM presence WHERE session = $1 OR until < $2`, session, string(chain.At(time.Now())))
		noteDeparture(t, session)
		return nil
	})
}

// served is a SQLite journal behind one hub process. Every write that anyone
// waits for is its own, so it wakes exactly the waiters that a write concerns.
type served struct {
	*sqlite
	sole *filelock.Lock
}

// OpenServed returns a hub's journal in dir, unless another process serves it.
func OpenServed(dir string, types []state.Reducer) (*Journal, error) {
	e := served{sqlite: &sqlite{dir: dir, feed: newFeed()}}
	if err := e.makeFolder(); err != nil {
		return nil, err
	}
	var err error
	e.sole, err = filelock.Try(e.path("serving.lock"))
	if errors.Is(err, filelock.ErrHeld) {
		return nil, fault.New(Unavailable, "a hub is already serving %s", e).WithHint("Stop it first. Only PostgreSQL takes several hub processes.")
	}
	if err != nil {
		return nil, err
	}
	return newJournal(e, e.feed, types), nil
}

func (served) announce(*txn)                              {}
func (served) listen(context.Context, bool) (bool, error) { return false, nil }
func (served) attend(t *txn, session string)              { beating{}.attend(t, session) }
func (served) alive(t *txn, session string) bool          { return beating{}.alive(t, session) }

func (s served) close() error {
	defer s.sole.Release()
	return s.sqlite.close()
}

func (s served) committed(t *txn) error {
	if len(t.written) > 0 {
		s.feed.publish(t.written)
	}
	return s.sqlite.committed(t)
}
