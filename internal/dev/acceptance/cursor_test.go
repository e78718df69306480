package acceptance

import (
	"context"
	"testing"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// textOnly is a client whose model is shown a result's text, and not its structured content.
type textOnly struct{ *rig.Server }

func (c textOnly) Call(tool string, args rig.Args) rig.JSON {
	ctx, cancel := context.WithTimeout(c.T.Context(), rig.Patience)
	defer cancel()
	result, err := c.Client.Call(ctx, tool, probe.Encode(args))
	rig.Must(c.T, err)
	return rig.JSON{T: c.T, Raw: []byte(result.Content[0].Text)}
}

// Cursor cannot be run offline. This client has its reported habits: it starts the
// server twice, in the home folder, speaks the older protocol, and reads only text.
func TestAClientWithCursorsHabits(t *testing.T) {
	t.Parallel()
	p := installed(t, "cursor")
	home := p.In(p.Home)
	written := rig.JSON{T: t, Raw: []byte(home.Read(".cursor/mcp.json"))}.At("mcpServers.ledger-mcp")
	entry := clients.Entry{Command: written.Get("command")}
	for _, arg := range written.At("args").Items() {
		entry.Args = append(entry.Args, arg.String())
	}
	entry = entry.In(p.Dir)
	start := func() textOnly {
		return textOnly{rig.Attach(t, home.Program(entry.Command, entry.Args...), probe.Options{Name: "cursor-vscode", Protocol: probe.Legacy})}
	}
	first, second := start(), start()
	all := tour{caller: second}
	all.defaults(p, "cursor")
	all.covers(listTools(second.Server))

	question := first.Call("ask", rig.Args{"question": "Which of us hears?", "wait": 0}).Get("id")
	first.Kill()
	p.Decide(question, "deny")
	second.Call("ask", rig.Args{"id": question}).Want("askedBy", "cursor", "status", "deny")
}
