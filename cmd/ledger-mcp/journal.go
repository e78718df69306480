package main

import (
	"context"

	"github.com/spf13/cobra"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/tools/admin"
)

func (a *app) journalCommands() []*cobra.Command {
	return append([]*cobra.Command{a.statusCommand(), a.searchCommand(), a.logCommand()},
		a.upkeepCommands("the journal", func(*cobra.Command) func() admin.JournalArgs {
			return func() admin.JournalArgs {
				return admin.JournalArgs{Recovered: func(what string) { a.note("ledger-mcp: %s", what) }}
			}
		})...)
}

// upkeepCommands returns check, rebuild and backup. Source may give each the flags that choose a journal.
func (a *app) upkeepCommands(which string, source func(*cobra.Command) func() admin.JournalArgs) []*cobra.Command {
	check := &cobra.Command{Use: "check", Short: "Verify " + which + ": its chain, and that its projections equal a replay", Args: cobra.NoArgs}
	rebuild := &cobra.Command{Use: "rebuild", Short: "Rebuild the projections of " + which + " from its log", Args: cobra.NoArgs}
	backup := &cobra.Command{Use: "backup FILE", Short: "Copy " + which + ", live, to a new SQLite file", Args: cobra.ExactArgs(1)}
	head := check.Flags().String("head", "", "the `HASH` of an event that must be there, in place of the remembered one")
	printHead := func(done string) func(*printer, *chain.Head) {
		return func(p *printer, head *chain.Head) { p.line(plain, "%s %d events. Head: %s", done, head.Seq, head.Hash) }
	}
	toCheck, toRebuild, toBackUp := source(check), source(rebuild), source(backup)
	return []*cobra.Command{
		personCommand(a, check, admin.Check, func(context.Context, []string) (admin.CheckArgs, error) {
			return admin.CheckArgs{JournalArgs: toCheck(), Head: *head}, nil
		}, printChecked),
		personCommand(a, rebuild, admin.Rebuild, func(context.Context, []string) (admin.JournalArgs, error) {
			return toRebuild(), nil
		}, printHead("Rebuilt from")),
		personCommand(a, backup, admin.Backup, func(_ context.Context, words []string) (admin.BackupArgs, error) {
			return admin.BackupArgs{JournalArgs: toBackUp(), File: words[0]}, nil
		}, printHead("Backed up")),
	}
}

func printChecked(p *printer, checked *admin.Checked) {
	p.line(green, "%d events verify, and the projections equal a replay.", checked.Events)
	if checked.Head != "" {
		p.line(plain, "Head: %s", checked.Head)
	}
	if !checked.Complete {
		p.line(yellow, "Completeness was not checked: no earlier head was known, so a removed tail would not show.")
	}
	if checked.NotRemembered {
		p.line(yellow, "This sandbox cannot remember the head. Run check outside it, or give the next one --head.")
	} else if !checked.Complete && checked.Head != "" {
		p.line(plain, "The next check will compare with this head.")
	}
}
