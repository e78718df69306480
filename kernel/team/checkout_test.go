package team_test

import (
	"strings"
	"testing"

	st "ledger-mcp/kernel/state/statetest"
	"ledger-mcp/kernel/team"
)

func TestWorkersAreListedWithTheirGitBranchesTheRunningFirst(t *testing.T) {
	j := newJournal(t)
	codex, cursor := j.Server("codex"), j.Server("cursor")
	st.Write(codex, team.ReportGitBranch, "fix").OK()
	st.Write(cursor, team.ReportGitBranch, "main").OK()
	st.Equal(t, st.Write(cursor, team.ReportGitBranch, "main").Emitted, nil)
	st.Write(cursor, team.ReportGitBranch, "").OK()
	st.Write(cursor, team.ReportGitBranch, strings.Repeat("x", 501)).Refused("too-large")
	codex.Exit()
	st.Equal(t, st.Query(cursor, team.Workers), []team.Worker{
		{Agent: team.Agent{Name: "cursor", Branch: "main", Online: true}},
		{Agent: team.Agent{Name: "codex", Branch: "main"}, GitBranch: "fix"},
	})
}
