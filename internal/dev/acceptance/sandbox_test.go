package acceptance

import (
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestInCodexsSandboxCommandsReadAndNameIt(t *testing.T) {
	offline(t, func() {
		p := installed(t, "codex", "--no-hooks")
		id := p.Run("call", "ledger_propose", `{"to": "any", "title": "Add x", "rationale": "It lacks", "diff": "--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+x\n"}`).Want(0).JSON().Get("id")
		s := codexExec(t, p, openAI{}, "--sandbox=workspace-write", "-c", "sandbox_workspace_write={exclude_slash_tmp=true, exclude_tmpdir_env_var=true}")
		run := func(command, text, exit string) {
			t.Helper()
			result := s.Call("exec_command", rig.Args{"cmd": "ledger-mcp " + command + " 2>&1; echo exit $?", "login": false, "yield_time_ms": 30_000})
			rig.Contains(t, string(result.Raw), text, exit)
		}
		// The journal has no write-ahead log until the server opens it.
		for _, question := range []string{"", "Seen in the log?"} {
			if question != "" {
				s.Call("ask", rig.Args{"question": question, "wait": 0}).OK()
				run("status", question, "exit 0")
			}
			for _, command := range []string{"list", "show " + id, "log", "search lacks", "land --dry-run " + id} {
				run(command, id, "exit 0")
			}
			run("call status", `"ok":true`, "exit 0")
			run("check", "cannot remember the head", "exit 0")
			run(`call handoff_inbox '{"wait": 0.1}'`, `"ok":true`, "exit 0")
			for _, command := range []string{"propose --to any --title a --rationale b", "land " + id, `call ask '{"question": "Why?"}'`, "doctor"} {
				run(command, "the sandbox of codex", "exit 1")
			}
		}
		s.finish()
	})
}

func TestTheManualsSettingsCloseClaudesSandbox(t *testing.T) {
	offline(t, func() {
		rig.Need(t, "bwrap")
		rig.Need(t, "socat")
		p := installed(t, "claude", "--no-hooks")
		home := p.In(p.Home)
		p.Write("try.sh", `test -s ~/.ledger-mcp/id_ed25519 && echo sees the key; touch .git/ledger-mcp/x && echo writes the store
ledger-mcp log; ledger-mcp propose --to any --title a --rationale b`)
		p.Write(".claude/settings.local.json", `{"permissions": {"allow": ["Bash", "Read", "Write"]}}`)
		try := rig.Args{"command": "sh try.sh"}
		closed := strings.ReplaceAll(manualBlock(t, "clients.md", "json", "sandbox"), "/home/alice/shop", p.Dir)

		home.Write(".claude/settings.json", closed)
		p.Run("doctor").Want(0, "keeps the store read-only")
		s := claude(t, p, "go", nil)
		s.Call("Bash", try) // The rules name folders that are yet to be made.
		id := s.propose("1", "")
		shell := string(s.Call("Bash", try).Raw)
		rig.Contains(t, shell, id, "the sandbox of claude-code")
		if strings.Contains(shell, "sees the key") || strings.Contains(shell, "writes the store") {
			t.Errorf("the shell said:\n%s", shell)
		}
		rig.Contains(t, string(s.Call("Read", rig.Args{"file_path": home.Path(".ledger-mcp/id_ed25519")}).Raw), "denied")
		for _, file := range []string{p.Store() + "/x", home.Path(".ledger-mcp/x")} {
			rig.Contains(t, string(s.Call("Write", rig.Args{"file_path": file, "content": "x"}).Raw), "denied")
		}
		s.finish()

		home.Write(".claude/settings.json", `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`)
		p.Run("doctor").Want(0, "to permissions.deny")
		s = claude(t, p, "go", nil)
		rig.Contains(t, string(s.Call("Bash", try).Raw), "sees the key", "writes the store")
		s.finish()
	})
}
