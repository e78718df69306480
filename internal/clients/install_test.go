package clients_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/dev/rig"
)

// A machine has the binary installed in bin, which is all of its PATH.
type machine struct {
	*rig.Project
	home, bin *rig.Project
}

func newMachine(t *testing.T) machine {
	if runtime.GOOS == "windows" {
		t.Skip("these tests use links and shell scripts")
	}
	p := rig.New(t)
	m := machine{p, p.In(p.Home), p.In(filepath.Join(p.Home, "my bin"))}
	binary, err := os.ReadFile(rig.Binary(t))
	rig.Must(t, err)
	m.program("ledger-mcp", string(binary))
	p.Env = []string{"PATH=" + m.bin.Dir}
	return m
}

func (m machine) program(name, content string) {
	m.bin.Write(name, content)
	rig.Must(m.T, os.Chmod(m.bin.Path(name), 0o755))
}

func (m machine) run(args ...string) rig.Output {
	var stdout, stderr strings.Builder
	cmd := m.Program(m.bin.Path("ledger-mcp"), args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		m.T.Fatal(err)
	}
	return rig.Output{T: m.T, Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
}

func TestInstallFindsClientsAndRunsOnce(t *testing.T) {
	m := newMachine(t)
	m.run("install").Want(1, "no-client")
	m.run("install", "emacs").Want(2, "claude, codex")
	m.home.Write(".cursor/other", "")
	m.program("codex", "")
	m.run("install", "--dry-run").Want(0, "would be added")
	rig.Absent(t, m.home.Path(".cursor"), "ledger")

	m.run("install", "--json").Want(0).JSON().Want("clients.0.client", "codex", "clients.1.client", "cursor").WantLen("clients", 2)
	rig.JSON{T: t, Raw: []byte(m.home.Read(".cursor/mcp.json"))}.At("mcpServers.ledger-mcp").
		Want("command", m.bin.Path("ledger-mcp"), "args", `["serve","--root","${workspaceFolder}"]`)
	before, _ := os.Stat(m.home.Path(".codex/config.toml"))
	m.run("install", "--json").Want(0).JSON().Want("clients.0.action", "unchanged", "clients.1.action", "unchanged")
	if after, _ := os.Stat(m.home.Path(".codex/config.toml")); !os.SameFile(before, after) || after.Mode() != 0o600 {
		t.Errorf("the config was rewritten, or has mode %v", after.Mode())
	}
	m.run("uninstall").Want(0, "removed", "absent")
	if left, _ := filepath.Glob(m.home.Path(".c*/*")); len(left) != 1 || filepath.Base(left[0]) != "other" {
		t.Errorf("uninstall left %v", left)
	}
}

func TestUninstallLeavesOnlyWhatWasThere(t *testing.T) {
	m := newMachine(t)
	const settings = "{\n  \"ui\": {}\n}\n"
	m.home.Write(".gemini/settings.json", settings)
	m.home.Write("dotfile", "{}")
	rig.Must(t, os.Symlink("dotfile", m.home.Path(".claude.json")))
	m.run("install", "gemini", "claude").Want(0)
	m.json(".gemini/settings.json").Want("mcpServers.ledger-mcp.env.SSH_AUTH_SOCK", "$SSH_AUTH_SOCK")
	m.run("uninstall").Want(0)
	m.json(".claude.json").Want("mcpServers", "{}")
	if got := m.home.Read(".gemini/settings.json"); got != settings {
		t.Errorf("Gemini's settings became %q", got)
	}
}

func TestVSCodeLosesTheRootThatItCannotResolve(t *testing.T) {
	m := newMachine(t)
	path := m.run("install", "vscode", "--json").Want(0).JSON().Get("clients.0.path")
	rig.Must(t, os.WriteFile(path, []byte(`{"servers":{"ledger-mcp":{"command":"ledger-mcp","args":["serve","--root","${workspaceFolder}","--wake=all"]}}}`), 0o600))
	m.run("doctor").Want(1, "cannot resolve") // the machine has no git
	m.run("install", "vscode").Want(0, "updated")
	m.json(strings.TrimPrefix(path, m.Home)).Want("servers.ledger-mcp.args", `["serve","--wake=all"]`)
}

func TestADotfileSurvives(t *testing.T) {
	m := newMachine(t)
	for client, file := range map[string][2]string{
		"gemini": {".gemini/settings.json", "\ufeff{\r\n\t// mine\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {\"url\": \"x\"}\r\n\t}\r\n}\r\n"},
		"codex":  {".codex/config.toml", "\ufeff# mine\r\n[mcp_servers.a]\r\nurl = 'x'\r\n"},
	} {
		link, target := m.home.Path(file[0]), "dotfiles/"+client
		m.home.Write(target, file[1])
		rig.Must(t, os.Chmod(m.home.Path(target), 0o664))
		rig.Must(t, os.Mkdir(filepath.Dir(link), 0o755))
		rig.Must(t, os.Symlink("../"+target, link))
		m.run("install", client).Want(0, "added")
		text := m.home.Read(target)
		if !strings.HasPrefix(text, "\ufeff") || !strings.Contains(text, "serve") || strings.Count(text, "\n") != strings.Count(text, "\r\n") {
			t.Errorf("%s became %q", file[0], text)
		}
		m.run("uninstall", client).Want(0, "removed")
		_, err := os.Readlink(link)
		if info, _ := os.Stat(link); err != nil || info.Mode() != 0o664 || m.home.Read(target) != file[1] {
			t.Errorf("%s: link %v, mode %v, text %q", file[0], err, info.Mode(), m.home.Read(target))
		}
	}
}

func TestAnExistingEntryKeepsWhatThePersonGaveIt(t *testing.T) {
	m := newMachine(t)
	m.home.Write(".cursor/mcp.json", `{"mcpServers":{"team":{"command":"/gone/ledger-mcp","args":["serve","--toolsets","ask"],"env":{"A":"${workspaceFolder}/a"}}}}`)
	m.run("install", "cursor", "--toolsets", "all").Want(0, "updated")
	t.Setenv("HOME", m.Home)
	cursor, _ := clients.Named("cursor")
	entry, err := cursor.Configured(clients.Scope{})
	rig.Must(t, err)
	if e := entry.In("/p"); e.Name != "team" || e.Command != m.bin.Path("ledger-mcp") || e.Env["A"] != "/p/a" || strings.Join(e.Args, " ") != "serve --toolsets all --root /p" {
		t.Errorf("the entry is %+v", e)
	}
}

func TestABadConfigIsRefusedAndLeftAlone(t *testing.T) {
	m := newMachine(t)
	for text, want := range map[string]string{
		"{\n\"mcpServers\": {": "line ",
		`[]`:                   "not a JSON object",
		`{"mcpServers": []}`:   "not an object",
		"\xff\xfe{\x00}\x00":   "UTF-8",
		`{"mcpServers": {"ledger-mcp": {"args": "serve"}}}`:                    "bad-config",
		`{"mcpServers": {"ledger-mcp": {"command": "docker", "args": ["x"]}}}`: "entry-conflict",
	} {
		m.home.Write(".cursor/mcp.json", text)
		m.run("install", "cursor", "gemini").Want(1, ".cursor/mcp.json", want, ".gemini/settings.json")
		if m.home.Read(".cursor/mcp.json") != text {
			t.Errorf("%q was changed", text)
		}
	}
	m.home.Write(".codex/config.toml", "a = 1\n[oops")
	m.run("install", "codex").Want(1, "bad-config", "line 2")
	rig.Must(t, os.Chmod(m.home.Path(".gemini/settings.json"), 0o444))
	m.run("uninstall", "gemini").Want(1, "read-only")
}

func TestAProjectConfigCanBeCommitted(t *testing.T) {
	m := newMachine(t)
	m.run("install", "claude", "codex", "cursor", "vscode", "gemini", "--project").Want(0)
	rig.Absent(t, m.Dir, m.Home)
	rig.JSON{T: t, Raw: []byte(m.Read(".vscode/mcp.json"))}.Want("servers.ledger-mcp.command", "ledger-mcp", "servers.ledger-mcp.args", `["serve"]`)
	m.run("install", "claude", "--project", "--agent-approvals").Want(2, "shared")

	m.Env = []string{"PATH="}
	m.run("install", "claude", "--project").Want(0, "unchanged", "yours does not have it")
	m.run("uninstall", "--project").Want(0)
	m.run("install", "claude", "--project").Want(0, m.bin.Dir, "only on your machine")

	m.home.Write("elsewhere.json", "{}")
	rig.Must(t, os.Remove(m.Path(".mcp.json")))
	rig.Must(t, os.Symlink(m.home.Path("elsewhere.json"), m.Path(".mcp.json")))
	m.run("install", "claude", "--project").Want(1, "unsafe-path")
}

func TestClaudeEditsItsOwnLiveState(t *testing.T) {
	m := newMachine(t)
	m.home.Write(".claude.json", `{"numStartups": 3}`)
	m.program("claude", "#!/bin/sh\necho blocked by policy; exit 1\n")
	m.run("install", "claude").Want(1, "client-failed", "blocked by policy")
	m.program("claude", "#!/bin/sh\nprintf '%s|' \"$@\" > ~/called\n"+`echo '{"mcpServers":{"ledger-mcp":{"command":"ledger-mcp"}}}' > ~/.claude.json`)
	m.run("install", "claude").Want(0, "added")
	rig.Contains(t, m.home.Read("called"), "mcp|add|--scope|user|ledger-mcp|--|"+m.bin.Path("ledger-mcp")+"|serve|")
	m.run("uninstall", "claude").Want(1, "as it was")
}

func TestABinaryInGosCacheIsNotRecorded(t *testing.T) {
	m := newMachine(t)
	cached := m.In(filepath.Join(t.TempDir(), "go-build123", "b001", "exe"))
	rig.Must(t, os.MkdirAll(filepath.Dir(cached.Dir), 0o755))
	rig.Must(t, os.Rename(m.bin.Dir, cached.Dir))
	m.bin = cached
	m.run("install", "cursor").Want(1, "temporary-binary", "go install")
	rig.Absent(t, m.Home, "serve")
}
