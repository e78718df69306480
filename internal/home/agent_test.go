package home_test

import (
	"bufio"
	"os"
	"path/filepath"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// startAgent starts an ssh-agent of the test's own, for the commands that follow.
func startAgent(t *testing.T, p *rig.Project) {
	dir := rig.Value(os.MkdirTemp("", "agent")) //nolint:usetesting // a socket's path must be short
	socket := filepath.Join(dir, "socket")
	agent := p.Program(rig.Need(t, "ssh-agent"), "-D", "-s", "-a", socket)
	said := rig.Value(agent.StdoutPipe())
	rig.Must(t, agent.Start())
	t.Cleanup(func() {
		_, _ = agent.Process.Kill(), agent.Wait()
		rig.Must(t, os.RemoveAll(dir))
	})
	rig.Value(bufio.NewReader(said).ReadString('\n')) // it listens by then
	p.Env = []string{"SSH_AUTH_SOCK=" + socket}
}

func TestAKeyWithAPassphraseSignsThroughTheAgent(t *testing.T) {
	for name, flags := range map[string][]string{"ed25519": {"-t", "ed25519", "-a", "1"}, "rsa": {"-t", "rsa", "-b", "2048", "-m", "PEM"}} {
		t.Run(name, func(t *testing.T) {
			if name == "rsa" {
				rig.Long(t)
			}
			t.Parallel()
			p := rig.New(t)
			key, keygen := filepath.Join(p.Home, "key"), rig.Need(t, "ssh-keygen")
			propose := func(key string) rig.Output {
				return p.Run("propose", "--key", key, "--to", "any", "--title", "Locked", "--rationale", "Needed")
			}
			rig.Must(t, p.Program(keygen, append(flags, "-q", "-N", "", "-f", key)...).Run())
			startAgent(t, p)
			propose(key+".pub").Want(1, "bad-key", "does not hold that key", "ssh-add")
			rig.Must(t, p.Program(rig.Need(t, "ssh-add"), key).Run(), p.Program(keygen, append(flags, "-q", "-p", "-N", "open sesame", "-f", key)...).Run())
			ids := []string{propose(key).Want(0).JSON().Get("id"), propose(key + ".pub").Want(0).JSON().Get("id")}

			p.Env = nil
			propose(key).Want(1, "bad-key", "SSH_AUTH_SOCK is not set")
			for _, id := range ids {
				p.Run("verify", id, "--key", key).Want(0).JSON().Want("signer.status", "trusted")
			}
		})
	}
}
