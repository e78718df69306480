// Package agent holds the rules for naming who acts.
package agent

import (
	"slices"
	"strings"

	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
)

// Names with a fixed meaning.
const (
	// CLI is the agent behind a command.
	CLI = "cli"
	// Any addresses whichever agent comes first.
	Any = "any"
	// Human reads what only a person may see.
	Human = "human"
)

const maxName = 64

// Clients returns the names that count as agents of every project, whether or
// not they have acted in it.
func Clients() []string {
	return []string{"claude-code", "codex", "cursor", "gemini", "vscode", CLI}
}

// IsClient reports whether a name, alone or after a hub's "member/", is one of
// [Clients]. Work for such a name is for that client in any worktree.
func IsClient(name string) bool {
	return slices.Contains(Clients(), name[strings.LastIndexByte(name, '/')+1:])
}

// Every returns the name that stands for a client's agents in all worktrees, as
// a reader or as the owner of an inbox. No agent can have it.
func Every(client string) string { return client + "*" }

// Reviewer returns the name of a client that is run as a headless reviewer. [Check] lets no other agent have it.
func Reviewer(client string) string { return "reviewer+" + client }

// ClientOf returns the client whose agent in that worktree has the given default name, or "".
func ClientOf(name, worktree string) string {
	for _, client := range Clients() {
		if strings.HasPrefix(name, client) && name == inWorktree(client, worktree) {
			return client
		}
	}
	return ""
}

// Check refuses a name that an agent, or a hub's member, cannot have.
func Check(name string) error {
	if slices.Contains([]string{Human, "you", "system", "timeout", Any}, strings.ToLower(name)) {
		return fault.New(fault.InvalidArgument, "the name %q is reserved", name).WithHint("Choose another name.")
	}
	if name == "" || name != clean(name) {
		return fault.New(fault.InvalidArgument, "the name %q is not 1 to %d letters, digits, '.', '_' or '-'", name, maxName).
			WithHint("Choose a name such as reviewer-2; it starts and ends with a letter or digit.")
	}
	return nil
}

// Default names the agent behind an MCP client. In a linked worktree the name
// ends with git's name for it, so that parallel checkouts are separate agents.
func Default(client, worktree string) string {
	name := clean(strings.ToLower(client))
	for _, known := range [][2]string{
		{"cursor", "cursor"}, {"claude-code", "claude-code"}, {"codex", "codex"},
		{"gemini", "gemini"}, {"visual-studio-code", "vscode"},
	} {
		if strings.HasPrefix(name, known[0]) {
			name = known[1]
		}
	}
	if Check(name) != nil {
		name = "agent"
	}
	return inWorktree(name, worktree)
}

// inWorktree adds a worktree to a client's name. If the result must be shortened
// or respelled, it ends with a digest, so that no two worktrees share a name.
func inWorktree(client, worktree string) string {
	if worktree == "" {
		return client
	}
	whole := client + "-" + worktree
	name := clean(whole)
	if name == whole {
		return name
	}
	suffix := "-" + digest.Hex([]byte(whole))[:8]
	return clean(name[:min(len(name), maxName-len(suffix))]) + suffix
}

func clean(name string) string {
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, name)
	return strings.Trim(name[:min(len(name), maxName)], "-._")
}
