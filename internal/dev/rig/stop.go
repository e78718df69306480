package rig

import (
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// Stop ends a long-running command with SIGTERM, and fails the test unless it
// exits with 0. It does nothing to a command that was already waited for.
func Stop(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	endCleanly(t, cmd, func() error { return terminate(cmd) })
}

// terminate sends SIGTERM and waits. Windows has no such signal, so there it kills.
func terminate(cmd *exec.Cmd) error {
	if runtime.GOOS == "windows" {
		err := cmd.Process.Kill()
		_ = cmd.Wait() // reports the kill
		return err
	}
	_ = cmd.Process.Signal(syscall.SIGTERM) // if it has exited, Wait says how
	return cmd.Wait()
}

// endCleanly calls end, which asks cmd to exit and waits for it. Only a process
// that exits by itself runs its shutdown code and records its coverage.
func endCleanly(t testing.TB, cmd *exec.Cmd, end func() error) {
	t.Helper()
	if cmd.ProcessState != nil {
		return
	}
	watchdog := time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() })
	err := end()
	if !watchdog.Stop() {
		t.Errorf("%q did not exit when asked", cmd.Args[1:])
	} else if err != nil {
		t.Errorf("%q did not exit cleanly: %v", cmd.Args[1:], err)
	}
}
