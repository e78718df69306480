package main

import (
	"os"
	"syscall"
)

// awaitParentExit returns once the parent process has ended, and never if it cannot be watched.
func awaitParentExit() {
	if parent, err := os.FindProcess(os.Getppid()); err == nil {
		if _, err := parent.Wait(); err == nil {
			return
		}
	}
	select {}
}

// inForeground is always true, since a console has no background jobs.
func inForeground(*os.File) bool { return true }

func isRunning(pid int) bool {
	process, err := syscall.OpenProcess(syscall.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer syscall.CloseHandle(process)
	state, _ := syscall.WaitForSingleObject(process, 0)
	return state == syscall.WAIT_TIMEOUT
}
