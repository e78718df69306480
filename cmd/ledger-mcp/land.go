package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"ledger-mcp/tools/ledger/landing"
)

func (a *app) landCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "land [ID|FILE]", Short: "Write a proposal's diff to the work tree, or check and commit it", Args: cobra.MaximumNArgs(1),
		Example: "  ledger-mcp land ldg-702dc7200b39b9f3 --commit\n  ledger-mcp land --file proposal.json",
	}
	source := a.entryFlags(cmd)
	commit := cmd.Flags().Bool("commit", false, "run the policy's checks, and make a commit")
	onto := cmd.Flags().String("onto", "", "the `BRANCH` to commit to, which may be new (default: the policy's target, or the current one)")
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would change and what it still needs, and write nothing")
	wait := cmd.Flags().Float64("wait", 0, approvalWaitHelp)
	a.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		entry, err := source(words)
		if err != nil {
			return err
		}
		land := func() (*landing.Landed, error) {
			args := landing.LandArgs{EntrySource: entry, Commit: *commit, Onto: *onto, DryRun: *dryRun, Wait: wait}
			landed, err := landing.Land.Run(cmd.Context(), a.runner.PersonCall(), args)
			if landed != nil && landed.Recovery != "" && !a.asJSON {
				a.note("ledger-mcp: %s", landed.Recovery)
			}
			return landed, err
		}
		var landed *landing.Landed
		if *wait == 0 { // The policy, a run of the checks and the landing itself may each need the person.
			landed, err = askWhenRefused(cmd.Context(), a, func(r *landing.Landed) string { return r.Question }, land)
		} else {
			landed, err = land()
		}
		if err != nil && !a.asJSON {
			if landed != nil && landed.Checks != nil {
				return report(a, landed.Checks, err, printChecks)
			}
			landed = nil
		}
		return report(a, landed, err, printLanded)
	}
	return cmd
}

// landCommandFor returns the command to suggest. Under a policy it commits, since only then do the checks run.
func landCommandFor(id string, governed bool) string {
	if governed {
		id += " --commit"
	}
	return "ledger-mcp land " + id
}

func printLanded(p *printer, r *landing.Landed) {
	if r.Checks != nil {
		printChecks(p, r.Checks)
	}
	switch {
	case r.AlreadyApplied && r.Commit != "":
		p.line(green, "%s is already on %s, as %.12s; nothing changed.", r.ID, cmp.Or(r.Branch, "the target"), r.Commit)
	case r.AlreadyApplied:
		p.line(green, "%s is already applied; nothing changed.", r.ID)
	case r.DryRun:
		p.line(plain, "%s (%s) would change:", r.ID, r.Resolution)
	case r.NewBranch:
		p.line(green, "Landed %s on the new branch %s as %.12s.", r.ID, r.Branch, r.Commit)
	case r.Commit != "":
		p.line(green, "Landed %s on %s as %.12s.", r.ID, r.Branch, r.Commit)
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
	for _, need := range r.Needs {
		p.line(plain, "It needs %s.", need)
	}
	for _, reason := range r.NeedsApproval {
		p.line(yellow, "It needs a person's approval: %s.", reason)
	}
	if r.Next != "" {
		p.line(plain, "%s", r.Next)
	}
}
