package clients

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
)

// Reviewers returns the clients that can review headless, by the names of their programs.
func Reviewers() []string { return []string{"claude", "codex"} }

// FindReviewer returns the path of the program of one of [Reviewers].
func FindReviewer(client string) (string, error) {
	path, err := exec.LookPath(client)
	if err != nil {
		return "", fault.New(NoClient, "%s is not on the PATH", client).WithHint("Install it, or go on without it as a reviewer.")
	}
	return path, nil
}

// HeadlessReviewer returns the command that runs one of [Reviewers] on a prompt in dir. It loads no
// settings, hooks or instructions, can read only dir, and has one server, whose command line is given.
func HeadlessReviewer(client, dir, prompt string, server []string) (*exec.Cmd, error) {
	path, err := FindReviewer(client)
	if err != nil {
		return nil, err
	}
	// JSON's strings, and lists of them, are TOML's too.
	command, err := json.Marshal(server[0])
	if err != nil {
		return nil, err
	}
	args, err := json.Marshal(server[1:])
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, "-p", prompt, "--restricted", "--strict-mcp-config",
		"--mcp-config", `{"mcpServers":{"ledger-mcp":{"command":`+string(command)+`,"args":`+string(args)+`}}}`,
		"--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk", "--allowedTools", "mcp__ledger-mcp",
		"--disable-slash-commands", "--no-session-persistence")
	if client == Codex {
		cmd = exec.Command(path, "exec", "--ignore-user-config", "--ignore-rules", "--ephemeral", "--sandbox", "read-only")
		for _, setting := range []string{
			`mcp_servers.ledger-mcp={command=` + string(command) + `,args=` + string(args) + `,env_vars=["SSH_AUTH_SOCK"],required=true}`,
			`approval_policy="never"`, `web_search="disabled"`, "project_doc_max_bytes=0", "skills.include_instructions=false", "agents.enabled=false",
			"features.hooks=false", "features.plugins=false", "features.apps=false", "features.goals=false",
			// Each of these could read outside dir.
			"features.shell_tool=false", "features.view_image=false", "features.image_generation=false", "features.browser_use=false", "features.computer_use=false",
		} {
			cmd.Args = append(cmd.Args, "-c", setting)
		}
		cmd.Args = append(cmd.Args, prompt)
	}
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), BelongsToCaller)
	return cmd, nil
}

// BelongsToCaller reports whether NAME=value would tie a new client to the conversation that
// started this process, or give its server this one's options. What signs a client in is kept.
func BelongsToCaller(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	only := func(wanted string) string {
		if wanted != name {
			return ""
		}
		return os.Getenv(name)
	}
	return len(agent.Shells(only, false)) > 0 || slices.ContainsFunc([]string{
		"LEDGER_MCP_", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_", "CLAUDE_CODE_MESSAGING_", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
