package agent

import (
	"slices"
	"testing"
)

func TestWhoMayBeTheAuthor(t *testing.T) {
	inClaude := []string{"claude-code"}
	claude, codex := ForServer("claude-code", "claude-code"), ForServer("codex-mcp-client", "codex")
	person, script := ForCommand("", nil, true), ForCommand("", nil, false)
	for name, c := range map[string]struct {
		author, reviewer Identity
		want             bool
	}{
		"the same client again":            {claude, claude, true},
		"another client":                   {claude, codex, false},
		"the client in another worktree":   {claude, ForServer("claude-code", "claude-code-fix"), false},
		"a name taken since":               {claude, claude.Alias("other"), true},
		"a name taken to propose":          {claude.Alias("a"), claude.Alias("b"), true},
		"that name as a flag":              {claude.Alias("a"), ForCommand("a", nil, false), true},
		"a command with no name":           {codex, script, true},
		"a named command":                  {claude, ForCommand("reviewer", nil, false), false},
		"a named command in its shell":     {claude, ForCommand("reviewer", inClaude, true), true},
		"a named command in another shell": {codex, ForCommand("reviewer", inClaude, false), false},
		"a client's terminal":              {codex, ForCommand("", inClaude, true), true},
		"the server behind the shell":      {ForCommand("x", inClaude, false), claude, true},
		"a person":                         {claude, person, false},
		"a person after a script":          {script, person, false},
		"a person twice":                   {person, person, true},
		"an agent after a person":          {person, claude, false},
		"only names: the client's shell":   {ForNames("claude-code-fix"), ForCommand("reviewer", inClaude, false), true},
		"only names: a person":             {ForNames("codex"), person, false},
		"only names: perhaps that person":  {ForNames("cli-fix"), person, true},
		"only names: not a client's":       {ForNames("client"), person, false},
	} {
		if got := c.reviewer.MayBe(c.author); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestShells(t *testing.T) {
	env := map[string]string{"CLAUDECODE": "1", "CODEX_THREAD_ID": "7", "CODEX_SANDBOX": "seatbelt", "CURSOR_AGENT": "", "CURSOR_TRACE_ID": "3"}
	if got := Shells(func(name string) string { return env[name] }, false); !slices.Equal(got, []string{"claude-code", "codex"}) {
		t.Error(got)
	}
}

func TestAnEditorsTerminalIsThePersons(t *testing.T) {
	for _, c := range []struct {
		set             []string
		terminal, agent bool
	}{
		{[]string{"CLAUDECODE", "CLAUDE_CODE_SSE_PORT"}, true, false},
		{[]string{"CLAUDECODE", "CLAUDE_CODE_SSE_PORT"}, false, true},
		{[]string{"CLAUDECODE", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_CHILD_SESSION"}, true, true},
		{[]string{"CLAUDECODE", "CLAUDE_CODE_SSE_PORT", "CODEX_THREAD_ID"}, true, true},
		{[]string{"CLAUDECODE"}, true, true},
	} {
		getenv := func(name string) string { return map[bool]string{true: "1"}[slices.Contains(c.set, name)] }
		if got := Shells(getenv, c.terminal); (len(got) > 0) != c.agent {
			t.Errorf("with %q, at a terminal %v: %q", c.set, c.terminal, got)
		}
	}
}
