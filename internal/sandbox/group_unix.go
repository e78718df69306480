//go:build unix

package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// watchdog kills its process group when its input ends, as it does however we die.
const watchdog = `trap '' HUP INT TERM; read -r line; kill -s KILL 0`

// startGroup starts cmd in a new process group, and returns a function that kills the group.
// The watchdog leads the group, so its id is not reused before that.
func startGroup(cmd *exec.Cmd) (kill func(), err error) {
	leader := exec.Command("/bin/sh", "-c", watchdog)
	leader.Env, leader.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, fmt.Errorf("starting the watchdog: %w", err)
	}
	kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-leader.Process.Pid, syscall.SIGKILL)
		if cmd.Process != nil {
			_ = cmd.Process.Kill() // It may have made a group of its own.
		}
		_ = leader.Wait()
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		kill()
		return nil, err
	}
	return kill, nil
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()) // as a shell reports it
	}
	return state.ExitCode()
}
