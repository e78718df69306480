// Package tools is the table of all verbs, with those that read across
// families: status, search and recall. Each family has a package below this one.
//
// A front end opens a [verb.Runner] here, and calls verbs through it.
// Package verb says what a verb is, and docs/architecture.md how to add one.
package tools

import (
	"cmp"

	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/ask"
	"ledger-mcp/tools/handoff"
	"ledger-mcp/tools/ledger"
	"ledger-mcp/tools/packet"
	"ledger-mcp/tools/skills"
	"ledger-mcp/tools/team"
)

// DefaultToolsets are those that a server offers unless it is told otherwise.
const DefaultToolsets = "ledger,ask,handoff,packet"

// Table returns every family, in the order of the manual.
func Table() verb.Table {
	return verb.Table{
		{
			Toolset: verb.Always,
			Tools:   []verb.AnyTool{Status, Search, team.ReadMessages},
			Events:  append(roster.Events(), activity.Events()...),
			HubOps:  append(verb.HubOps(), searchShared),
		},
		wakeFamily(),
		admin.Family(),
		ledger.Family(),
		ask.Family(),
		handoff.Family(),
		packet.Family(),
		team.Family(),
		skills.Family(),
		{Toolset: "recall", Tools: []verb.AnyTool{Recall}},
	}
}

// Open returns a runner of all verbs. It checks config, and touches no file.
func Open(config session.Config) (*verb.Runner, error) {
	config.Toolsets = cmp.Or(config.Toolsets, DefaultToolsets)
	return verb.NewRunner(Table(), config)
}

// OpenReviewer returns a runner for the server of a headless reviewer, which has no verbs but those of its assignment.
func OpenReviewer(config session.Config, assignment *ledger.Assignment) (*verb.Runner, error) {
	config.Toolsets = ""
	return verb.NewRunner(verb.Table{{Toolset: verb.Always, Tools: assignment.Tools(config.Reviewer), Events: Table().Events()}}, config)
}

// Tool names a tool and its toolset.
type Tool struct{ Name, Toolset string }

// All returns every tool, in the order of the manual.
func All() []Tool {
	var all []Tool
	for _, f := range Table() {
		for _, tool := range f.Tools {
			all = append(all, Tool{tool.Name(), f.Toolset})
		}
	}
	return all
}
