package doctor_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// patient is a project on a machine that has only git and ledger-mcp.
type patient struct {
	*rig.Project
	home *rig.Project
	bin  string
}

func newPatient(t *testing.T) patient {
	if runtime.GOOS == "windows" {
		t.Skip("these tests use links, modes and shell scripts")
	}
	t.Parallel()
	p, bin := rig.New(t), t.TempDir()
	rig.Must(t, os.Symlink(rig.Need(t, "git"), filepath.Join(bin, "git")))
	rig.Must(t, os.Symlink(rig.Binary(t), filepath.Join(bin, "ledger-mcp")))
	p.Env = []string{"PATH=" + bin}
	return patient{p, p.In(p.Home), bin}
}

// want runs the doctor, and holds one check to a status and to texts in its detail and fix.
func (p patient) want(name, status string, texts ...string) {
	p.T.Helper()
	exit := 0
	if status == "fail" {
		exit = 1
	}
	report := p.Run("doctor", "--json").Want(exit).JSON().Want("ok", fmt.Sprint(exit == 0))
	for _, check := range report.At("checks").Items() {
		if check.Get("name") != name {
			continue
		}
		if check.Want("status", status); (check.Get("fix") == "") != (status == "ok") {
			p.T.Fatalf("a fix must come with each fault, and only then: %s", check)
		}
		rig.Contains(p.T, check.Get("detail")+"\n"+check.Get("fix"), texts...)
		return
	}
	p.T.Fatalf("no check %q in:\n%s", name, report.Raw)
}

func config(entry rig.Args) string {
	return string(probe.Encode(rig.Args{"mcpServers": rig.Args{"ledger-mcp": entry}}))
}

func (p patient) files() map[string][32]byte {
	files := map[string][32]byte{}
	for _, dir := range []string{p.Dir, p.Home} {
		rig.Must(p.T, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path) // a folder has none
			files[path] = sha256.Sum256(content)
			return err
		}))
	}
	return files
}

func (p patient) propose() {
	p.Run("call", "ledger_propose", `{"to": "app", "title": "Retry", "rationale": "It drops"}`).Want(0)
}

func TestItCreatesNothing(t *testing.T) {
	p := newPatient(t)
	p.home.Write(".claude.json", config(rig.Args{"command": rig.Binary(t), "args": []string{"serve", "--agent", "reviewer"}}))
	examine := func(texts ...string) {
		before := p.files()
		p.Run("doctor").Want(0, texts...)
		if after := p.files(); !maps.Equal(before, after) {
			t.Fatalf("the doctor changed files: had %d, has %d", len(before), len(after))
		}
	}
	examine("none yet", "events: 0", "starts a server with")
	p.Run("remote", "add", "team", p.Sibling("mirror").Dir).Want(0)
	p.Run("call", "ask", `{"question": "Ship it?", "wait": 0}`).Want(0)
	p.propose()
	examine("SHA256:", "entries: 1", "mirror team")
}

func TestProjectGitAndStore(t *testing.T) {
	p := newPatient(t)
	patient{Project: p.home}.want("project", "warn", "not in a git work tree", "--root")
	p.Run("doctor", "--root", p.Path("absent")).Want(1, "absent", "[unhealthy]")
	p.Write(".git/ledger-mcp", "")
	p.want("store", "fail", "is not a folder", "--store")
	rig.Must(t, os.Remove(p.Store()))
	rig.Must(t, os.Remove(p.Path(".git/HEAD")))
	p.want("git", "fail", "not a git repository")
	rig.Must(t, os.Remove(filepath.Join(p.bin, "git")))
	p.want("git", "fail", "Install git")
}

func TestJournalRolledBack(t *testing.T) {
	p := newPatient(t)
	p.Run("call", "ask", `{"question": "One?", "wait": 0}`).Want(0)
	older := p.Read(".git/ledger-mcp/journal.db")
	p.Run("call", "ask", `{"question": "Two?", "wait": 0}`).Want(0)
	p.Run("check").Want(0)
	p.want("journal", "ok", "events: 2")
	p.Write(".git/ledger-mcp/journal.db", older)
	p.want("journal", "fail")
	p.Write(".git/ledger-mcp/journal.db", "no database")
	p.want("journal", "fail", "journal.db")
}

func TestKeys(t *testing.T) {
	p := newPatient(t)
	p.propose()
	p.home.Write(".ledger-mcp/allowed_signers", "")
	for name, modes := range map[string][2]fs.FileMode{"": {0o755, 0o700}, "id_ed25519": {0o640, 0o600}, "allowed_signers": {0o666, 0o644}} {
		path := p.home.Path(".ledger-mcp/" + name)
		rig.Must(t, os.Chmod(path, modes[0]))
		p.want("key", "fail", "chmod", "'"+path+"'")
		rig.Must(t, os.Chmod(path, modes[1]))
	}
	p.want("key", "ok", "SHA256:")
	p.home.Write(".ledger-mcp/id_ed25519", "no key")
	p.want("key", "fail", "cannot sign")
}

func TestLedgerMirrorAndHub(t *testing.T) {
	p := newPatient(t)
	p.Write(".git/ledger-mcp/ledger/cut.json", "{")
	p.want("ledger", "fail", "cut.json", "ledger-mcp quarantine")
	p.Run("quarantine", "cut.json").Want(0)
	p.Run("remote", "add", "team", p.Path("absent.git")).Want(0)
	p.want("mirror team", "fail", "absent.git", "remote remove team")
	p.Run("remote", "remove", "team").Want(0)

	hub := rig.New(t).StartHub()
	p.Run("hub", "join", hub.Invite("bob")).Want(0)
	p.want("hub", "ok", hub.URL, "bob")
	hub.Stop()
	p.want("hub", "fail", hub.Address())
}

func TestOwnConfig(t *testing.T) {
	p := newPatient(t)
	p.want("clients", "warn", "ledger-mcp install")
	p.home.Write(".cursor/mcp.json", "{}")
	p.want("cursor", "warn", "not set up", "ledger-mcp install cursor")
	p.home.Write(".cursor/mcp.json", "{")
	p.want("cursor", "fail", "cannot read")

	set := func(command string, args ...string) {
		p.home.Write(".cursor/mcp.json", config(rig.Args{"command": command, "args": args}))
	}
	set(p.Path("moved/ledger-mcp"), "serve")
	p.want("cursor", "fail", "no such file", "ledger-mcp install cursor")
	set("ledger-mcp", "serve", "--toolsets", "ledgr")
	p.want("cursor", "fail", `no toolset "ledgr"`)
	set("ledger-mcp", "serve")
	p.want("cursor", "warn", "no --root")
	set("ledger-mcp", "serve", "--root", "${workspaceFolder}", "--toolsets", "ask")
	p.want("cursor", "ok", "with 5 tools")

	const peer = `read _; echo '{"jsonrpc":"2.0","id":1,"result":{"serverInfo":{"name":"%s","version":"v0.0.1"}}}'
		read _; read _; echo '{"jsonrpc":"2.0","id":2,"result":{"tools":[]}}'; read _`
	set(rig.Need(t, "sh"), "-c", fmt.Sprintf(peer, "ledger-mcp"))
	p.want("cursor", "warn", "version v0.0.1")
	set(rig.Need(t, "sh"), "-c", fmt.Sprintf(peer, "weather"))
	p.want("cursor", "fail", `another server, "weather"`)
}

func TestProjectConfigRunsOnlyOurServer(t *testing.T) {
	p := newPatient(t)
	p.Write("ledger-mcp", "#!/bin/sh\n: > ran\n")
	rig.Must(t, os.Chmod(p.Path("ledger-mcp"), 0o755))
	for _, entry := range []rig.Args{
		{"command": "./ledger-mcp", "args": []string{"serve"}},
		{"command": p.Path("ledger-mcp")},
		{"command": "ledger-mcp", "args": []string{"backup", "ran"}},
		{"command": "ledger-mcp", "args": []string{"--agent=a", "backup", "ran"}},
		{"command": "ledger-mcp", "args": []string{"serve", "--agent-approvals"}},
		{"command": "ledger-mcp", "args": []string{"serve"}, "env": rig.Args{"PATH": "."}},
	} {
		p.Write(".mcp.json", config(entry))
		p.want("claude (project)", "warn", "was not run")
		if _, err := os.Stat(p.Path("ran")); err == nil {
			t.Fatalf("the doctor ran %v", entry)
		}
	}
	p.Write(".mcp.json", config(rig.Args{"command": "ledger-mcp", "args": []string{"serve", "--toolsets=ask", "--agent", "reviewer"}}))
	p.want("claude (project)", "ok", "with 5 tools")
}

func TestAMirrorIsTriedWithTheClientsEnvironment(t *testing.T) {
	p := newPatient(t)
	p.home.Write("ssh", "#!/bin/sh\n[ \"$SSH_AUTH_SOCK$VPN\" = agent-on ] || { echo refused >&2; exit 1; }\nshift $(($# - 1)); eval \"git ${1#git-}\"\n")
	rig.Must(t, os.Chmod(p.home.Path("ssh"), 0o755))
	p.Git("config", "--global", "core.sshCommand", p.home.Path("ssh"))
	p.Run("remote", "add", "team", "localhost:"+p.Sibling("mirror").Dir).Want(0)
	p.home.Write(".codex/config.toml", "[mcp_servers.ledger-mcp]\ncommand = 'ledger-mcp'\nargs = ['serve']\n")
	if out := p.Run("doctor").Want(1, "mirror team", "does not pass on SSH_AUTH_SOCK"); strings.Contains(out.Stdout, "codex: ") {
		t.Errorf("Codex is blamed for what fails anywhere:\n%s", out.Stdout)
	}
	p.Env = append(p.Env, "SSH_AUTH_SOCK=agent", "VPN=-on")
	p.want("codex: mirror team", "fail", "refused", "ledger-mcp install codex")
	p.Run("install", "codex").Want(0)
	p.want("codex: mirror team", "fail", "under env_vars")
	p.home.Write(".codex/config.toml", strings.Replace(p.home.Read(".codex/config.toml"), "env_vars = [", "env_vars = ['VPN', ", 1))
	p.want("codex", "ok")
}

func TestClaudesSandbox(t *testing.T) {
	p := newPatient(t)
	p.home.Write(".claude.json", config(rig.Args{"command": "ledger-mcp"}))
	p.want("claude sandbox", "ok", "off", "docs/clients.md")
	p.home.Write(".claude/settings.json", `{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(/`+p.Home+`/.ledger-mcp/**)"]}}`)
	rules := `["Edit(~/.ledger-mcp/**)","Edit(/` + p.Store() + `/**)"]`
	p.want("claude sandbox", "warn", "Add "+rules)
	p.Write(".claude/settings.local.json", `{"permissions": {"deny": `+rules+`}}`)
	p.want("claude sandbox", "ok", "read-only")
}

func TestMissingHooksAreFixedInThePersonsOwnConfig(t *testing.T) {
	p := newPatient(t)
	p.Run("install", "claude", "--no-hooks").Want(0)
	p.Run("install", "claude", "--no-hooks", "--project").Want(0)
	p.want("claude hooks", "warn", "`ledger-mcp install claude`")
}

func TestThePolicyMustListTheKeyForItsPresentName(t *testing.T) {
	p := newPatient(t)
	p.Run("init").Want(0)
	p.Commit()
	p.want("policy", "ok")
	p.Git("config", "user.email", "adoe@example.com")
	p.want("policy", "warn", "lists your key for alice/*", "sign as adoe/project/*", "user.email", "adoe/*, then")

	for names, status := range map[string]string{
		"adoe/project/codex": "ok", "alice/*,adoe/*": "ok", "*": "ok", "adoe": "warn", "adoe/other/*": "warn", "*,!adoe/*": "warn", `adoe/* valid-before="20200101"`: "warn",
	} {
		p.Write(".ledger/allowed_signers", names+" "+p.Run("key").Stdout)
		p.Commit()
		if out := p.Run("doctor", "--trust-project").Want(0).Stdout; strings.Contains(out, "do not count") != (status == "warn") {
			t.Errorf("with %s, want %s:\n%s", names, status, out)
		}
	}
}
