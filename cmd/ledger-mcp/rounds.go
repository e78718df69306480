package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/tools/ledger"
)

func (a *app) withdrawCommand() *cobra.Command {
	return toolCommand[ledger.WithdrawArgs, ledger.Withdrawn]{
		use: "withdraw ID", short: "Take back your proposal, so that it cannot land", tool: ledger.Withdraw, positional: []string{"id"},
		example: `  ledger-mcp withdraw ldg-702dc7200b39b9f3 --reason "Fixed upstream"`,
		help:    flagHelp{"reason": "why, in `TEXT` that goes wherever the proposal goes"},
		print: func(p *printer, r *ledger.Withdrawn) {
			p.line(green, "%s is withdrawn.", r.ID)
			p.notes(r.Notes)
		},
	}.build(a)
}

func (p *printer) notes(notes []string) {
	for _, note := range notes {
		p.line(plain, "%s", note)
	}
}

func (a *app) dismissCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "dismiss REVIEW_ID", Short: "Set aside a rejection, at a terminal", Args: cobra.ExactArgs(1),
		Example: `  ledger-mcp dismiss ldg-3f1c09a7d2b84e65 --reason "The reviewer has left"`,
	}
	reason := cmd.Flags().String("reason", "", "why, in `TEXT` that goes wherever the proposal goes")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		rejection, err := ledger.ShowRejection.Run(cmd.Context(), a.runner.PersonCall(), ids[0])
		if err != nil {
			return err
		}
		person, err := a.requirePerson(cmd)
		if err != nil {
			return err
		}
		if rejection.Dismissed {
			person.line(plain, "%s is already dismissed.", rejection.Review.ID)
			return person.flush()
		}
		if err := person.confirmDismissal(cmd.Context(), rejection); err != nil {
			return errors.Join(err, person.flush())
		}
		dismissed, err := ledger.Dismiss.Run(cmd.Context(), a.runner.PersonCall(), ledger.DismissArgs{ID: rejection.Review.ID, Reason: *reason})
		if err == nil {
			person.line(green, "Dismissed %s.", rejection.Review.ID)
			person.notes(dismissed.Notes)
		}
		return errors.Join(err, person.flush())
	}
	return cmd
}

// confirmDismissal shows a rejection, and fails unless the person says yes.
func (p *prompt) confirmDismissal(ctx context.Context, r *ledger.Rejection) error {
	p.line(bold, "%s  %s", r.Proposal.ID, r.Proposal.Title)
	p.write(plain, "Rejected in %s by %s · ", r.Review.ID, r.Review.From)
	p.signer(r.Review.From, r.Signer)
	p.block(cmp.Or(strings.Join(r.Review.Findings, "\n"), "(no findings)"))
	p.line(plain, "Once dismissed, it no longer holds up this proposal or its revisions. That cannot be undone.")
	yes, err := p.confirm(ctx, "Dismiss it?")
	if err != nil {
		return err
	}
	if !yes {
		p.line(dim, "It still stands.")
		return errSilent
	}
	return nil
}
