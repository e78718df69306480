package acceptance

import (
	"os"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/dev/rig"
)

// The stand-in for ssh needs the person's agent and proxy, and notes the environment that reached it through the server.
const fakeSSH = `#!/bin/sh
env > ~/environment
[ "$SSH_AUTH_SOCK $https_proxy" = "$HOME/agent http://127.0.0.1:9" ] || exit 1
shift $(($# - 1)); eval "git ${1#git-}"
`

func TestASyncHasWhatItNeedsAndTheDoctorKnowsWhatIsWithheld(t *testing.T) {
	offline(t, func() {
		for name, start := range map[string]func(*rig.Project) *session{
			"codex": func(p *rig.Project) *session {
				return codexExec(t, p, openAI{}, "-c", `mcp_servers.ledger-mcp.tools.ledger_sync.approval_mode="approve"`)
			},
			"gemini": func(p *rig.Project) *session { return gemini(t, p) },
		} {
			p := installed(t, name, "--no-hooks")
			home, mirror := p.In(p.Home), t.TempDir()
			home.Write("ssh", fakeSSH)
			rig.Must(t, os.Chmod(home.Path("ssh"), 0o755))
			p.Git("init", "-q", "--bare", mirror)
			p.Run("remote", "add", "team", "localhost:"+mirror).Want(0)
			own := []string{
				"SSH_AUTH_SOCK=" + home.Path("agent"), "https_proxy=http://127.0.0.1:9", "no_proxy=127.0.0.1", "GIT_SSH_COMMAND=" + home.Path("ssh"), "CODEX_HOME=" + home.Path(".codex"),
				"TZ=UTC", "EDITOR=ed", "FORGE_TOKEN=none", "FEED=http://a:b@127.0.0.1:9",
			}
			p.Env = append(p.Env, own...)
			s := start(p)
			s.Call("ledger_sync", rig.Args{}).Want("mirrors.0.ok", "true")
			s.finish()

			t.Setenv("HOME", p.Home)
			t.Setenv("CODEX_HOME", "")
			t.Setenv("GEMINI_CLI_HOME", "")
			client := rig.Value(clients.Named(name))
			got := strings.Split(home.Read("environment"), "\n")
			expected := client.ServerEnvironment(*rig.Value(client.Configured(clients.Scope{})), own)
			if reached := slices.DeleteFunc(own, func(pair string) bool { return !slices.Contains(got, pair) }); !slices.Equal(reached, expected) {
				t.Errorf("%s gave its server %v, and the doctor expects %v", name, reached, expected)
			}
		}
	})
}
