package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/kernel/frame"
	"ledger-mcp/tools/skills"
)

func (a *app) skillCommand() *cobra.Command {
	return parent("skill", "Index, search and install skills that are pinned by hash",
		a.skillIndexCommand(), a.skillListCommand(), a.skillSearchCommand(),
		a.skillInstallCommand(), a.skillVerifyCommand(), a.skillRemoveCommand())
}

func (a *app) skillIndexCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "index GIT_URL", Short: "Write a catalogue from one commit of a repository", Args: cobra.ExactArgs(1)}
	commit := cmd.Flags().String("commit", "", "the full `SHA` of the commit to pin (default: the latest)")
	origin := cmd.Flags().String("origin", "", "a `NAME` for this source; indexing it again replaces its catalogue (default: from the URL)")
	return personCommand(a, cmd, skills.Index, func(_ context.Context, words []string) (skills.IndexArgs, error) {
		return skills.IndexArgs{URL: words[0], Commit: *commit, Origin: *origin}, nil
	}, func(p *printer, result *skills.Indexed) {
		for _, skip := range result.Skipped {
			p.line(yellow, "Skipped %s: %s.", skip.Path, skip.Reason)
		}
		if result.Items > 0 {
			p.line(plain, "Indexed %d from %s at %.12s.", result.Items, result.Origin, result.Commit)
		}
	})
}

func (a *app) skillListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the catalogues' skills and agents", Args: cobra.NoArgs}
	only := cmd.Flags().String("type", "", "list only the `TYPE` skill, or agent")
	return personCommand(a, cmd, skills.List, fromFlags(only), func(p *printer, result *skills.Listed) {
		width := 0
		for _, it := range result.Items {
			width = max(width, len(it.Ref))
		}
		for _, it := range result.Items {
			p.write(bold, "%-*s", width, it.Ref)
			p.write(dim, "  %s  ", it.Type)
			if it.Installed {
				p.write(green, "(installed) ")
			}
			p.line(plain, "%s", frame.Clip(it.Description, 70))
		}
	})
}

func (a *app) skillSearchCommand() *cobra.Command {
	return toolCommand[skills.SearchArgs, skills.Hits]{
		use: "search QUERY", short: "Search the catalogues, offline", tool: skills.Search, positional: []string{"query"}, words: cobra.MinimumNArgs(1),
		help: flagHelp{
			"limit":  "show at most `N` (default 10)",
			"cursor": cursorHelp,
		},
		prepare: func(cmd *cobra.Command, args arguments) error {
			return set(args, "query", strings.Join(cmd.Flags().Args(), " "))
		},
		print: func(p *printer, page *skills.Hits) {
			for _, hit := range page.Hits {
				p.write(bold, "%s", hit.Name)
				p.write(dim, "  %s from %s  ", hit.Type, hit.Origin)
				if hit.Installed {
					p.line(green, "installed")
				} else {
					p.line(cyan, "%s", hit.Install)
				}
				p.line(plain, "  %s", frame.Clip(hit.Description, 200))
			}
			p.endOfPage(len(page.Hits), page.Next, "Nothing has any of those words.")
		},
	}.build(a)
}

func (a *app) skillInstallCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "install NAME...", Short: "Fetch skills, check their hashes and give them to the clients present", Args: cobra.MinimumNArgs(1)}
	inProject := cmd.Flags().Bool("project", false, "install into the project, not for you alone")
	dryRun := cmd.Flags().Bool("dry-run", false, "fetch and check, and write nothing")
	return personCommand(a, cmd, skills.Install, func(ctx context.Context, names []string) (skills.InstallArgs, error) {
		args := skills.InstallArgs{Names: names, Project: *inProject, DryRun: *dryRun}
		if person := a.person(); person != nil {
			args.Confirm = func(name string, grants []string) (bool, error) {
				person.line(yellow, "While %s is in use, your client will not ask you before it does what this allows:", name)
				person.block(strings.Join(grants, "\n"))
				return person.confirm(ctx, "Install it?")
			}
		}
		return args, nil
	}, printSteps)
}

func (a *app) skillRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Remove a skill that `skill install` wrote", Args: cobra.ExactArgs(1)}
	inProject := cmd.Flags().Bool("project", false, "remove the project's copies, not your own")
	return personCommand(a, cmd, skills.Remove, func(_ context.Context, names []string) (skills.RemoveArgs, error) {
		return skills.RemoveArgs{Name: names[0], Project: *inProject}, nil
	}, printSteps)
}

func printSteps(p *printer, result *skills.Steps) {
	for i, step := range result.Copies {
		p.write(bold, "%s ", step.Name)
		p.change(step.Action, result.DryRun)
		p.line(plain, "%s", step.Path)
		if i+1 < len(result.Copies) && result.Copies[i+1].Name == step.Name {
			continue
		}
		for _, grant := range step.Grants {
			p.line(yellow, "  It switches off prompts with %s", grant)
		}
		if step.Omitted > 0 {
			p.line(yellow, "  Only Markdown is installed, which leaves out %d of its files. Steps that need those will not work.", step.Omitted)
		}
	}
}

func (a *app) skillVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify", Short: "Report installed files that have changed", Args: cobra.NoArgs}
	return personCommand(a, cmd, skills.Verify, noArgs, func(p *printer, result *skills.Verified) {
		for _, f := range result.Faults {
			p.write(red, "%-8s", f.State)
			p.line(plain, "%s", f.Path)
		}
		if result.Faults == nil {
			p.line(plain, "Copies checked: %d. None has changed.", result.Copies)
		}
	})
}
