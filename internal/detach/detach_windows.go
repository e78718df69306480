package detach

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// Command sets up a command to run with no console.
func Command(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}
