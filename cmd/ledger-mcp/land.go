package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/tools/ledger"
)

func (a *app) landCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "land [ID|FILE]", Short: "Write a proposal's diff to the work tree, all or nothing", Args: cobra.MaximumNArgs(1),
		Example: "  ledger-mcp land ldg-702dc7200b39b9f3 --dry-run\n  ledger-mcp land --file proposal.json",
	}
	source := a.entryFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "only check")
	wait := cmd.Flags().Float64("wait", 0, "`SECONDS` to wait for an approval given elsewhere")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		entry, err := source(words)
		if err != nil {
			return err
		}
		land := func() (*ledger.Landed, error) {
			landed, err := ledger.Land.Run(cmd.Context(), a.runner.PersonCall(), ledger.LandArgs{EntrySource: entry, DryRun: *dryRun, Wait: wait})
			if landed != nil && landed.Recovery != "" && !*asJSON {
				fmt.Fprintln(a.log, "ledger-mcp:", landed.Recovery)
			}
			return landed, err
		}
		landed, err := land()
		if fault.Is(err, gate.HumanRequired) && !*asJSON && *wait == 0 {
			landed, err = askAndRetry(cmd.Context(), a, landed.Question, landed, err, land)
		}
		if err != nil && !*asJSON {
			landed = nil
		}
		return report(a, *asJSON, landed, err, printLanded)
	}
	return cmd
}

func printLanded(p *printer, r *ledger.Landed) {
	switch {
	case r.AlreadyApplied:
		p.line(green, "%s is already applied; nothing changed.", r.ID)
		return
	case r.DryRun:
		p.line(plain, "%s (%s) would change:", r.ID, r.Resolution)
	default:
		p.line(green, "Landed %s (%s); nothing is staged.", r.ID, r.Resolution)
	}
	merged := map[string]string{}
	for _, name := range r.Merged {
		merged[name] = " (merged)"
	}
	for _, name := range r.Files {
		p.line(plain, "  %s%s", name, merged[name])
	}
	for _, reason := range r.NeedsApproval {
		p.line(yellow, "It needs a person's approval: %s.", reason)
	}
}
