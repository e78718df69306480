// Package filewatch tells when files or folders change. The system tells it,
// within limits that all of a user's programs share: Linux allows 128 inotify
// instances by default. What the system cannot watch is polled.
package filewatch

import (
	"errors"
	"io/fs"
	"os"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// A Change is what happened to a watched file, or to a file in a watched folder.
type Change int

// The kinds of [Change]. A closed channel gives the first.
const (
	Other   Change = iota // it was made, removed or renamed, or changes were lost
	Written               // it is the same file, and may have other content
)

// A Watcher watches the paths that were added to it.
type Watcher struct {
	changes chan Change
	system  *fsnotify.Watcher // nil if the system had none to give
	done    chan struct{}
	senders sync.WaitGroup

	mu     sync.Mutex
	polled map[string]bool
	closed bool
}

// New returns a watcher of nothing.
func New() *Watcher {
	system, _ := fsnotify.NewWatcher() // without one, everything is polled
	return newWatcher(system)
}

func newWatcher(system *fsnotify.Watcher) *Watcher {
	w := &Watcher{changes: make(chan Change), system: system, done: make(chan struct{}), polled: map[string]bool{}}
	if system != nil {
		w.senders.Go(w.relay)
	}
	return w
}

// Changes gives a value after each change, and now and then without one. [Watcher.Close] closes it.
func (w *Watcher) Changes() <-chan Change { return w.changes }

// Add watches a file, or the files in a folder, until that is removed. Adding it again does nothing.
func (w *Watcher) Add(path string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.polled[path] || w.closed {
		return nil
	}
	if w.system != nil {
		if err := w.system.Add(path); err == nil || errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	first := stampOf(path, info)
	w.polled[path] = true
	w.senders.Go(func() { w.poll(path, info, first) })
	return nil
}

// Close ends the watch. It may be called more than once.
func (w *Watcher) Close() {
	w.mu.Lock()
	again := w.closed
	w.closed = true
	w.mu.Unlock()
	if again {
		return
	}
	close(w.done)
	w.senders.Wait()
	close(w.changes)
	if w.system != nil {
		_ = w.system.Close() // nothing was written
	}
}

func (w *Watcher) send(change Change) {
	select {
	case w.changes <- change:
	case <-w.done:
	}
}

func (w *Watcher) relay() {
	for {
		change := Other
		select {
		case event := <-w.system.Events:
			if event.Has(fsnotify.Write) {
				change = Written
			}
		case <-w.system.Errors: // as when the system's queue overflows
		case <-w.done:
			return
		}
		w.send(change)
	}
}
