package clients

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tailscale/hujson"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
)

// This file is about the sandboxes in which clients run an agent's shell commands. Servers and hooks run outside them.

// Sandboxed is the code of a write that a client's sandbox refused.
const Sandboxed = "sandboxed"

// NameSandbox returns a refusal that says so if the sandbox of a client's shell caused it, and otherwise the one given.
// It goes by the system's words, since git and SQLite hand on no more than those.
func NameSandbox(refusal *fault.Error) *fault.Error {
	denied := "read-only file system"
	if runtime.GOOS == "darwin" {
		denied = "operation not permitted"
	}
	shells := agent.Shells(os.Getenv, false)
	ofWriting := slices.Contains([]string{fault.IO, "store-unavailable", "git-failed"}, refusal.Code)
	if len(shells) == 0 || !ofWriting || !strings.Contains(strings.ToLower(refusal.Message), denied) {
		return refusal
	}
	return fault.New(Sandboxed, "the sandbox of %s lets this command only read: %s", strings.Join(shells, " or "), refusal.Message).
		WithHint("Call the matching ledger-mcp tool, since the server runs outside the sandbox, or ask your person to run the command.")
}

// A Sandbox is what Claude Code's settings say of its own.
type Sandbox struct {
	Enabled bool
	denied  []string
}

// ReadSandbox reads the person's settings of Claude Code, and those of the project in scope, which win.
func (c Client) ReadSandbox(scope Scope) (Sandbox, error) {
	var s Sandbox
	err := s.read(c, Scope{}, c.hooks.config)
	for _, name := range []string{"settings.json", "settings.local.json"} {
		if err == nil && scope.Project != "" {
			err = s.read(c, scope, place{project: ".claude/" + name})
		}
	}
	return s, err
}

func (s *Sandbox) read(c Client, scope Scope, at place) error {
	cfg, err := c.load(scope, at)
	if err != nil || len(cfg.text) == 0 {
		return err
	}
	var settings struct {
		Sandbox struct {
			Enabled bool `json:"enabled"`
		} `json:"sandbox"`
		Permissions struct {
			Deny []string `json:"deny"`
		} `json:"permissions"`
	}
	settings.Sandbox.Enabled = s.Enabled
	text, err := hujson.Standardize(cfg.text)
	if err == nil {
		err = json.Unmarshal(text, &settings)
	}
	if err != nil {
		return cfg.unreadable(err)
	}
	s.Enabled, s.denied = settings.Sandbox.Enabled, append(s.denied, settings.Permissions.Deny...)
	return nil
}

// MissingRules returns what permissions.deny lacks to hide the person's home and keep the store, if any, read-only.
// The rules bind both the shell and Claude's own tools. On Linux the shell ignores one with a wildcard in its middle.
func (s Sandbox) MissingRules(home, store string) (missing []string) {
	user, _ := os.UserHomeDir()
	for _, rule := range []struct{ tool, dir string }{{"Read", home}, {"Edit", home}, {"Edit", store}} {
		spellings := []string{rule.tool + "(/" + filepath.ToSlash(rule.dir) + "/**)"}
		if below, err := filepath.Rel(user, rule.dir); err == nil && filepath.IsLocal(below) {
			spellings = slices.Insert(spellings, 0, rule.tool+"(~/"+filepath.ToSlash(below)+"/**)")
		}
		if rule.dir != "" && !slices.ContainsFunc(s.denied, func(denied string) bool { return slices.Contains(spellings, denied) }) {
			missing = append(missing, spellings[0])
		}
	}
	return missing
}
