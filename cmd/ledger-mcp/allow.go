package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/clients"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/ledger/readiness"
)

func (a *app) allowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "allow", Short: "Let the repository's policy run its checks, trust its signers and publish", Args: cobra.NoArgs}
	onto := cmd.Flags().String("onto", "", "the `BRANCH` whose policy to allow (default: the target)")
	reviewer := cmd.Flags().String("reviewer", "", "instead, let agents start this `CLIENT`, codex or claude, as a headless reviewer")
	cmd.MarkFlagsMutuallyExclusive("onto", "reviewer")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		person, err := a.requirePerson(cmd)
		if err != nil {
			return err
		}
		wanted, err := a.wantedAllowance(cmd.Context(), *onto, *reviewer)
		if err != nil {
			return err
		}
		until := "its signers, checks or mirror change"
		if *reviewer != "" {
			until = "you run `ledger-mcp allow revoke reviewer`"
			if _, err := clients.FindReviewer(*reviewer); err != nil {
				person.line(yellow, "%v, so it cannot review yet.", err)
			}
		}
		return errors.Join(person.allow(cmd.Context(), wanted, until), person.flush())
	}
	cmd.AddCommand(
		personCommand(a, &cobra.Command{Use: "list", Short: "List what you have allowed in this project", Args: cobra.NoArgs},
			admin.ListAllowances, noArgs, printAllowances),
		personCommand(a, &cobra.Command{Use: "revoke [KIND|BRANCH]", Short: "Take back one allowance, or all in this project", Args: cobra.MaximumNArgs(1)},
			admin.RevokeAllowances, firstWord, func(p *printer, revoked *admin.Allowances) {
				for _, one := range revoked.Allowances {
					p.line(plain, "Revoked %s %s", one.Kind, one.Subject)
				}
			}))
	return cmd
}

func (a *app) wantedAllowance(ctx context.Context, onto, reviewer string) (*admin.WantedAllowance, error) {
	if reviewer == "" {
		return admin.ShowAllowance.Run(ctx, a.runner.PersonCall(), onto)
	}
	wanted, err := readiness.ReviewerAllowance(reviewer)
	if err != nil {
		return nil, err
	}
	return admin.LookUpAllowance.Run(ctx, a.runner.PersonCall(), wanted)
}

// allow shows the person what an allowance grants, and keeps their yes. Until says when it ends.
func (p *prompt) allow(ctx context.Context, wanted *admin.WantedAllowance, until string) error {
	p.block(wanted.Allowance.Shown)
	if wanted.Given {
		p.line(green, "You have allowed this already.")
		return nil
	}
	if wanted.Changed {
		p.line(yellow, "This has changed since you allowed it.")
	}
	yes, err := p.confirm(ctx, "Allow this?")
	if err != nil {
		return err
	}
	if !yes {
		p.line(plain, "Not allowed.")
		return errSilent
	}
	if _, err := admin.Allow.Run(ctx, p.app.runner.PersonCall(), wanted.Allowance); err != nil {
		return err
	}
	p.line(green, "Allowed, until %s.", until)
	return nil
}

func printAllowances(p *printer, list *admin.Allowances) {
	for _, one := range list.Allowances {
		p.write(bold, "%s %s", one.Kind, one.Subject)
		p.line(dim, "  given %s", one.GivenAt.Local().Format("2006-01-02 15:04"))
		p.block(one.Shown)
	}
	p.endOfPage(len(list.Allowances), "", "You have allowed nothing in this project.")
}
