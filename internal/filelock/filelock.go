// Package filelock lets processes take turns. The system releases a lock however
// its holder ends, so none is ever stale. Two locks in one process exclude each
// other as those of two processes do.
package filelock

import (
	"context"
	"errors"
	"io/fs"
	"os"
)

// ErrHeld is the error of [Try] when someone else has the lock.
var ErrHeld = errors.New("the lock is held by another process")

// Lock is a lock that is held.
type Lock struct {
	file *os.File
	mode mode
}

type mode int

const (
	exclusive mode = iota
	shared
	unobtrusive // exclusive, on something that others go on reading
)

// Acquire waits until it alone has the lock file at path, which it creates in an
// existing folder. If ctx ends first, the error is the context's cause.
func Acquire(ctx context.Context, path string) (*Lock, error) {
	return wait(ctx, path, exclusive)
}

// Try is [Acquire] that returns [ErrHeld] instead of waiting.
func Try(path string) (*Lock, error) {
	return try(path, exclusive)
}

// Share waits until nobody has acquired the lock file at path, and keeps it so
// along with any other sharers. It creates nothing: if there is no such file, the
// error matches [fs.ErrNotExist].
func Share(ctx context.Context, path string) (*Lock, error) {
	return wait(ctx, path, shared)
}

// Folder is [Acquire] for a folder in which no lock file may be put, so it needs
// no right to write. Windows cannot lock a folder: there the lock is on the
// existing file standIn, whose readers it does not disturb.
func Folder(ctx context.Context, dir, standIn string) (*Lock, error) {
	if !locksFolders {
		dir = standIn
	}
	return wait(ctx, dir, unobtrusive)
}

// TryShare is [Share] that returns [ErrHeld] instead of waiting.
func TryShare(path string) (*Lock, error) {
	return try(path, shared)
}

// Held reports whether someone has acquired the lock file at path. It creates nothing.
func Held(path string) (bool, error) {
	lock, err := TryShare(path)
	lock.Release()
	if errors.Is(err, ErrHeld) || errors.Is(err, fs.ErrNotExist) {
		return errors.Is(err, ErrHeld), nil
	}
	return false, err
}

// Release gives up the lock. It does nothing for a nil or released one.
func (l *Lock) Release() {
	if l != nil {
		l.unlock() // Closing is not enough while a child that is being started has the file.
		_ = l.file.Close()
	}
}

// open creates the file only for an exclusive lock.
func open(path string, m mode) (*Lock, error) {
	flag := os.O_RDONLY
	if m == exclusive {
		flag = os.O_RDWR | os.O_CREATE
	}
	file, err := os.OpenFile(path, flag, 0o600)
	return &Lock{file, m}, err
}

func try(path string, m mode) (*Lock, error) {
	l, err := open(path, m)
	if err != nil {
		return nil, err
	}
	if err := l.take(false); err != nil {
		_ = l.file.Close()
		return nil, err
	}
	return l, nil
}

// wait queues in the system, which wakes a waiter sooner than polling would.
// That call cannot be interrupted, so a lock that comes too late is given back.
func wait(ctx context.Context, path string, m mode) (*Lock, error) {
	l, err := open(path, m)
	if err != nil {
		return nil, err
	}
	err = l.take(false)
	if errors.Is(err, ErrHeld) {
		taken := make(chan error)
		go func() {
			select {
			case taken <- l.take(true):
			case <-ctx.Done():
				l.Release()
			}
		}()
		select {
		case err = <-taken:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	if err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}
