package main

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/clients"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/tools/admin"
)

func (a *app) installCommand() *cobra.Command {
	cmd, args := setupCommand("install", "Add this server and its hooks to the clients on this machine")
	cmd.Flags().BoolVar(&args.NoHooks, "no-hooks", false, "leave the hooks out")
	cmd.Example = "  ledger-mcp install\n  ledger-mcp install claude codex --project --toolsets all"
	return personCommand(a, cmd, admin.Install, func(_ context.Context, names []string) (_ admin.SetupArgs, err error) {
		args.Clients = names
		args.Flags, err = serverFlags(cmd, args.Project)
		return *args, err
	}, printEdits)
}

func (a *app) uninstallCommand() *cobra.Command {
	cmd, args := setupCommand("uninstall", "Take this server and its hooks out of the clients' configs")
	return personCommand(a, cmd, admin.Uninstall, func(_ context.Context, names []string) (admin.SetupArgs, error) {
		args.Clients = names
		return *args, nil
	}, printEdits)
}

// setupCommand returns a command that takes clients' names, and the arguments that its flags fill in.
func setupCommand(name, short string) (*cobra.Command, *admin.SetupArgs) {
	cmd := &cobra.Command{Use: name + " [" + strings.Join(clients.Names(), "|") + "]...", Short: short, ValidArgs: clients.Names()}
	args := new(admin.SetupArgs)
	cmd.Flags().BoolVar(&args.Project, "project", false, "edit the project's config, not your own")
	cmd.Flags().BoolVar(&args.DryRun, "dry-run", false, "say what would change, and change nothing")
	return cmd, args
}

// serverFlags returns the server's options that were typed on this command line.
func serverFlags(cmd *cobra.Command, inProject bool) ([]clients.Flag, error) {
	var flags []clients.Flag
	shared, paths := []string{"toolsets", "agent", "wake", "require-trusted"}, []string{"home", "store", "key"}
	for _, name := range slices.Concat(shared, []string{"from", "agent-approvals", "trust-project"}, paths) {
		flag := cmd.Flag(name)
		if !flag.Changed {
			continue
		}
		if inProject && !slices.Contains(shared, name) {
			return nil, fault.Invalid("Leave it out, or leave out --project.", "--%s is one person's choice, and a project's config is shared", name)
		}
		value := flag.Value.String()
		if value != "" && slices.Contains(paths, name) {
			var err error
			if value, err = filepath.Abs(value); err != nil {
				return nil, err
			}
		}
		flags = append(flags, clients.Flag{Name: name, Value: value})
	}
	return flags, nil
}

func printEdits(p *printer, result *admin.Edits) {
	changed := false
	for _, edit := range result.Clients {
		names := []string{edit.Client, "  hooks", "  also"}
		for i, part := range []*clients.Edit{edit, edit.Hooks, edit.Setting} {
			if part != nil {
				p.edit(names[i], part, result.DryRun)
				changed = changed || part.Changes()
			}
		}
	}
	if changed && !result.DryRun {
		p.line(plain, "Restart the client for this to take effect.")
	}
}

func (p *printer) edit(name string, edit *clients.Edit, dryRun bool) {
	p.write(bold, "%-7s", name)
	p.change(edit.Action, dryRun)
	p.line(plain, "%s", edit.Path)
	if edit.Changes() && edit.Command != nil {
		p.line(dim, "  runs %s", strings.Join(edit.Command, " "))
	}
	for _, note := range edit.Notes {
		p.line(yellow, "  %s", note)
	}
}

// change writes what was done to a file, or on a dry run what would be.
func (p *printer) change(action clients.Action, dryRun bool) {
	switch {
	case action == clients.Unchanged || action == clients.Absent:
		p.write(dim, " %-9s  ", action)
	case dryRun:
		p.write(yellow, " would be %s  ", action)
	default:
		p.write(green, " %-9s  ", action)
	}
}
