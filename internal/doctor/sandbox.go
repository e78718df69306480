package doctor

import (
	"fmt"
	"runtime"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/probe"
)

// sandbox examines what Claude Code lets its shell do to the person's key and the store.
func (s Setup) sandbox(client clients.Client, scope clients.Scope) []Check {
	if client.Name != "claude" || runtime.GOOS == "windows" { // where it has none
		return nil
	}
	const name = "claude sandbox"
	settings, err := client.ReadSandbox(scope)
	if err != nil {
		return refused(name, Warn, err, "Make the file readable.")
	} else if !settings.Enabled {
		return passed(name, "off; docs/clients.md has the settings that keep its shell from your key and the store")
	}
	store := ""
	if s.Project != nil {
		store = s.Project.Store
	}
	if missing := settings.MissingRules(s.Home.Dir, store); missing != nil {
		fix := fmt.Sprintf("Add %s to permissions.deny in Claude Code's settings, as docs/clients.md shows.", probe.Encode(missing))
		return finding(name, Warn, fix, "it does not keep an agent's shell from both reading your key and writing the store")
	}
	return passed(name, "it hides %s, and keeps the store read-only", s.Home.Dir)
}
