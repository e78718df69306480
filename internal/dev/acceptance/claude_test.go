package acceptance

import (
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func claudeProgram(t *testing.T) string {
	t.Helper()
	return npmFile(t, "@anthropic-ai/claude-code", "@anthropic-ai/claude-code-linux-*/claude")
}

func (s *session) claudeCommand(p *rig.Project, args ...string) *exec.Cmd {
	cmd := p.Program(claudeProgram(s.t), args...)
	cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+s.url, "ANTHROPIC_API_KEY=unused", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	return cmd
}

// claude starts Claude Code on a prompt. With no person it runs headless, as `claude -p` does in a script.
func claude(t *testing.T, p *rig.Project, prompt string, who person) *session {
	t.Helper()
	s := newSession(t, anthropic{})
	args := []string{"--allowedTools=mcp__ledger-mcp", "--print", "--verbose", "--output-format=stream-json", "--input-format=stream-json"}
	if who == nil {
		args[len(args)-1] = prompt
	}
	s.process = spawn(t, s.claudeCommand(p, args...), func(client *process, line rig.JSON) {
		switch {
		case line.Get("request.subtype") == "elicitation":
			client.send(rig.Args{"type": "control_response", "response": rig.Args{
				"subtype": "success", "request_id": line.Get("request_id"),
				"response": rig.Args{"action": "accept", "content": who(line.Get("request.message"))},
			}})
		case line.Get("type") == "result":
			_ = client.in.Close()
		}
	})
	if who == nil {
		rig.Must(t, s.in.Close())
	} else {
		s.send(rig.Args{"type": "user", "message": rig.Args{"role": "user", "content": prompt}})
	}
	return s.await()
}

// anthropic speaks the Messages API.
type anthropic struct{}

func (a anthropic) aside(w http.ResponseWriter, path string, request rig.JSON) bool {
	switch {
	case !strings.HasSuffix(path, "/messages"):
		_, _ = io.WriteString(w, `{"input_tokens": 1}`)
	case len(request.At("tools").Items()) == 0:
		a.play(w, move{})
	default:
		return false
	}
	return true
}

func (anthropic) play(w http.ResponseWriter, m move) {
	block, delta, stop := rig.Args{"type": "text", "text": ""}, rig.Args{"type": "text_delta", "text": "Done."}, "end_turn"
	if m.tool != "" {
		name := m.tool
		if name == strings.ToLower(name) { // Claude Code's own tools have capitals
			name = "mcp__ledger-mcp__" + name
		}
		block = rig.Args{"type": "tool_use", "id": m.id, "name": name, "input": rig.Args{}}
		delta, stop = rig.Args{"type": "input_json_delta", "partial_json": m.args}, "tool_use"
	}
	usage := rig.Args{"input_tokens": 1, "output_tokens": 1}
	stream(w,
		rig.Args{"type": "message_start", "message": rig.Args{"id": "msg_" + m.id, "type": "message", "role": "assistant", "model": "scripted", "content": []string{}, "usage": usage}},
		rig.Args{"type": "content_block_start", "index": 0, "content_block": block},
		rig.Args{"type": "content_block_delta", "index": 0, "delta": delta},
		rig.Args{"type": "content_block_stop", "index": 0},
		rig.Args{"type": "message_delta", "delta": rig.Args{"stop_reason": stop}, "usage": usage},
		rig.Args{"type": "message_stop"})
}

func (anthropic) outcome(request rig.JSON, id string) string {
	for _, message := range request.At("messages").Items() {
		for _, block := range message.At("content").Items() {
			if block.Get("tool_use_id") == id {
				// Claude Code may add advice of its own below a result.
				result, _, _ := strings.Cut(texts(block.At("content")), "\n\n")
				return result
			}
		}
	}
	return ""
}
