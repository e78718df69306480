package sandbox_test

import (
	"crypto/rand"
	"net"
	"os"
	"path/filepath"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/sandbox"
)

// TestMain lets a job run this program to connect to one of the test's own listeners.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "dial" {
		if _, err := net.Dial(os.Args[2], os.Args[3]); err != nil {
			os.Exit(9)
		}
		return
	}
	m.Run()
}

func TestSocketsOfTheSessionAreOutOfReach(t *testing.T) {
	t.Setenv("HOME", tempDir(t))
	box, folders := confined(t), sandbox.Folders(tempDir(t))
	write(t, filepath.Join(folders.Work(), "self"), string(rig.Value(os.ReadFile(os.Args[0]))))
	for name, c := range map[string]struct {
		network, address string
		status           int
	}{
		"file": {"unix", filepath.Join(tempDir(t), "s"), 9}, "abstract": {"unix", "@" + rand.Text(), 9}, "tcp": {"tcp", "127.0.0.1:0", 0},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "abstract" && !sandbox.ScopesSockets() {
				t.Skip("this kernel's Landlock cannot scope abstract sockets")
			}
			listener := rig.Value(net.Listen(c.network, c.address))
			defer listener.Close()
			job := sandbox.Job{Folders: folders, Args: []string{"./self", "dial", c.network, listener.Addr().String()}}
			outside, _ := run(t, unconfined, job)
			if inside, output := run(t, box, job); outside != 0 || inside != c.status {
				t.Errorf("connecting gives %d outside and %d inside: %s", outside, inside, output)
			}
		})
	}
}
