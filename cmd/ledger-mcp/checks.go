package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/tools/ledger/checking"
)

func (a *app) checksCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "checks ID", Short: "Run the policy's checks on a proposal, in a sandbox, and sign the result", Args: cobra.ExactArgs(1),
		Example: "  ledger-mcp checks ldg-702dc7200b39b9f3",
	}
	onto := cmd.Flags().String("onto", "", "the `BRANCH` to merge it onto (default: the policy's target)")
	a.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		question := func(r *checking.Checked) string { return r.Question }
		checked, err := askWhenRefused(cmd.Context(), a, question, func() (*checking.Checked, error) {
			return checking.Check.Run(cmd.Context(), a.runner.PersonCall(), checking.CheckArgs{ID: words[0], Onto: *onto})
		})
		return report(a, checked, err, printChecks)
	}
	return cmd
}

func printChecks(p *printer, r *checking.Checked) {
	if r.Question != "" {
		return
	}
	if r.Output != "" {
		p.block(r.Output)
	}
	for _, row := range r.Checks {
		switch {
		case row.Reused:
			p.line(green, "%s has passed on this tree before", row.Name)
		case row.Status == checking.ChecksPassed:
			p.line(green, "%s passed in %.1f s", row.Name, row.Seconds)
		case row.Status == checking.ChecksFailed:
			p.line(red, "%s failed in %.1f s (%s)", row.Name, row.Seconds, row.Exit)
		default:
			p.line(plain, "%s: %s", row.Name, strings.ReplaceAll(row.Status, "-", " "))
		}
	}
	for _, name := range r.Changed {
		p.line(yellow, "  changed %s", name)
	}
	p.write(plain, "%s on %.12s, tree %.12s", cmp.Or(r.ID, "HEAD"), r.Onto, r.Tree)
	if r.Sandbox != "" {
		p.write(plain, "; sandbox: %s", r.Sandbox)
	}
	p.line(plain, "")
	for _, note := range r.Notes {
		p.line(yellow, "%s", note)
	}
}
