package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/filewatch"
	"ledger-mcp/internal/tree"
)

// This file is how the processes that share a SQLite journal take turns, wake
// each other and see each other die. Each rests on a file lock, which the
// system releases however its holder ends.

const pollInterval = 200 * time.Millisecond

// lock queues on a file lock. SQLite's own would have writers sleep and retry.
func (s *sqlite) lock(ctx context.Context) (func(), error) {
	ctx, cancel := awaitingWriter(ctx)
	defer cancel()
	lock, err := filelock.Acquire(ctx, s.path(lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.makeFolder(); err == nil {
			lock, err = filelock.Acquire(ctx, s.path(lockFile))
		}
	}
	return lock.Release, err
}

// settle returns once the write under way, if any, has ended.
func (s *sqlite) settle(ctx context.Context) error {
	ctx, cancel := awaitingWriter(ctx)
	defer cancel()
	lock, err := filelock.Share(ctx, s.path(lockFile))
	lock.Release()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

var errSlowWriter = fmt.Errorf("another process has been writing for %v", lockTimeout)

func awaitingWriter(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, lockTimeout, errSlowWriter)
}

func (s *sqlite) makeFolder() error {
	folder, err := tree.Make(s.dir, 0o700)
	if err != nil {
		return err
	}
	return folder.Close()
}

// announce comes before the commit, and those who hear it wait for the lock.
// So a writer that is killed just after its commit has still woken them.
func (s *sqlite) announce(t *txn) { t.Fail(s.touch([]byte{1})) }

func (s *sqlite) touch(content []byte) error {
	file, err := os.OpenFile(s.path(wakeFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (s *sqlite) listen(ctx context.Context, first bool) (bool, error) {
	started, err := s.watch()
	if err != nil || !started && !first {
		return false, err
	}
	return true, s.settle(ctx)
}

// watch starts the watcher, unless it is running. Only the first makes the store:
// one that has gone since is being deleted, perhaps with its project.
func (s *sqlite) watch() (started bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watcher != nil || s.polling {
		return false, nil
	}
	if _, missing := os.Stat(s.path(wakeFile)); missing != nil && !s.watched {
		if err := errors.Join(s.makeFolder(), s.touch(nil)); err != nil {
			return false, err
		}
	}
	s.watched = true
	watcher := filewatch.New()
	if err := watcher.Add(s.path(wakeFile)); err != nil {
		watcher.Close()
		if !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		s.polling = true
		go s.awaitWakeFile()
		return true, nil
	}
	s.watcher = watcher
	go s.relay(watcher)
	s.feed.publishEverything() // others may have read before this, and will find it running
	return true, nil
}

// awaitWakeFile wakes this process's waiters once a writer has made the store
// again, or the journal is closed. There is no file to watch until then.
func (s *sqlite) awaitWakeFile() {
	for missing := true; missing; {
		time.Sleep(pollInterval)
		_, err := os.Stat(s.path(wakeFile))
		s.mu.Lock()
		missing = errors.Is(err, fs.ErrNotExist) && !s.closed
		s.polling = missing
		s.mu.Unlock()
	}
	s.feed.publishEverything()
}

// relay wakes this process's waiters after each announced write. If the watch
// is lost, as when the store is removed, they wake too, and start another.
func (s *sqlite) relay(watcher *filewatch.Watcher) {
	for <-watcher.Changes() == filewatch.Written {
		if s.feed.waiters.Load() > 0 {
			_ = s.settle(context.Background()) // at worst, waiters look too early
			s.feed.publishEverything()
		}
	}
	s.mu.Lock()
	if s.watcher == watcher {
		s.watcher = nil
	}
	s.mu.Unlock()
	s.feed.publishEverything()
	watcher.Close()
}

// attend locks a file for the rest of this process. It runs under the write
// lock, so it can clear away the files of the dead without racing a newcomer.
func (s *sqlite) attend(t *txn, session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attended[session] != nil {
		return
	}
	t.Fail(os.MkdirAll(s.path(sessionsDir), 0o700))
	others, _ := os.ReadDir(s.path(sessionsDir))
	for _, other := range others {
		if !s.alive(t, other.Name()) {
			_ = os.Remove(s.sessionFile(other.Name()))
		}
	}
	// This waits only for another process's glance at whether the session is alive.
	lock, err := filelock.Acquire(context.Background(), s.sessionFile(session))
	t.Fail(err)
	if s.attended == nil {
		s.attended = map[string]*filelock.Lock{}
	}
	s.attended[session] = lock
}

func (s *sqlite) alive(t *txn, session string) bool {
	held, err := filelock.Held(s.sessionFile(session))
	t.Fail(err)
	return held
}

func (s *sqlite) sessionFile(session string) string {
	return filepath.Join(s.dir, sessionsDir, filepath.Base(session))
}
