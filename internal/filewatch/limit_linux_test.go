package filewatch_test

import (
	"bufio"
	"slices"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
)

// The limit is set in a user namespace of the command's own, so no other program runs short.
func TestWaitsEndWithNoInotifyToBeHad(t *testing.T) {
	rig.Long(t)
	for _, limit := range []string{"max_inotify_instances", "max_inotify_watches"} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			p, unshare := rig.New(t), rig.Need(t, "unshare")
			limited := []string{"-Ur", "sh", "-c", "echo 0 > /proc/sys/user/" + limit + ` && exec "$@"`, "sh"}
			if said, err := p.Program(unshare, append(limited, "true")...).CombinedOutput(); err != nil {
				t.Skipf("no user namespace with limits of its own: %s", said)
			}
			follow := func(args ...string) *bufio.Scanner {
				cmd := p.Program(unshare, slices.Concat(limited, []string{rig.Binary(t)}, args)...)
				lines := bufio.NewScanner(rig.Value(cmd.StdoutPipe()))
				rig.Must(t, cmd.Start())
				watchdog := time.AfterFunc(rig.Patience, func() { _ = cmd.Process.Kill() })
				t.Cleanup(func() { watchdog.Stop(); rig.Stop(t, cmd) })
				return lines
			}
			followers := []*bufio.Scanner{follow("watch"), follow("log", "--follow")}
			for _, title := range []string{"First", "Second"} {
				id := p.Run("propose", "--agent", "codex", "--to", "any", "--title", title, "--rationale", "Needed").Want(0).JSON().Get("id")
				for _, lines := range followers {
					for !strings.Contains(lines.Text(), id) {
						if !lines.Scan() {
							t.Fatalf("a command ended before it told of %s", id)
						}
					}
				}
			}
		})
	}
}
