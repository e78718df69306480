package main

import (
	"bufio"
	"context"

	"github.com/spf13/cobra"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/tools/audit"
)

func (a *app) signoffCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "signoff ID", Short: "Approve a proposal as a person, by touching a security key", Args: cobra.ExactArgs(1)}
	onto := cmd.Flags().String("onto", "", "the `BRANCH` whose policy lists your key (default: the policy's target)")
	return personCommand(a, cmd, audit.Signoff, func(ctx context.Context, words []string) (audit.SignoffArgs, error) {
		return audit.SignoffArgs{ID: words[0], Onto: *onto, Confirm: func(s *audit.Signing) error { return a.confirmSignoff(ctx, s) }}, nil
	}, func(p *printer, r *audit.SignedOff) {
		p.line(green, "%s is signed off by %s (%s).", r.Proposal, r.From, r.ID)
	})
}

// confirmSignoff shows all that is signed. At a terminal it then waits, since a key gives too little time to read.
func (a *app) confirmSignoff(ctx context.Context, s *audit.Signing) error {
	a.progress.Stop() // The key waits for the person too.
	p := &prompt{a.printerTo(a.log), bufio.NewReader(a.in)}
	p.paged(func() {
		p.line(bold, "%s", s.Proposal.Title)
		p.write(plain, "From %s · ", s.Proposal.From)
		p.signer(s.Proposal.From, s.Signer)
		p.block(s.Proposal.Rationale)
		p.heading(len(s.Proposal.SuggestedDiff), "Diff")
		p.block(s.Proposal.SuggestedDiff)
	})
	p.line(plain, "")
	p.line(plain, "This signs off %s", s.Proposal.Digest)
	p.line(plain, "as %s, with the key %s.", s.As, s.Key)
	if isTerminal(a.in) {
		if yes, err := p.confirm(ctx, "Sign it off?"); err != nil {
			return err
		} else if !yes {
			return fault.New(audit.NotSigned, "nothing was signed").WithHint("Answer y to sign it off.")
		}
	}
	p.line(bold, "Touch the key.")
	return p.flush()
}
