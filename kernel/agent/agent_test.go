package agent

import (
	"strings"
	"testing"
)

func TestDefault(t *testing.T) {
	for _, c := range [][3]string{
		{"claude-code", "", "claude-code"},
		{"codex-mcp-client", "", "codex"},
		{"cursor-vscode", "fix-login", "cursor-fix-login"},
		{"Visual Studio Code - Insiders", "", "vscode"},
		{"Human", "", "agent"},
		{"", "", "agent"},
	} {
		if got := Default(c[0], c[1]); got != c[2] || Check(got) != nil {
			t.Errorf("Default(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestCheckRefuses(t *testing.T) {
	for _, name := range []string{"", "human", "You", "system", "timeout", "any", "a/b", "..", "#general", "a b"} {
		if Check(name) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestNoTwoWorktreesShareAName(t *testing.T) {
	long := strings.Repeat("x", 80)
	seen := map[string]string{}
	for _, worktree := range []string{"", "repo", "repo1", "fix", "fix_", "a+b", "a-b", "修复", "功能", long, long + "1", long[:58]} {
		name := Default("codex-mcp-client", worktree)
		if other, taken := seen[name]; taken || Check(name) != nil {
			t.Errorf("worktree %q is named %q; %q has that name: %v", worktree, name, other, taken)
		}
		seen[name] = worktree
		if got := ClientOf(name, worktree); got != "codex" {
			t.Errorf("the client of %q is %q", name, got)
		}
	}
	if got := ClientOf("codex-reviewer", "fix"); got != "" {
		t.Errorf("a name that only starts as a client's belongs to %q", got)
	}
}
