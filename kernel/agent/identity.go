package agent

import (
	"slices"
	"strings"
)

// A Kind says how a process was started, and so what its name is worth.
type Kind string

// The kinds of process.
const (
	// Server is an MCP server, named by its flags or after its client.
	Server Kind = "server"
	// Named is a command that was given --agent or --from.
	Named Kind = "named"
	// Person is any other command that a person typed at a terminal.
	Person Kind = "person"
	// Anonymous is a command that anyone could have run.
	Anonymous Kind = "anonymous"
)

// An Identity says who runs a process, within one project. Unlike the label on
// an entry, it does not change with the folder's name or git's user.email.
type Identity struct {
	Kind Kind `json:"kind"`
	// Names has the name that the process started with, then any that it took later.
	Names []string `json:"names,omitempty"`
	// Clients has a server's client, or the clients in whose shell a command runs.
	Clients []string `json:"clients,omitempty"`
}

// ForServer returns the identity of a server that the given MCP client started under name.
func ForServer(client, name string) Identity {
	return Identity{Kind: Server, Names: []string{name}, Clients: []string{Default(client, "")}}
}

// ForCommand returns the identity of a command. The name is from its flags, or
// empty; shells is from [Shells]. A terminal that a client opened has no person at it.
func ForCommand(name string, shells []string, terminal bool) Identity {
	switch {
	case name != "":
		return Identity{Kind: Named, Names: []string{name}, Clients: shells}
	case terminal && len(shells) == 0:
		return Identity{Kind: Person}
	}
	return Identity{Kind: Anonymous, Clients: shells}
}

// ForNames returns the most that can be said of a process of which only the
// names are known. A command without flags may have been a person's.
func ForNames(names ...string) Identity {
	id := Identity{Kind: Server, Names: names}
	for _, name := range names {
		for _, client := range Clients() {
			switch {
			case name != client && !strings.HasPrefix(name, client+"-"):
			case client == CLI:
				id.Kind = Person
			default:
				id.Clients = append(id.Clients, client)
			}
		}
	}
	return id
}

// Alias returns the identity with one more name.
func (id Identity) Alias(name string) Identity {
	if !slices.Contains(id.Names, name) {
		id.Names = append(slices.Clip(id.Names), name)
	}
	return id
}

// MayBe reports whether a reviewer cannot be told from a proposal's author.
func (id Identity) MayBe(author Identity) bool {
	// An agent chooses the flags of the commands that it runs, but not those of its server.
	if (id.Kind != Server || author.Kind != Server) && overlap(id.Clients, author.Clients) {
		return true
	}
	switch id.Kind {
	case Anonymous:
		return true
	case Person:
		return author.Kind == Person
	}
	return overlap(id.Names, author.Names)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}

// Shells returns the clients in whose shell a process runs, by the variables
// that they set there. One client can start another, so there may be several.
//
// Claude Code's editor extensions set CLAUDECODE in a person's terminals too, with the
// editor's port. Its own shells have no terminal, and since 2.1.172 a second variable.
func Shells(getenv func(string) string, terminal bool) []string {
	var clients []string
	inEditor := terminal && getenv("CLAUDE_CODE_SSE_PORT") != ""
	for _, mark := range []struct{ variable, client string }{
		{"CLAUDECODE", "claude-code"}, {"CLAUDE_CODE_CHILD_SESSION", "claude-code"},
		{"CODEX_THREAD_ID", "codex"}, {"CODEX_SANDBOX", "codex"}, {"CODEX_SANDBOX_NETWORK_DISABLED", "codex"},
		{"CURSOR_AGENT", "cursor"},
		{"GEMINI_CLI", "gemini"},
		{"COPILOT_AGENT", "vscode"}, {"VSCODE_AGENT", "vscode"},
	} {
		if getenv(mark.variable) != "" && (mark.variable != "CLAUDECODE" || !inEditor) {
			clients = append(clients, mark.client)
		}
	}
	return slices.Compact(clients)
}
