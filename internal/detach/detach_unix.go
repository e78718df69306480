//go:build unix

// Package detach starts programs away from our terminal.
package detach

import (
	"os/exec"
	"syscall"
)

// Command sets up a command from [exec.CommandContext] to run with no terminal,
// so that it cannot prompt there, and outlives the terminal's closing.
// Cancelling reaches the command's children too. SIGTERM lets git remove its locks.
func Command(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
