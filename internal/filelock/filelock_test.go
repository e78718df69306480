package filelock_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/filelock"
)

var errGaveUp = errors.New("gave up")

func impatient(t *testing.T) context.Context {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errGaveUp)
	return ctx
}

func TestALockExcludesOthersUntilItIsReleased(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	lock, err := filelock.Try(path)
	rig.Must(t, err)
	_, tried := filelock.Try(path)
	_, acquired := filelock.Acquire(impatient(t), path)
	_, shared := filelock.Share(impatient(t), path)
	if held, err := filelock.Held(path); !held || err != nil || !errors.Is(tried, filelock.ErrHeld) || !errors.Is(acquired, errGaveUp) || !errors.Is(shared, errGaveUp) {
		t.Errorf("Held = %v, %v; Try = %v; Acquire = %v; Share = %v", held, err, tried, acquired, shared)
	}
	go lock.Release()
	next, err := filelock.Acquire(t.Context(), path) // Those who gave up do not keep it.
	rig.Must(t, err)
	next.Release()
}

func TestLookingCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	held, err := filelock.Held(filepath.Join(dir, "lock"))
	_, shared := filelock.Share(t.Context(), filepath.Join(dir, "lock"))
	if files, _ := os.ReadDir(dir); held || err != nil || !errors.Is(shared, fs.ErrNotExist) || len(files) > 0 {
		t.Errorf("Held = %v, %v; Share = %v; leaving %v", held, err, shared, files)
	}
}

func TestSharersExcludeOnlyAcquirers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	rig.Must(t, os.WriteFile(path, nil, 0o600))
	for range 2 {
		lock, err := filelock.Share(impatient(t), path)
		rig.Must(t, err)
		defer lock.Release()
	}
	if _, err := filelock.Try(path); !errors.Is(err, filelock.ErrHeld) {
		t.Errorf("Try = %v", err)
	}
}

func TestALockedFolderStaysReadable(t *testing.T) {
	dir := t.TempDir()
	standIn := filepath.Join(dir, "config")
	rig.Must(t, os.WriteFile(standIn, []byte("text"), 0o600))
	lock, err := filelock.Folder(t.Context(), dir, standIn)
	rig.Must(t, err)
	defer lock.Release()
	_, second := filelock.Folder(impatient(t), dir, standIn)
	if text, err := os.ReadFile(standIn); string(text) != "text" || !errors.Is(second, errGaveUp) {
		t.Errorf("read %q, %v; a second lock = %v", text, err, second)
	}
}
