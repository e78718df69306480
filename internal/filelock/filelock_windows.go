package filelock

import (
	"errors"
	"io/fs"
	"math"

	"golang.org/x/sys/windows"
)

const locksFolders = false

func (l *Lock) take(wait bool) error {
	var flags uint32
	if l.mode != shared {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	if !wait {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	switch err := windows.LockFileEx(windows.Handle(l.file.Fd()), flags, 0, 1, 0, l.offset()); {
	case err == nil:
		return nil
	case errors.Is(err, windows.ERROR_LOCK_VIOLATION):
		return ErrHeld
	default:
		return &fs.PathError{Op: "lock", Path: l.file.Name(), Err: err}
	}
}

func (l *Lock) unlock() { _ = windows.UnlockFileEx(windows.Handle(l.file.Fd()), 0, 1, 0, l.offset()) }

// offset says which byte is locked. A locked byte cannot be read, so that of a
// file with content lies far past its end.
func (l *Lock) offset() *windows.Overlapped {
	if l.mode == unobtrusive {
		return &windows.Overlapped{OffsetHigh: math.MaxInt32}
	}
	return &windows.Overlapped{}
}
