package main

import (
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// report returns the table for two profiles, with single spaces between its columns.
func report(t *testing.T, own, program string) (string, error) {
	p := &rig.Project{T: t, Dir: t.TempDir()}
	p.Write("own", "mode: set\n"+own)
	p.Write("program", "mode: set\n"+program)
	var out strings.Builder
	err := run(p.Path("own"), p.Path("program"), &out)
	return strings.Join(strings.Fields(out.String()), " "), err
}

func TestAStatementCountsOnceWhoeverRanIt(t *testing.T) {
	table, err := report(t, `ledger-mcp/kernel/a.go:1.1,2.2 8 1
ledger-mcp/kernel/a.go:3.1,4.2 1 0
ledger-mcp/kernel/a.go:5.1,6.2 1 0
ledger-mcp/kernel/empty/a.go:1.1,1.2 0 0
ledger-mcp/kernel/state/statetest/a.go:1.1,2.2 5 0
ledger-mcp/internal/dev/rig/a.go:1.1,2.2 5 0
`, `ledger-mcp/kernel/a.go:1.1,2.2 8 1
ledger-mcp/kernel/a.go:3.1,4.2 1 1
ledger-mcp/tools/a.go:1.1,2.2 10 1
`)
	rig.Must(t, err)
	if want := "package statements own tests with the binary kernel 10 80.0% 90.0% tools 10 0.0% 100.0% total 20 40.0% 95.0%"; table != want {
		t.Errorf("got %q, want %q", table, want)
	}
}

func TestFailures(t *testing.T) {
	const ran = "ledger-mcp/kernel/gate/a.go:1.1,2.2 79 1\n"
	for want, profiles := range map[string][2]string{
		"kernel/gate: its own tests cover 79 of 100": {ran + "ledger-mcp/kernel/gate/a.go:3.1,4.2 21 0\n", "ledger-mcp/kernel/gate/a.go:3.1,4.2 21 1\n"},
		"kernel/gate: its own tests cover 0 of 79":   {"ledger-mcp/tools/a.go:1.1,2.2 1 1\n", ran},
		"no coverage was recorded":                   {ran, ""},
		"bad line":                                   {ran, "ledger-mcp/a.go:1.1,2.2\n"},
	} {
		if _, err := report(t, profiles[0], profiles[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
