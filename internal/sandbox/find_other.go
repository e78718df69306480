//go:build !linux

package sandbox

import (
	"cmp"
	"context"
	"os/exec"
	"runtime"
	"strings"
)

// Find returns sandbox-exec on macOS, if it can start: inside another sandbox it cannot.
func Find(ctx context.Context, _ ...string) Sandbox {
	if runtime.GOOS != "darwin" {
		return Sandbox{Kind: None, Why: "there is no sandbox for " + runtime.GOOS}
	}
	const program = "/usr/bin/sandbox-exec"
	trial := seatbeltArgs(Job{Args: []string{"/usr/bin/true"}, Folders: "/var/empty"}, surveyHost(nil))
	if out, err := exec.CommandContext(ctx, program, trial...).CombinedOutput(); err != nil {
		return Sandbox{Kind: None, Why: "sandbox-exec cannot start: " + cmp.Or(strings.TrimSpace(string(out)), err.Error())}
	}
	return Sandbox{Kind: Seatbelt, program: program}
}

func (Sandbox) supervise(ctx context.Context, cmd *exec.Cmd) error { return RunInGroup(ctx, cmd) }
