//go:build unix

package sandbox_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/sandbox"
)

var unconfined = sandbox.Sandbox{Kind: sandbox.None}

func confined(t *testing.T) sandbox.Sandbox {
	box := sandbox.Find(t.Context())
	if box.Kind == sandbox.None {
		rig.Lacking(t, box.Why)
	}
	return box
}

// both runs a test with and without a sandbox, in a home of its own.
func both(t *testing.T, test func(*testing.T, sandbox.Sandbox)) {
	t.Setenv("HOME", tempDir(t))
	t.Run("unconfined", func(t *testing.T) { test(t, unconfined) })
	t.Run("confined", func(t *testing.T) { test(t, confined(t)) })
}

func tempDir(t *testing.T) string { return rig.Value(filepath.EvalSymlinks(t.TempDir())) }

func write(t *testing.T, path, content string) {
	rig.Must(t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755))
}

func run(t *testing.T, box sandbox.Sandbox, job sandbox.Job) (status int, output string) {
	t.Helper()
	var out bytes.Buffer
	if job.Output = &out; job.Folders == "" {
		job.Folders = sandbox.Folders(tempDir(t))
	}
	status, err := box.Run(t.Context(), job)
	rig.Must(t, err)
	return status, out.String()
}

func script(text string, args ...string) sandbox.Job {
	return sandbox.Job{Args: append([]string{"sh", "-c", text, "sh"}, args...)}
}

func TestStatusAndOutput(t *testing.T) {
	both(t, func(t *testing.T, box sandbox.Sandbox) {
		for _, c := range []struct {
			job    sandbox.Job
			status int
			output string
		}{
			{script("echo out; echo err >&2; exit 3"), 3, "out\nerr\n"},
			{script("kill -9 $$"), 137, ""},
			{script("cat; sleep 1000 & echo left behind"), 0, "left behind\n"},
			{sandbox.Job{Args: []string{"echo", "$HOME; *"}}, 0, "$HOME; *\n"},
			{sandbox.Job{Args: []string{"./absent"}}, 127, "./absent: no such program in the checkout or on the PATH\n"},
		} {
			if status, output := run(t, box, c.job); status != c.status || output != c.output {
				t.Errorf("%q gives %d, %q", c.job.Args, status, output)
			}
		}
	})
}

func TestOnlyNamedVariablesArePassedOn(t *testing.T) {
	for _, name := range []string{"NAMED", "OTHER", "LEDGER_MCP_KEY_TEXT", "SSH_AUTH_SOCK", "NO_PROXY"} {
		t.Setenv(name, "ours")
	}
	t.Setenv("HTTPS_PROXY", "http://me:ours@127.0.0.1:1")
	both(t, func(t *testing.T, box sandbox.Sandbox) {
		job := script(`env | grep ours | sort; test "$HOME" != "$1"`, os.Getenv("HOME"))
		job.Env = []string{"NAMED", "LEDGER_MCP_KEY_TEXT", "SSH_AUTH_SOCK", "HOME", "UNSET"}
		if status, output := run(t, box, job); status != 0 || output != "NAMED=ours\nNO_PROXY=ours\n" {
			t.Errorf("got %d, %q", status, output)
		}
	})
}

func TestToolchainsAreReadableAndNothingBesideThem(t *testing.T) {
	box, home := confined(t), tempDir(t)
	in := func(name string) string { return filepath.Join(home, name) }
	for _, name := range []string{
		"sdk/go/lib/data", "sdk/go/project/file", "sdk/go/key", ".rustup/data", "apps/tool/lib/data", "notes",
		".cargo/credentials.toml", ".ssh/bin/id", ".local/lib/data", ".local/share/token", "repo/lib/code", "repo/.git/config",
	} {
		write(t, in(name), "content\n")
	}
	write(t, in("sdk/go/bin/one"), "#!/bin/sh\ncat "+in("sdk/go/lib/data"))
	write(t, in(".cargo/bin/two"), "#!/bin/sh\ncat ~/.rustup/data")
	write(t, in("apps/tool/bin/three"), "#!/bin/sh\ncat "+in("apps/tool/lib/data"))
	write(t, in("repo/bin/other"), "")
	rig.Must(t, os.Mkdir(in(".local/bin"), 0o755), os.Symlink(in("apps/tool/bin/three"), in(".local/bin/three")))
	t.Setenv("HOME", home)
	t.Setenv("PATH", strings.Join([]string{in("sdk/go/bin"), in(".cargo/bin"), in(".local/bin"), in(".ssh/bin"), in("repo/bin"), home, ".", "/usr/bin", "/bin"}, ":"))
	try := func(job sandbox.Job) (int, string) {
		job.Hide = []string{in("sdk/go/project"), in("sdk/go/key")}
		return run(t, box, job)
	}

	if status, output := try(script("one && two && three && touch file ~/file $TMPDIR/file")); status != 0 || output != strings.Repeat("content\n", 3) {
		t.Errorf("the toolchains give %d, %q", status, output)
	}
	for _, name := range []string{"notes", "sdk/go/project/file", "sdk/go/key", ".cargo/credentials.toml", ".ssh/bin/id", ".local/share/token", "repo/lib/code"} {
		if _, output := try(script(`cat "$1"`, in(name))); strings.Contains(output, "content") {
			t.Errorf("%s can be read", name)
		}
	}
	for _, name := range []string{"sdk/go/lib/data", "sdk/go/project/file", ".rustup/data", "notes"} {
		try(script(`echo changed > "$1"`, in(name)))
		if string(rig.Value(os.ReadFile(in(name)))) != "content\n" {
			t.Errorf("%s can be written", name)
		}
	}
}

// holder is a job whose background process holds a named pipe open for as long as it lives.
func holder(folders sandbox.Folders) sandbox.Job {
	job := script(`(trap '' TERM HUP; echo alive; exec sleep 1000) > pipe 2>&1 & wait`)
	job.Folders, job.Output = folders, io.Discard
	return job
}

// watchHolder calls start, and once the holder is alive end. It returns when the holder has died.
func watchHolder(t *testing.T, start func(sandbox.Folders), end func()) {
	folders := sandbox.Folders(tempDir(t))
	name := filepath.Join(folders.Work(), "pipe")
	rig.Must(t, os.Mkdir(folders.Work(), 0o700), syscall.Mkfifo(name, 0o600))
	start(folders)
	pipe := rig.Value(os.Open(name))
	defer pipe.Close()
	lines := bufio.NewReader(pipe)
	rig.Contains(t, rig.Value(lines.ReadString('\n')), "alive")
	end()
	rig.Value(io.ReadAll(lines))
}

func TestTheEndOfTheContextKillsEveryProcess(t *testing.T) {
	both(t, func(t *testing.T, box sandbox.Sandbox) {
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error, 1)
		watchHolder(t, func(folders sandbox.Folders) {
			go func() {
				_, err := box.Run(ctx, holder(folders))
				done <- err
			}()
		}, cancel)
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("the run ended with %v", err)
		}
	})
}

func TestNothingOutlivesAKilledRunner(t *testing.T) {
	if folders := os.Getenv("SANDBOX_TEST_FOLDERS"); folders != "" {
		box := unconfined
		if os.Getenv("SANDBOX_TEST_KIND") != string(sandbox.None) {
			box = confined(t)
		}
		rig.Value(box.Run(t.Context(), holder(sandbox.Folders(folders))))
		return
	}
	both(t, func(t *testing.T, box sandbox.Sandbox) {
		runner := exec.Command(os.Args[0], "-test.run=^TestNothingOutlivesAKilledRunner$")
		watchHolder(t, func(folders sandbox.Folders) {
			runner.Env = append(os.Environ(), "SANDBOX_TEST_FOLDERS="+string(folders), "SANDBOX_TEST_KIND="+string(box.Kind))
			rig.Must(t, runner.Start())
		}, func() { rig.Must(t, runner.Process.Kill()) })
		if runner.Wait() == nil {
			t.Error("the runner ended by itself")
		}
	})
}
