//go:build unix

package detach

import (
	"os/exec"
	"syscall"
)

// Cancelling reaches the command's children too. SIGTERM lets git remove its locks.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
