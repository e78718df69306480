package acceptance

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// gemini starts Gemini CLI headless, in a folder that its person trusts, with leave to use any tool.
func gemini(t *testing.T, p *rig.Project, flags ...string) *session {
	t.Helper()
	s := newSession(t, google{})
	home := p.In(p.Home)
	if settings := home.Read(".gemini/settings.json"); !strings.Contains(settings, "selectedType") {
		const signedIn = `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},`
		home.Write(".gemini/settings.json", signedIn+strings.TrimPrefix(settings, "{"))
	}
	cmd := p.Program(rig.Need(t, "node"), npmFile(t, "@google/gemini-cli", "@google/gemini-cli/bundle/gemini.js"), "--model=scripted", "--yolo", "--prompt=go")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = append(cmd.Env, "GOOGLE_GEMINI_BASE_URL="+s.url, "GEMINI_API_KEY=unused", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
	s.process = spawn(t, cmd, func(*process, rig.JSON) {})
	rig.Must(t, s.in.Close())
	return s.await()
}

// google speaks the Gemini API.
type google struct{}

func (google) aside(w http.ResponseWriter, path string, _ rig.JSON) bool {
	if strings.HasSuffix(path, ":streamGenerateContent") {
		return false
	}
	_, _ = io.WriteString(w, `{"totalTokens": 1, "candidates": [{"content": {"role": "model", "parts": [{"text": "{}"}]}}]}`)
	return true
}

// play gives each call the argument that Gemini CLI adds to every tool's schema.
func (google) play(w http.ResponseWriter, m move) {
	part := rig.Args{"text": "Done."}
	if m.tool != "" {
		name, args := m.tool, probe.Object{"wait_for_previous": probe.Encode(true)}
		if !slices.Contains([]string{"write_file", "replace"}, name) { // Gemini CLI's own
			name = "mcp_ledger-mcp_" + name
		}
		_ = json.Unmarshal([]byte(m.args), &args) // it was encoded a moment ago
		part = rig.Args{"functionCall": rig.Args{"id": m.id, "name": name, "args": args}}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", probe.Encode(rig.Args{
		"candidates": []rig.Args{{"content": rig.Args{"role": "model", "parts": []rig.Args{part}}, "finishReason": "STOP"}},
	}))
}

func (google) outcome(request rig.JSON, id string) string {
	for _, content := range request.At("contents").Items() {
		for _, part := range content.At("parts").Items() {
			if strings.HasSuffix(part.Get("functionResponse.id"), id) {
				text := part.Get("functionResponse.response.output") + part.Get("functionResponse.response.error")
				return strings.TrimSuffix(strings.TrimPrefix(text, "<untrusted_context>\n"), "\n</untrusted_context>")
			}
		}
	}
	return ""
}

func TestGeminiCallsEveryDefaultTool(t *testing.T) {
	offline(t, func() {
		p := installed(t, "gemini", "--agent", "ana", "--no-hooks") // the tour's other agent is named gemini
		s := gemini(t, p)
		all := tour{caller: s}
		all.defaults(p, "ana")
		all.covers(listTools(p.Serve("codex")))
		s.finish()
	})
}

func TestGeminiRunsEachHook(t *testing.T) {
	offline(t, func() {
		p := installed(t, "gemini")
		other := p.ServeAll("codex")
		other.Call("lock_acquire", rig.Args{"paths": []string{"README.md"}}).OK()
		leaveAnswer(p, "gemini")
		s := gemini(t, p)
		rig.Contains(t, s.shown.Get("contents"), answerWaits)
		s.Call("ask", rig.Args{"id": s.Call("status", rig.Args{}).Want("agent", "gemini").Get("answers.0.id")}).OK()

		for tool, args := range map[string]rig.Args{
			"write_file": {"file_path": "README.md", "content": "x"},
			"replace":    {"file_path": p.Path("README.md"), "instruction": "Rename it", "old_string": "project", "new_string": "x"},
		} {
			rig.Contains(t, string(s.Call(tool, args).Raw), "codex holds README.md")
		}
		s.Call("write_file", rig.Args{"file_path": "gemini.txt", "content": "x"})
		if made := p.Git("status", "--short"); made != "?? gemini.txt" {
			t.Errorf("it made:\n%s", made)
		}

		id := s.propose("1", "")
		other.Call("ledger_review", rejection(id)).OK()
		s.rest()
		rig.Contains(t, s.await().shown.Get("contents"), "1 verdict (call ledger_show for "+id+")")
		s.finish()
		if log := p.Run("log", "--json", "--type", "wake").Stdout; strings.Count(log, `"wake.sent"`) != 1 || strings.Contains(log, "wake.reset") {
			t.Errorf("want one wake, not taken for the person's prompt:\n%s", log)
		}
		gemini(t, p, "--resume=latest").finish()
		p.Run("log", "--type", "wake").Want(0, "wake.reset")
	})
}
