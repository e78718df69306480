//go:build unix

package filelock

import (
	"errors"
	"io/fs"
	"syscall"
)

const locksFolders = true

func (l *Lock) take(wait bool) error {
	how := syscall.LOCK_EX
	if l.mode == shared {
		how = syscall.LOCK_SH
	}
	if !wait {
		how |= syscall.LOCK_NB
	}
	for {
		switch err := syscall.Flock(int(l.file.Fd()), how); {
		case err == nil:
			return nil
		case errors.Is(err, syscall.EWOULDBLOCK):
			return ErrHeld
		case !errors.Is(err, syscall.EINTR):
			return &fs.PathError{Op: "lock", Path: l.file.Name(), Err: err}
		}
	}
}

func (l *Lock) unlock() { _ = syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN) }
