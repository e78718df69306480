package acceptance

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func codexProgram(t *testing.T) string {
	t.Helper()
	return npmFile(t, "@openai/codex", "@openai/codex-linux-*/vendor/*/bin/codex")
}

// codexCommand sets the model on the command line, so that the config file stays as install wrote it.
func (s *session) codexCommand(p *rig.Project, args ...string) *exec.Cmd {
	model := "scripted"
	if s.dialect == (openAI{codeMode: true}) {
		model = "gpt-6-sol"
	}
	return p.Program(codexProgram(s.t), append([]string{
		"-c", "model=" + model, "-c", `model_provider="scripted"`,
		"-c", `model_providers.scripted={name="scripted", base_url="` + s.url + `", wire_api="responses"}`,
	}, args...)...)
}

// codexExec starts `codex exec`, which has no person.
func codexExec(t *testing.T, p *rig.Project, model openAI, flags ...string) *session {
	t.Helper()
	s := newSession(t, model)
	s.process = spawn(t, s.codexCommand(p, append([]string{"exec", "--json", "go"}, flags...)...), func(*process, rig.JSON) {})
	rig.Must(t, s.in.Close())
	return s.await()
}

// codex starts the app server, which is what Codex's own interfaces talk to.
func codex(t *testing.T, p *rig.Project, who person) *session {
	t.Helper()
	s := newSession(t, openAI{})
	s.process = spawn(t, s.codexCommand(p, "app-server"), func(client *process, line rig.JSON) {
		switch method, id := line.Get("method"), line.Get("id"); {
		case method == "" && id == "initialize":
			client.send(rig.Args{"method": "initialized"})
			client.send(rig.Args{"id": "thread", "method": "thread/start", "params": rig.Args{"cwd": p.Dir, "approvalPolicy": "on-request"}})
		case method == "" && id == "thread":
			client.send(rig.Args{"id": "turn", "method": "turn/start", "params": rig.Args{
				"threadId": line.Get("result.thread.id"), "input": []rig.Args{{"type": "text", "text": "go"}},
			}})
		case method == "mcpServer/elicitation/request" && line.Get("params._meta.codex_approval_kind") != "":
			// Codex's own question: may this tool run?
			who(line.Get("params.message"))
			client.send(rig.Args{"id": line.At("id").Raw, "result": rig.Args{"action": "accept", "content": rig.Args{}}})
		case method == "mcpServer/elicitation/request":
			client.send(rig.Args{"id": line.At("id").Raw, "result": rig.Args{"action": "accept", "content": who(line.Get("params.message"))}})
		case method == "turn/completed":
			_ = client.in.Close()
		}
	})
	s.send(greeting())
	return s.await()
}

func greeting() rig.Args {
	return rig.Args{"id": "initialize", "method": "initialize", "params": rig.Args{"clientInfo": rig.Args{"name": "acceptance", "version": "1"}}}
}

// openAI speaks the Responses API.
type openAI struct {
	// codeMode plays a model that Codex knows, which calls tools from JavaScript. An unknown one calls them directly.
	codeMode bool
}

func (o openAI) aside(w http.ResponseWriter, path string, request rig.JSON) bool {
	switch {
	case !strings.HasSuffix(path, "/responses"):
		w.WriteHeader(http.StatusNotFound)
	case request.Get("text.format") != "": // a title for the thread
		o.play(w, move{})
	default:
		return false
	}
	return true
}

func (o openAI) play(w http.ResponseWriter, m move) {
	item := rig.Args{"type": "message", "role": "assistant", "content": []rig.Args{{"type": "output_text", "text": "Done."}}}
	if m.tool != "" && o.codeMode {
		code := "text((await tools.mcp__ledger_mcp__" + m.tool + "(" + m.args + ")).structuredContent)"
		if m.tool == "apply_patch" { // Codex's own
			code = "text(await tools.apply_patch(" + m.args + ".patch))"
		}
		item = rig.Args{"type": "custom_tool_call", "name": "exec", "call_id": m.id, "input": code}
	} else if m.tool != "" {
		item = rig.Args{"type": "function_call", "namespace": "mcp__ledger_mcp", "name": m.tool, "call_id": m.id, "arguments": m.args}
		if m.tool == "exec_command" { // Codex's own
			delete(item, "namespace")
		}
	}
	response := rig.Args{"id": "response_" + m.id}
	stream(w,
		rig.Args{"type": "response.created", "response": response},
		rig.Args{"type": "response.output_item.done", "item": item},
		rig.Args{"type": "response.completed", "response": response})
}

func (openAI) outcome(request rig.JSON, id string) string {
	for _, item := range request.At("input").Items() {
		if strings.HasSuffix(item.Get("type"), "_call_output") && item.Get("call_id") == id {
			text := texts(item.At("output"))
			if _, result, timed := strings.Cut(text, "\nOutput:"); timed {
				return strings.TrimSpace(result)
			}
			return text
		}
	}
	return ""
}
