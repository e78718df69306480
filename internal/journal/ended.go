package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ledger-mcp/kernel/chain"
)

// This file is how a journal knows when a process ended.

const (
	// lastSeenDir has a file for each watched session, whose time is when its process last ran.
	lastSeenDir = "last-seen"
	// pulse is how often a watched process sets that time. A file lock shows that
	// a process has died, but not when, and one that is killed cannot say.
	pulse = 2 * time.Second
	// endsKept is how long the time of an end is kept, which is longer than any lease.
	endsKept = 25 * time.Hour
)

func (t *txn) Watch(session string) { t.journal.engine.watchEnd(t, session) }

func (t *txn) Ended(session string) chain.Time {
	if at := t.journal.engine.ended(t, session); !at.IsZero() {
		return chain.At(at)
	}
	return ""
}

func (s *sqlite) lastSeenFile(session string) string {
	return filepath.Join(s.dir, lastSeenDir, filepath.Base(session))
}

// watchEnd starts the session's pulse unless it has one, and forgets ends of long ago. It runs under the write lock.
func (s *sqlite) watchEnd(t *txn, session string) {
	file := s.lastSeenFile(session)
	if _, err := os.Stat(file); err == nil {
		return
	}
	t.Fail(os.MkdirAll(filepath.Dir(file), 0o700))
	others, _ := os.ReadDir(filepath.Dir(file))
	for _, other := range others {
		if at := s.ended(t, other.Name()); !at.IsZero() && time.Since(at) > endsKept {
			_ = os.Remove(s.lastSeenFile(other.Name()))
		}
	}
	t.Fail(os.WriteFile(file, nil, 0o600))
	go s.keepTouching(file)
}

// keepTouching sets a file's time at each pulse, until the journal is closed or the file is gone.
func (s *sqlite) keepTouching(file string) {
	for range time.Tick(pulse) {
		s.mu.Lock()
		closed := s.closed
		s.mu.Unlock()
		if closed || errors.Is(os.Chtimes(file, time.Time{}, time.Now()), fs.ErrNotExist) {
			return
		}
	}
}

// ended gives the latest time at which the process can have ended.
func (s *sqlite) ended(t *txn, session string) time.Time {
	if s.alive(t, session) {
		return time.Time{}
	}
	info, err := os.Stat(s.lastSeenFile(session))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().Add(pulse)
}

// departed names the row of the presence table that says when a remote session
// left. The row lapses endsKept after that, and goes with those that fell silent.
func departed(session string) string { return session + " departed" }

func noteDeparture(t *txn, session string) {
	t.change(`INSERT INTO presence VALUES ($1, $2) ON CONFLICT (session) DO NOTHING`, departed(session), string(chain.At(time.Now().Add(endsKept))))
}

// watchEnd has nothing to do: a remote process that attends says when it leaves.
func (beating) watchEnd(*txn, string) {}

func (beating) ended(t *txn, session string) time.Time {
	var until string
	if !t.row(`SELECT until FROM presence WHERE session = $1`, []any{departed(session)}, &until) {
		return time.Time{}
	}
	return chain.Time(until).Std().Add(-endsKept)
}

func (served) watchEnd(*txn, string)                  {}
func (served) ended(t *txn, session string) time.Time { return beating{}.ended(t, session) }
