package main_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func inAgentsShell(p *rig.Project) *rig.Project {
	shell := p.In(p.Dir)
	shell.Env = []string{"CLAUDECODE=1"}
	return shell
}

func TestAnAgentsShellMakesNoneOfThePersonsDecisions(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	asker := p.Serve("codex")
	id := asker.Ask("Ship it?")
	key := strings.TrimSpace(p.Run("key").Stdout)
	p.Run("trust", "add", "alice/*", key).Want(0)
	p.Run("remote", "add", "far", p.Path("mirror.git")).Want(0)
	shell := inAgentsShell(p)
	for _, args := range [][]string{
		{"call", "--agent-approvals", "answer", `{"id": "` + id + `", "decision": "go"}`},
		{"trust", "add", "bob/*", key},
		{"trust", "remove", "alice/*"},
		{"remote", "remove", "far"},
		{"quarantine", "ledger/damaged.json"},
		{"team", "unlock", "--force", "."},
		{"install", "cursor", "--agent-approvals"},
		{"install", "cursor", "--trust-project"},
	} {
		shell.Run(args...).Want(1, "claude-code's shell", "human-required")
	}
	asker.Call("ask", rig.Args{"id": id, "wait": 0}).Want("status", "pending")

	// The client's own server has the same variables, and still takes the person's form.
	shell.Decide(id, "go")
	shell.Run("install", "cursor").Want(0)
}

func TestAnInboxFromAnAgentsShellTakesNoAnswer(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	asker := p.Serve("codex")
	id := asker.Ask("Ship it?")
	ui := inAgentsShell(p).Command("ui", "--port", "0", "--open-answers")
	out := rig.Value(ui.StdoutPipe())
	rig.Must(t, ui.Start())
	defer rig.Stop(t, ui)
	link := strings.TrimSpace(rig.Value(bufio.NewReader(out).ReadString('\n')))
	address, token, _ := strings.Cut(link, "/?")
	for _, query := range []string{"?" + token, ""} {
		body := strings.NewReader(`{"id": "` + id + `", "decision": "go"}`)
		request := rig.Value(http.NewRequestWithContext(t.Context(), http.MethodPost, address+"/answer"+query, body))
		request.Header.Set("Content-Type", "application/json")
		reply, err := http.DefaultClient.Do(request)
		rig.Must(t, err)
		rig.Contains(t, string(rig.Value(io.ReadAll(reply.Body))), "human-required")
		rig.Must(t, reply.Body.Close())
	}
	asker.Call("ask", rig.Args{"id": id, "wait": 0}).Want("status", "pending")
}

func TestInitAllowsOnlyWhatItWrote(t *testing.T) {
	t.Parallel()
	for file, added := range map[string]string{
		".ledger/policy.toml":     "[[check]]\nname = \"more\"\nrun = [\"true\"]\n",
		".ledger/allowed_signers": "bob/* " + rig.New(t).Run("key").Stdout,
	} {
		p := rig.New(t)
		p.Run("init").Want(0, "You have allowed this")
		p.Write(file, p.Read(file)+added)
		p.Commit()
		p.Run("doctor").Want(0, "has changed since you allowed it")
	}
}
