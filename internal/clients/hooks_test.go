package clients_test

import (
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func (m machine) json(file string) rig.JSON { return rig.JSON{T: m.T, Raw: []byte(m.home.Read(file))} }

func TestHooksFollowTheServersEntry(t *testing.T) {
	m := newMachine(t)
	m.run("install", "claude", "codex", "cursor", "gemini", "vscode", "--no-hooks", "--agent", "ana").Want(0)
	rig.Absent(t, m.home.Path(".gemini"), "hook")
	m.run("doctor").Want(1, "lacks our hooks") // the machine has no git

	m.run("install", "--from", "it's me").Want(0, "under /hooks")
	command := func(client string) string {
		return "'" + m.bin.Path("ledger-mcp") + "' hook " + client + ` --installed --agent=ana '--from=it'\''s me'`
	}
	m.json(".claude/settings.json").At("hooks").Want("SessionStart.0.hooks.0.command", command("claude"),
		"Stop.1.hooks.0.command", command("claude")+" --wait", "Stop.1.hooks.0.asyncRewake", "true", "StopFailure.0.matcher", "rate_limit").WantLen("SessionStart", 1)
	m.json(".codex/hooks.json").At("hooks").Want("PreToolUse.0.matcher", "Edit|Write").WantLen("Stop", 1)
	m.json(".cursor/hooks.json").Want("version", "1", "hooks.stop.0.command", command("cursor"))
	m.json(".gemini/settings.json").Want("hooks.AfterAgent.0.hooks.0.timeout", "15000", "mcpServers.ledger-mcp.args.0", "serve")
	rig.Must(t, m.Program("/bin/sh", "-c", command("claude")).Run())
	m.run("doctor").Want(1, "settings.json has our hooks", "Codex has yet to trust 4 of our 4 hooks")
	if out := m.run("install").Want(0); strings.Contains(out.Stdout, "added") || strings.Contains(out.Stdout, "updated") {
		t.Errorf("a second install changed something:\n%s", out.Stdout)
	}

	m.run("install", "claude", "--wake", "all", "--no-hooks").Want(0)
	m.run("doctor").Want(1, "do not match")
	m.run("install", "claude").Want(0, "updated")
	m.json(".claude/settings.json").Want("hooks.SessionStart.1.hooks.0.command", command("claude")+" --wake=all --wait").WantLen("hooks.Stop", 2)
	m.run("install", "claude", "--wake", "off").Want(0)
	m.json(".claude/settings.json").At("hooks").WantLen("SessionStart", 1).WantLen("PreToolUse", 1)
	rig.Absent(t, m.home.Path(".claude"), `"Stop"`)
	m.run("install", "claude", "--wake", "often").Want(2, "replies, all and off")
}

func TestThePersonsHooksSurvive(t *testing.T) {
	m := newMachine(t)
	files := map[string]string{
		".claude/settings.json": "{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t// mine\r\n\t\t\t{\"hooks\": [{\"command\": \"say done\"}, 7]},\r\n\t\t]\r\n\t},\r\n\t\"model\": \"x\"\r\n}\r\n",
		".codex/hooks.json":     `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "ledger-mcp hook codex"}]}]}}`,
		".cursor/hooks.json":    `{"version": 1, "hooks": {"sessionStart": [{"command": "ledger-mcp hook cursor"}], "stop": [{"command": "make"}]}}`,
	}
	for name, text := range files {
		m.home.Write(name, text)
	}
	m.run("install", "claude", "codex", "cursor").Want(0)
	rig.Contains(t, m.home.Read(".claude/settings.json"), "7]},\r\n\t\t\t{\r\n\t\t\t\t\"hooks\": [\r\n")
	m.json(".codex/hooks.json").At("hooks").WantLen("UserPromptSubmit", 1).WantLen("Stop", 1)
	m.json(".cursor/hooks.json").At("hooks").WantLen("sessionStart", 1).WantLen("stop", 2)
	m.run("uninstall").Want(0)
	for name, text := range files {
		if got := m.home.Read(name); got != text {
			t.Errorf("%s became %q", name, got)
		}
	}
	for _, broken := range []string{`{"hooks": [`, `{"hooks": []}`, `{"hooks": {"Stop": "say done"}}`} {
		m.home.Write(".codex/hooks.json", broken)
		m.run("install", "codex").Want(1, "bad-config", "hooks.json")
		if m.home.Read(".codex/hooks.json") != broken {
			t.Errorf("%q was changed", broken)
		}
	}
}

func TestCodexUnloadsAtOnceUnlessThePersonChose(t *testing.T) {
	m := newMachine(t)
	for before, start := range map[string]string{
		"#:schema x\n[a]\nthread_unload_delay_secs = 9\n": "#:schema x\nthread_unload_delay_secs = 0 #",
		"thread_unload_delay_secs = 0\n":                  "thread_unload_delay_secs = 0\n\n[mcp_servers",
	} {
		m.home.Write(".codex/config.toml", before)
		m.run("install", "codex").Want(0)
		installed := m.home.Read(".codex/config.toml")
		m.run("uninstall", "codex").Want(0)
		if after := m.home.Read(".codex/config.toml"); !strings.HasPrefix(installed, start) || after != before {
			t.Errorf("%q became %q, and then %q", before, installed, after)
		}
	}
}

func TestWhomToTrustReachesTheServerAndItsHooks(t *testing.T) {
	m := newMachine(t)
	m.home.Write(".cursor/mcp.json", `{"mcpServers":{"ledger-mcp":{"command":"ledger-mcp","args":["serve"],"env":{"LEDGER_MCP_TRUST_PROJECT":"1"}}}}`)
	m.run("install", "cursor", "--require-trusted").Want(0)
	rig.Contains(t, m.home.Read(".cursor/mcp.json"), "--require-trusted=true")
	rig.Contains(t, m.json(".cursor/hooks.json").Get("hooks.stop.0.command"), " --trust-project", " --require-trusted")
	m.run("install", "cursor", "--require-trusted=false", "--trust-project=false").Want(0)
	rig.Absent(t, m.home.Path(".cursor/hooks.json"), "trust")
	m.run("install", "cursor", "--project", "--require-trusted").Want(0, "--require-trusted=true")
}
