package rig

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Hub is a hub process on loopback. It ends with the test.
type Hub struct {
	URL   string
	admin *Project
	flags []string
	cmd   *exec.Cmd
	log   string
}

// StartHub runs a hub from the project, whose person becomes its admin, alice.
func (p *Project) StartHub(flags ...string) *Hub {
	p.T.Helper()
	h := &Hub{URL: "https://127.0.0.1:0", admin: p, flags: flags, log: filepath.Join(p.T.TempDir(), "hub.log")}
	h.Start()
	p.T.Cleanup(h.Stop)
	return h
}

// Start runs the hub again, at the same address.
func (h *Hub) Start() {
	t := h.admin.T
	t.Helper()
	log, err := os.OpenFile(h.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	Must(t, err)
	defer log.Close()
	h.cmd = h.admin.Command(append([]string{"hub", "start", "--name", "alice", "--listen", h.Address()}, h.flags...)...)
	h.cmd.Stderr = log
	out, err := h.cmd.StdoutPipe()
	Must(t, err)
	Must(t, h.cmd.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatalf("the hub did not start:\n%s", h.Log())
	}
	h.URL = strings.TrimSpace(line)
}

// Address returns the hub's host and port.
func (h *Hub) Address() string { return strings.TrimPrefix(h.URL, "https://") }

// Log returns what the hub has logged.
func (h *Hub) Log() string {
	log, _ := os.ReadFile(h.log)
	return string(log)
}

// Kill stops the hub as a crash would.
func (h *Hub) Kill() {
	_ = h.cmd.Process.Kill()
	_ = h.cmd.Wait()
}

// Stop ends the hub gracefully.
func (h *Hub) Stop() {
	h.admin.T.Helper()
	Stop(h.admin.T, h.cmd)
}

// Invite returns a link for a name.
func (h *Hub) Invite(name string, flags ...string) string {
	h.admin.T.Helper()
	words := strings.Fields(h.admin.Run(append([]string{"hub", "invite", name}, flags...)...).Want(0).Stdout)
	return words[len(words)-1]
}

// Join returns a new person, in a home and a clone of their own, who has joined under a name.
func (h *Hub) Join(name string) *Project {
	h.admin.T.Helper()
	p := New(h.admin.T)
	p.Run("hub", "join", h.Invite(name)).Want(0, "as "+name)
	return p
}
