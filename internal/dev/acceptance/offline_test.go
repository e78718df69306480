package acceptance

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

const (
	clientsVariable = "LEDGER_TEST_CLIENTS"
	insideVariable  = "LEDGER_TEST_OFFLINE"
)

// npmFile returns the one installed file that matches pattern, once the package is known to have its pinned version.
func npmFile(t *testing.T, name, pattern string) string {
	t.Helper()
	dir := os.Getenv(clientsVariable)
	found, _ := filepath.Glob(filepath.Join(dir, "node_modules", pattern))
	if dir == "" || len(found) == 0 {
		rig.Lacking(t, name+" is not installed in $"+clientsVariable+"; see docs/development.md")
	}
	pins, err := os.ReadFile(filepath.Join("testdata", "package.json"))
	rig.Must(t, err)
	installed, err := os.ReadFile(filepath.Join(dir, "node_modules", name, "package.json"))
	rig.Must(t, err)
	rig.JSON{T: t, Raw: installed}.Want("version", rig.JSON{T: t, Raw: pins}.At("dependencies").Get(name))
	return found[0]
}

// offline runs body in a copy of this process whose only network is its own loopback.
// It has its own process ids too, so whatever a client leaves running, such as Codex's daemon, ends with it.
func offline(t *testing.T, body func()) {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		interfaces, err := net.Interfaces()
		rig.Must(t, err)
		for _, i := range interfaces {
			if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
				t.Fatalf("the interface %s is up", i.Name)
			}
		}
		body()
		return
	}
	if runtime.GOOS != "linux" {
		t.Skip("the real clients run in a network namespace, which needs Linux")
	}
	claudeProgram(t)
	codexProgram(t)
	rig.Binary(t) // built while modules can still be fetched
	isolated := func(command ...string) *exec.Cmd {
		args := []string{"--net", "--pid", "--kill-child", "--mount-proc", "--map-root-user", "sh", "-c", `"$0" link set lo up && exec "$@"`, rig.Need(t, "ip")}
		return exec.CommandContext(t.Context(), rig.Need(t, "unshare"), append(args, command...)...)
	}
	if out, err := isolated("true").CombinedOutput(); err != nil {
		rig.Lacking(t, "no network namespace can be made: "+string(out))
	}
	t.Parallel()
	cmd := isolated(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), insideVariable+"=1")
	out, err := cmd.CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name()+" ")) {
		t.Fatalf("%v\n%s", err, out)
	}
}

// process is a client that is spoken to in lines of JSON.
type process struct {
	in    io.WriteCloser
	ended chan struct{}
	err   error // how it ended

	mu      sync.Mutex
	printed bytes.Buffer
}

// spawn starts cmd, and passes each line that it prints to hear.
func spawn(t *testing.T, cmd *exec.Cmd, hear func(*process, rig.JSON)) *process {
	t.Helper()
	in, err := cmd.StdinPipe()
	rig.Must(t, err)
	out, err := cmd.StdoutPipe()
	rig.Must(t, err)
	p := &process{in: in, ended: make(chan struct{})}
	cmd.Stderr, cmd.WaitDelay = p, rig.Patience
	rig.Must(t, cmd.Start())
	go func() {
		defer close(p.ended)
		lines := bufio.NewScanner(io.TeeReader(out, p))
		for lines.Buffer(nil, 16<<20); lines.Scan(); {
			hear(p, rig.JSON{T: t, Raw: bytes.Clone(lines.Bytes())})
		}
		p.err = cmd.Wait()
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-p.ended
		if t.Failed() {
			t.Logf("%s printed:\n%s", filepath.Base(cmd.Path), &p.printed)
		}
	})
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.Write(text)
}

// send fails only when the client has ended, which its session reports.
func (p *process) send(message rig.Args) { _, _ = p.in.Write(append(probe.Encode(message), '\n')) }
