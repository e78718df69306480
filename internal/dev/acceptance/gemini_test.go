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
func gemini(t *testing.T, p *rig.Project) *session {
	t.Helper()
	s := newSession(t, google{})
	home := p.In(p.Home)
	if settings := home.Read(".gemini/settings.json"); !strings.Contains(settings, "selectedType") {
		const signedIn = `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},`
		home.Write(".gemini/settings.json", signedIn+strings.TrimPrefix(settings, "{"))
	}
	cmd := p.Program(rig.Need(t, "node"), npmFile(t, "@google/gemini-cli", "@google/gemini-cli/bundle/gemini.js"), "--model=scripted", "--yolo", "--prompt=go")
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
				return part.Get("functionResponse.response.output") + part.Get("functionResponse.response.error")
			}
		}
	}
	return ""
}
