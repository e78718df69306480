package ledger

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"ledger-mcp/internal/filewatch"
)

// pollInterval is how often Follow looks for a folder that it cannot watch yet.
const pollInterval = 200 * time.Millisecond

// Follow calls changed once it listens, and after each change to a file of the
// inbox or of the other folders. It returns when ctx ends or the watch fails.
// It never makes the store, so a project that is deleted meanwhile stays deleted.
func (l Ledger) Follow(ctx context.Context, changed func(), others ...string) error {
	watcher := filewatch.New()
	defer watcher.Close()
	var before existing
	for event := true; ; {
		now := l.existing()
		if now.store && !before.store {
			// The store itself changes with every event, so it is these that are watched.
			// They are made only as it appears: any that go later are being deleted.
			_, _, _ = os.Mkdir(l.Dir(), 0o700), os.Mkdir(l.RecordsDir(), 0o700), os.Mkdir(l.Mirrors(), 0o700)
			now = l.existing()
		}
		if event || now != before {
			if err := l.watch(watcher, others); err != nil {
				return err
			}
			changed()
		}
		var poll <-chan time.Time
		before = now
		if !now.entries || !now.records || !now.mirrors {
			poll = time.After(pollInterval)
		}
		select {
		case _, event = <-watcher.Changes():
		case <-poll:
			event = false
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// existing says which of a ledger's folders exist, and the one that holds them.
type existing struct{ project, store, entries, records, mirrors bool }

func (l Ledger) existing() existing {
	exists := func(dir string) bool {
		_, err := os.Stat(dir)
		return err == nil
	}
	return existing{exists(filepath.Dir(l.Store)), exists(l.Store), exists(l.Dir()), exists(l.RecordsDir()), exists(l.Mirrors())}
}

// watch adds each folder before it looks inside, so that none is made unseen.
func (l Ledger) watch(watcher *filewatch.Watcher, others []string) error {
	add := func(dirs ...string) (err error) {
		for _, dir := range dirs {
			if failure := watcher.Add(dir); !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
		return err
	}
	if err := errors.Join(add(l.Dir(), l.RecordsDir(), l.Mirrors()), add(others...)); err != nil {
		return err
	}
	dirs, err := l.Dirs()
	if err != nil {
		return err
	}
	for _, dir := range dirs[1:] {
		err = errors.Join(err, add(filepath.Dir(dir), dir, RecordsBeside(dir)))
	}
	return err
}
