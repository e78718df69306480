//go:build !windows

package main

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// parentID is read at the start, before a client can have had an answer and left.
var parentID = os.Getppid()

// awaitParentExit returns once this process has been handed to another parent.
// Linux's parent-death signal will not do: it comes when the parent's spawning thread ends.
func awaitParentExit() {
	for os.Getppid() == parentID {
		time.Sleep(time.Second)
	}
}

func isRunning(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// inForeground reports whether this process has the terminal to itself, as a shell's background job does not.
func inForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}
