package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Find returns bubblewrap if it is installed and this system lets it start.
// It takes none from the folders in distrusted, which an agent can write.
func Find(ctx context.Context, distrusted ...string) Sandbox {
	h := surveyHost(distrusted)
	program, err := h.lookPath("bwrap", "")
	if err != nil {
		return Sandbox{Kind: None, Why: "bubblewrap (bwrap) is not installed"}
	}
	if _, tried := working.Load(program); tried {
		return Sandbox{Kind: Bubblewrap, program: program}
	}
	trial := slices.Concat(isolation, []string{"--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "--", program, "--version"})
	if out, err := exec.CommandContext(ctx, program, trial...).CombinedOutput(); err != nil {
		return Sandbox{Kind: None, Why: "bubblewrap cannot start: " + cmp.Or(strings.TrimSpace(string(out)), err.Error())}
	}
	working.Store(program, true)
	return Sandbox{Kind: Bubblewrap, program: program}
}

// working has the programs that this process has seen start. A failure is not kept, since the person may fix its cause.
var working sync.Map

// supervise runs cmd from a thread of its own, whose limits cmd inherits. The
// thread lives as long as cmd, since bubblewrap takes its end for our death.
func (s Sandbox) supervise(ctx context.Context, cmd *exec.Cmd) error {
	if s.Kind == None {
		return RunInGroup(ctx, cmd)
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so the thread ends with the goroutine.
		if err := leaveSession(); err != nil {
			done <- err
			return
		}
		done <- RunInGroup(ctx, cmd)
	}()
	return <-done
}

// ScopesSockets reports whether the kernel (6.12 or later, with Landlock) can keep a job from abstract Unix sockets.
func ScopesSockets() bool {
	const firstWithScopes = 6
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && version >= firstWithScopes
}

// leaveSession cuts this thread off from what no mount hides: the session's
// keyring, and abstract Unix sockets (as of X11 and D-Bus), which come with the network.
func leaveSession() error {
	// This fails only where keyrings are out of reach anyway, as in a container.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	if !ScopesSockets() {
		return nil
	}
	attr := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return fmt.Errorf("making a Landlock ruleset: %w", errno)
	}
	defer unix.Close(int(ruleset))
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return fmt.Errorf("applying a Landlock ruleset: %w", errno)
	}
	return nil
}
