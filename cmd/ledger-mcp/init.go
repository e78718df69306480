package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/ledger/checking"
)

// initialized is what init wrote, how its check ended on HEAD, and the commands that come next.
type initialized struct {
	*admin.Initialized
	Proof  *checking.Checked `json:"proof,omitzero"`
	Commit string            `json:"commit"`
	CI     string            `json:"ci"`
}

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init", Short: "Write the repository's policy, with your key and its test command", Args: cobra.NoArgs}
	a.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		written, err := admin.Init.Run(cmd.Context(), a.runner.PersonCall(), verb.None{})
		if err != nil {
			return report(a, nil, err, printInitialized)
		}
		r := &initialized{
			Initialized: written,
			Commit:      fmt.Sprintf(`git add %s && git commit -m "Add a landing policy" %[1]s`, policy.Dir),
			CI:          fmt.Sprintf("ledger-mcp audit %s/%s..HEAD", cmp.Or(written.Mirror, "origin"), cmp.Or(written.Target, "main")),
		}
		if written.Check != nil {
			r.Proof, err = checking.ProveCheck(cmd.Context(), a.runner.PersonCall(), *written.Check)
		}
		if r.Proof != nil && err != nil {
			err = fault.From(err).WithHint("Nothing can land while this fails. Fix the tests, or the check in %s, before you commit it.", policy.File)
		}
		return report(a, r, err, printInitialized)
	}
	return cmd
}

func printInitialized(p *printer, r *initialized) {
	p.line(green, "Wrote %s.", strings.Join(r.Files, " and "))
	p.block(r.Grants)
	if r.Allowed {
		p.line(plain, "You have allowed this; `ledger-mcp allow revoke` takes that back.")
	} else {
		p.line(yellow, "This is an agent's shell, so a person has yet to run `ledger-mcp allow`.")
	}
	if r.Check == nil {
		p.line(yellow, "No test command was found in HEAD. Add yours to %s.", policy.File)
	} else if r.Proof != nil {
		printChecks(p, r.Proof)
	}
	p.heading(1, "Commit it, from the project's root. It takes effect once it is on "+cmp.Or(r.Target, "the target")+":")
	p.line(cyan, "  %s", r.Commit)
	p.heading(1, "In CI, on each pull request, in a full clone with all branches (fetch-depth: 0):")
	p.line(cyan, "  %s", r.CI)
}
