// Package clients knows the coding agents that can run this server: how to tell
// that one is present, where it keeps its MCP servers, skills and agents, and
// how to add our entry and hooks to its config or take them out, what its hooks
// are told and answer, and how to wake it.
//
// An edit changes only the bytes of our own entry. Other servers, settings and
// comments stay as they are, and so do the file's mode, byte-order mark and
// line ends, and a symbolic link that leads to it.
package clients

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paths"
)

// A Client is a program that runs MCP servers.
type Client struct {
	Name  string // as commands spell it
	Title string

	programs    []string // any of these on the PATH shows that it is installed
	marker      string   // so does this folder
	config      place
	skills      place
	agents      place // empty if it takes no agents written in Markdown
	hooks       hookStyle
	format      format
	environment environment
	typed       bool   // an entry says "type": "stdio"
	passRoot    bool   // it starts servers outside the project, and may list no roots
	consent     string // what the person must still do before a project's config counts
}

// A place is a path for the person and one inside a project. The person's
// begins with a base that [expand] knows.
type place struct{ user, project string }

// All returns every client.
func All() []Client {
	return []Client{{
		Name: "claude", Title: "Claude Code", programs: []string{"claude"}, marker: "claude",
		config: place{"claude-state/.claude.json", ".mcp.json"},
		skills: place{"claude/skills", ".claude/skills"},
		agents: place{"claude/agents", ".claude/agents"},
		format: jsonFormat{"mcpServers"}, typed: true,
		consent: "Claude Code asks once whether to use a project's server.",
		hooks: hookStyle{
			config: place{"claude/settings.json", ".claude/settings.json"}, second: 1,
			start: "SessionStart", prompt: "UserPromptSubmit", edit: "PreToolUse", stop: "Stop", editTools: "Edit|MultiEdit|Write|NotebookEdit",
			compacted: "PostCompact", failed: "StopFailure",
		},
	}, {
		Name: "codex", Title: "Codex", programs: []string{"codex"}, marker: "codex",
		config: place{"codex/config.toml", ".codex/config.toml"},
		skills: place{"home/.agents/skills", ".agents/skills"},
		format: tomlFormat{"mcp_servers"}, environment: codexEnvironment(),
		consent: "Codex reads a project's config only once you trust the project.",
		hooks: hookStyle{
			config: place{"codex/hooks.json", ".codex/hooks.json"}, second: 1,
			start: "SessionStart", prompt: "UserPromptSubmit", edit: "PreToolUse", stop: "Stop", editTools: "Edit|Write",
		},
	}, {
		Name: "cursor", Title: "Cursor", programs: []string{"cursor", "cursor-agent"}, marker: "home/.cursor",
		config: place{"home/.cursor/mcp.json", ".cursor/mcp.json"},
		skills: place{"home/.cursor/skills", ".cursor/skills"},
		agents: place{"home/.cursor/agents", ".cursor/agents"},
		format: jsonFormat{"mcpServers"}, typed: true, passRoot: true,
		hooks: hookStyle{
			config: place{"home/.cursor/hooks.json", ".cursor/hooks.json"}, second: 1, flat: true,
			start: "sessionStart", prompt: "beforeSubmitPrompt", edit: "preToolUse", stop: "stop", editTools: "Write|Delete",
		},
	}, {
		Name: "vscode", Title: "VS Code", programs: []string{"code"}, marker: "config/Code",
		config: place{"config/Code/User/mcp.json", ".vscode/mcp.json"},
		skills: place{"home/.copilot/skills", ".github/skills"},
		agents: place{"home/.copilot/agents", ".github/agents"},
		format: jsonFormat{"servers"}, typed: true,
	}, {
		Name: "gemini", Title: "Gemini CLI", programs: []string{"gemini"}, marker: "gemini/.gemini",
		config: place{"gemini/.gemini/settings.json", ".gemini/settings.json"},
		skills: place{"gemini/.gemini/skills", ".gemini/skills"},
		agents: place{"gemini/.gemini/agents", ".gemini/agents"},
		format: jsonFormat{"mcpServers"}, environment: geminiEnvironment(),
		hooks: hookStyle{
			config: place{"gemini/.gemini/settings.json", ".gemini/settings.json"}, second: 1000,
			start: "SessionStart", prompt: "BeforeAgent", edit: "BeforeTool", stop: "AfterAgent", editTools: "write_file|replace",
		},
	}}
}

// expand turns a base, and the path after it, into a path on this machine.
func expand(path string) (string, error) {
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	base, rest, _ := strings.Cut(path, "/")
	switch base {
	case "claude":
		dir = cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(dir, ".claude"))
	case "claude-state":
		dir = cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), dir)
	case "codex":
		dir = cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(dir, ".codex"))
	case "gemini":
		dir = cmp.Or(os.Getenv("GEMINI_CLI_HOME"), dir)
	case "config": // ~/.config, ~/Library/Application Support or %AppData%
		if dir, err = os.UserConfigDir(); err != nil {
			return "", err
		}
	}
	return filepath.Abs(filepath.Join(dir, rest))
}

// Names returns the name of every client.
func Names() []string {
	var names []string
	for _, c := range All() {
		names = append(names, c.Name)
	}
	return names
}

// Named returns the client of that name.
func Named(name string) (Client, error) {
	for _, c := range All() {
		if c.Name == name {
			return c, nil
		}
	}
	return Client{}, fault.New(fault.InvalidArgument, "%q is not a client", name).
		WithHint("Name one of %s.", strings.Join(Names(), ", "))
}

// A Scope says whose files are meant: those of the project at Project, or the
// person's own if that is empty.
type Scope struct{ Project string }

// Present returns the clients that this machine has, or that have a config in scope.
func Present(scope Scope) []Client {
	var present []Client
	for _, c := range All() {
		if c.installed() || exists(c.ConfigPath(scope)) {
			present = append(present, c)
		}
	}
	return present
}

func (c Client) installed() bool {
	for _, program := range c.programs {
		if _, err := exec.LookPath(program); err == nil {
			return true
		}
	}
	return exists(expand(c.marker)) || exists(c.ConfigPath(Scope{}))
}

func exists(path string, err error) bool {
	if err == nil {
		_, err = os.Lstat(path)
	}
	return err == nil
}

// ConfigPath returns the file that lists the client's MCP servers.
func (c Client) ConfigPath(scope Scope) (string, error) { return scope.path(c.config) }

// SkillDir returns the folder that holds a folder for each of the client's skills.
func (c Client) SkillDir(scope Scope) (string, error) { return scope.path(c.skills) }

// AgentDir returns the folder of the client's Markdown agents, or "" if it takes none.
func (c Client) AgentDir(scope Scope) (string, error) { return scope.path(c.agents) }

func (s Scope) path(p place) (string, error) {
	switch {
	case p == place{}:
		return "", nil
	case s.Project != "":
		return filepath.Join(s.Project, p.project), nil
	}
	return expand(p.user)
}

// Resolve follows the symbolic links in path, whose end need not exist yet. A
// project is other people's work, so its links may not lead out of it.
func (s Scope) Resolve(path string) (string, error) {
	target, err := resolve(path)
	if err != nil || s.Project == "" {
		return target, err
	}
	root, err := filepath.EvalSymlinks(s.Project)
	if err != nil {
		return "", err
	}
	if rel, err := filepath.Rel(root, target); err != nil || paths.Check(filepath.ToSlash(rel)) != nil {
		return "", fault.New(paths.Unsafe, "%s leads out of the project's files, to %s", path, target).
			WithHint("Remove the link, or leave out --project.")
	}
	return target, nil
}

func resolve(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return target, err
	}
	if exists(path, nil) {
		return "", fault.New(paths.Unsafe, "%s is a link to nothing", path).WithHint("Fix or remove the link.")
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}
