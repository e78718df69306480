package mcpserver_test

import (
	"regexp"
	"slices"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

func TestPrompts(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	for _, protocol := range []string{probe.Modern, probe.Legacy} {
		s := p.ServeWith(probe.Options{Name: "claude-code", Protocol: protocol})
		request := func(method string, params probe.Object) rig.JSON {
			result, err := s.Request(t.Context(), method, params)
			rig.Must(t, err)
			return rig.JSON{T: t, Raw: result}
		}
		get := func(name string, args rig.Args) string {
			return request("prompts/get", probe.Object{"name": probe.Encode(name), "arguments": probe.Encode(args)}).Get("messages.0.content.text")
		}
		rig.Contains(t, get("handoff", rig.Args{"to": "codex"}), `to "codex"`)
		rig.Contains(t, get("handoff", rig.Args{"to": " "}), `to "any"`)
		rig.Contains(t, get("review", rig.Args{"id": "ldg-1"}), `"ldg-1"`)

		var served []string
		for _, tool := range request("tools/list", probe.Object{}).At("tools").Items() {
			served = append(served, tool.Get("name"))
		}
		listed := request("prompts/list", probe.Object{}).Want("prompts.0.name", "handoff", "prompts.1.name", "resume", "prompts.2.name", "review")
		for _, prompt := range listed.At("prompts").Items() {
			named := regexp.MustCompile(`\b(ledger|handoff)_\w+`).FindAllString(get(prompt.Get("name"), nil), -1)
			if named == nil || slices.ContainsFunc(named, func(tool string) bool { return !slices.Contains(served, tool) }) {
				t.Errorf("%s names the tools %v, and we serve %v", prompt.Get("name"), named, served)
			}
		}
	}
	few, err := p.Serve("codex", "--toolsets", "ask").Request(t.Context(), "prompts/list", probe.Object{})
	rig.Must(t, err)
	rig.JSON{T: t, Raw: few}.Want("prompts.0.name", "resume").WantLen("prompts", 1)
}
