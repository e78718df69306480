package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

const answerWaits = "Waiting for you in ledger-mcp: 1 answer (call status)."

// manualBlock returns the block of a page of the manual, in a language, that holds text.
func manualBlock(t *testing.T, name, language, text string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(rig.Module(), "docs", name))
	rig.Must(t, err)
	for part := range strings.SplitSeq(string(page), "```") {
		if block, found := strings.CutPrefix(part, language); found && strings.Contains(block, text) {
			return block
		}
	}
	t.Fatalf("no block of the manual holds %q", text)
	return ""
}

func leaveAnswer(p *rig.Project, client string) {
	p.Decide(p.Serve(client).Call("ask", rig.Args{"question": "Ship it?", "wait": 0}).Get("id"), "go")
}

func TestClaudeShowsTheHookAndAPrompt(t *testing.T) {
	offline(t, func() {
		p := installed(t, "claude", "--no-hooks")
		p.In(p.Home).Write(".claude/settings.json", manualBlock(t, "waking.md", "json", "hook claude"))
		leaveAnswer(p, "claude-code")
		s := claude(t, p, "/mcp__ledger-mcp__handoff codex", nil)
		rig.Contains(t, s.shown.Get("messages"), answerWaits, "Hand off this work with handoff_send", `Address it to \"codex\".`)
		s.finish()
	})
}

// trustHooks records the person's consent to the hooks that Codex finds, as its /hooks screen does.
func trustHooks(t *testing.T, p *rig.Project) {
	t.Helper()
	var hooks []rig.JSON
	server := spawn(t, p.Program(codexProgram(t), "app-server"), func(client *process, line rig.JSON) {
		switch line.Get("id") {
		case "initialize":
			client.send(rig.Args{"id": "hooks", "method": "hooks/list", "params": rig.Args{}})
		case "hooks":
			hooks = line.At("result.data.0.hooks").Items()
			_ = client.in.Close()
		}
	})
	server.send(greeting())
	<-server.ended
	home := p.In(p.Home)
	for _, hook := range hooks {
		home.Write(".codex/config.toml", home.Read(".codex/config.toml")+
			fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Want("trustStatus", "untrusted").Get("key"), hook.Get("currentHash")))
	}
}

func TestCodexShowsTheHook(t *testing.T) {
	offline(t, func() {
		p := installed(t, "codex", "--no-hooks")
		p.In(p.Home).Write(".codex/hooks.json", strings.ReplaceAll(manualBlock(t, "waking.md", "json", "hook claude"), "claude", "codex"))
		trustHooks(t, p)
		leaveAnswer(p, "codex")
		s := codexExec(t, p, openAI{codeMode: true})
		rig.Contains(t, s.shown.Get("input"), answerWaits)
		s.Call("status", rig.Args{}).Want("answers.0.status", "go")
		s.finish()
	})
}
