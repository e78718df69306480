package filewatch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestTheSystemTells(t *testing.T) {
	w, file := New(), filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600), w.Add(file), os.WriteFile(file, []byte("x"), 0o600))
	for change := Other; change != Written; {
		change = <-w.Changes()
	}
	if err := w.Add(file + "-missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	w.Close()
	w.Close()
	if _, open := <-w.Changes(); open {
		t.Error("a change came after Close")
	}
}

// The clock here is synctest's, so nothing really waits.
func TestPolling(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	synctest.Test(t, func(t *testing.T) {
		w := newWatcher(nil)
		defer w.Close()
		want := func(what string, want Change, within time.Duration) {
			t.Helper()
			select {
			case got := <-w.Changes():
				if got != want {
					t.Errorf("%s: got %v, want %v", what, got, want)
				}
			case <-time.After(within + time.Millisecond):
				t.Fatalf("%s went unseen", what)
			}
		}
		must(t, w.Add(dir), w.Add(dir), os.WriteFile(file, []byte("1"), 0o600))
		want("a new file", Written, pollInterval)
		must(t, os.WriteFile(file, []byte("22"), 0o600))
		want("a write in place", Written, pollInterval)
		before, err := os.Stat(file)
		must(t, err, os.WriteFile(file, []byte("33"), 0o600), os.Chtimes(file, before.ModTime(), before.ModTime()))
		want("a write with the same time and size", Written, coarsestClock)
		select {
		case <-w.Changes():
			t.Error("a change was reported while nothing changed")
		case <-time.After(5 * coarsestClock):
		}
		synctest.Wait() // A poll is due at this very moment, and must not see the folder half removed.
		must(t, os.RemoveAll(dir))
		want("a removal", Other, pollInterval)
		if err := w.Add(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a missing folder: %v", err)
		}
	})
}
