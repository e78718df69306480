package repopolicy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

func TestTheStarterHasTheProjectsTestCommand(t *testing.T) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
	const scripts = `{"scripts": {"test": "vitest"}}`
	for _, c := range []struct {
		top  map[string]string
		want string
	}{
		{map[string]string{"go.mod": "", "Makefile": "test:\n"}, "go test ./..."},
		{map[string]string{"Cargo.toml": ""}, "cargo test"},
		{map[string]string{"package.json": scripts, "package-lock.json": ""}, "npm ci npm test"},
		{map[string]string{"package.json": scripts}, "npm install --no-package-lock npm test"},
		{map[string]string{"package.json": scripts, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile pnpm test"},
		{map[string]string{"package.json": scripts, "yarn.lock": ""}, "yarn install --frozen-lockfile yarn test"},
		{map[string]string{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		{map[string]string{"pyproject.toml": "[tool.pytest.ini_options]"}, "python3 -m pytest"},
		{map[string]string{"Makefile": "all:\ntest: all\n"}, "make test"},
		{map[string]string{"Makefile": "test := 1\n"}, ""},
	} {
		s := Starter{Target: "main", Mirror: "origin", Check: checkFor(c.top), User: "Ann Lee", PublicKey: key}
		p, err := policy.Parse(s.Text(), s.Signers(), time.Now())
		if err != nil {
			t.Fatal(err)
		}
		var words []string
		for _, check := range p.Checks {
			words = slices.Concat(words, check.Setup, check.Run)
		}
		if got := strings.Join(words, " "); got != c.want || p.Target != "main" || p.Mirror != "origin" || !kernel.MatchList(p.Trust.Grants[0].Names, "Ann Lee/app/cli") {
			t.Errorf("%v: got %q in\n%s%s", c.top, got, s.Text(), s.Signers())
		}
	}
}
