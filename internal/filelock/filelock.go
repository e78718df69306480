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
	lock, err := open(path, os.O_RDWR|os.O_CREATE, exclusive)
	if err != nil {
		return nil, err
	}
	return lock.wait(ctx)
}

// Try is [Acquire] that returns [ErrHeld] instead of waiting.
func Try(path string) (*Lock, error) {
	lock, err := open(path, os.O_RDWR|os.O_CREATE, exclusive)
	if err != nil {
		return nil, err
	}
	return lock.try()
}

// Share waits until nobody has acquired the lock file at path, and keeps it so
// along with any other sharers. It creates nothing: if there is no such file, the
// error matches [fs.ErrNotExist].
func Share(ctx context.Context, path string) (*Lock, error) {
	lock, err := open(path, os.O_RDONLY, shared)
	if err != nil {
		return nil, err
	}
	return lock.wait(ctx)
}

// Folder is [Acquire] for a folder in which no lock file may be put, so it needs
// no right to write. Windows cannot lock a folder: there the lock is on the
// existing file standIn, whose readers it does not disturb.
func Folder(ctx context.Context, dir, standIn string) (*Lock, error) {
	if !locksFolders {
		dir = standIn
	}
	lock, err := open(dir, os.O_RDONLY, unobtrusive)
	if err != nil {
		return nil, err
	}
	return lock.wait(ctx)
}

// TryShare is [Share] that returns [ErrHeld] instead of waiting.
func TryShare(path string) (*Lock, error) {
	lock, err := open(path, os.O_RDONLY, shared)
	if err != nil {
		return nil, err
	}
	return lock.try()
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

func open(path string, flag int, m mode) (*Lock, error) {
	file, err := os.OpenFile(path, flag, 0o600)
	return &Lock{file, m}, err
}

func (l *Lock) try() (*Lock, error) {
	if err := l.take(false); err != nil {
		_ = l.file.Close()
		return nil, err
	}
	return l, nil
}

// wait queues in the system, which wakes a waiter sooner than polling would.
// That call cannot be interrupted, so a lock that comes too late is given back.
func (l *Lock) wait(ctx context.Context) (*Lock, error) {
	err := l.take(false)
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
