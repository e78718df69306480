package repopolicy

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

// A Starter is a project's first policy.
type Starter struct {
	Target, Mirror string
	// Check is nil if no test command was found.
	Check *policy.Check
	// User is the first part of the labels that PublicKey signs for.
	User, PublicKey string
}

// quote spells a string or a list of strings. TOML reads what JSON writes.
func quote[T string | []string](value T) string {
	text, _ := json.Marshal(value, jsontext.SpaceAfterComma(true)) // A name that is not UTF-8 gives a file that does not parse.
	return string(text)
}

// Text returns the starter's policy.toml.
func (s Starter) Text() []byte {
	var text bytes.Buffer
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("# What a change needs before ledger-mcp lands it. It takes effect once it is committed on the target.")
	if s.Target != "" {
		line("target = %s # where commits land", quote(s.Target))
	}
	if s.Mirror != "" {
		line("mirror = %s # evidence of committed changes goes to this remote's branch %s", quote(s.Mirror), EvidenceBranch)
	} else {
		line(`# mirror = "origin" # evidence of committed changes goes to this remote's branch %s`, EvidenceBranch)
	}
	line("approvals = 1 # more than one needs distinct keys\n")
	if s.Check == nil {
		line("# [[check]]\n# name = \"test\"\n# run = [\"make\", \"test\"] # a program and its arguments; there is no shell")
	} else {
		line("[[check]]\nname = %s", quote(s.Check.Name))
		if s.Check.Setup != nil {
			line("setup = %s", quote(s.Check.Setup))
		}
		line("run = %s", quote(s.Check.Run))
		if s.Check.Cache != nil {
			line("cache = %s # folders kept between runs", quote(s.Check.Cache))
		}
	}
	line("\n# [[rule]]\n# paths = [\"migrations/**\"]\n# approvals = 2")
	return text.Bytes()
}

// Signers returns the starter's allowed_signers.
func (s Starter) Signers() []byte {
	return fmt.Appendf(nil, "# Whose keys count here. Add a line for each teammate: their name, and what `ledger-mcp key` prints for them.\n%s/* namespaces=%q %s\n",
		kernel.PatternFor(s.User), kernel.Namespace, s.PublicKey)
}

// FindCheck returns the test command that the files at the top of a commit call for, or nil.
func FindCheck(ctx context.Context, dir, commit string) (*policy.Check, error) {
	listed, err := gitIn(dir).Files(ctx, "--full-tree", commit)
	if err != nil {
		return nil, err
	}
	top := map[string]string{}
	for _, file := range listed {
		top[file.Path] = ""
	}
	read := slices.DeleteFunc(listed, func(f git.File) bool {
		return !f.Regular || f.Size > policy.MaxFile || !slices.Contains([]string{"package.json", "pyproject.toml", "setup.cfg", "tox.ini", "Makefile", "makefile", "GNUmakefile"}, f.Path)
	})
	contents, err := gitIn(dir).Contents(ctx, read)
	for i, content := range contents {
		top[read[i].Path] = string(content)
	}
	return checkFor(top), err
}

// checkFor chooses by the names at the top of a project, and the contents of its build files.
func checkFor(top map[string]string) *policy.Check {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { _, found := top[name]; return found })
	}
	check := func(setup, run string, cache ...string) *policy.Check {
		c := &policy.Check{Name: "test", Run: strings.Fields(run), Cache: cache}
		if setup != "" {
			c.Setup = strings.Fields(setup)
		}
		return c
	}
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	_ = json.Unmarshal([]byte(top["package.json"]), &manifest) // One that is missing or broken has no tests.
	script := manifest.Scripts["test"]
	node := script != "" && !strings.Contains(script, "no test specified")
	switch {
	case has("go.mod"):
		return check("", "go test ./...")
	case has("Cargo.toml"):
		return check("", "cargo test", "target")
	case node && has("pnpm-lock.yaml"):
		return check("pnpm install --frozen-lockfile", "pnpm test", "node_modules")
	case node && has("yarn.lock") && has(".yarnrc.yml"):
		return check("yarn install --immutable", "yarn test", "node_modules")
	case node && has("yarn.lock"):
		return check("yarn install --frozen-lockfile", "yarn test", "node_modules")
	case node && has("package-lock.json", "npm-shrinkwrap.json"):
		return check("npm ci", "npm test", "node_modules")
	case node:
		return check("npm install --no-package-lock", "npm test", "node_modules")
	case has("pytest.ini", "conftest.py") || strings.Contains(top["pyproject.toml"]+top["setup.cfg"]+top["tox.ini"], "pytest"):
		return check("", "python3 -m pytest")
	}
	for _, goal := range []string{"test", "check"} {
		if regexp.MustCompile(`(?m)^` + goal + `\s*:($|[^=])`).MatchString(top["GNUmakefile"] + "\n" + top["Makefile"] + "\n" + top["makefile"]) {
			return check("", "make "+goal)
		}
	}
	if has("pyproject.toml", "setup.py", "requirements.txt") && has("tests", "test") {
		return check("", "python3 -m pytest")
	}
	return nil
}
