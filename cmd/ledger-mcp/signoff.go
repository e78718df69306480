package main

import (
	"bufio"
	"context"
	"strings"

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
	p := a.printerTo(a.log)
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
		p.write(bold, "Sign it off? [y/N]: ")
		if err := p.flush(); err != nil {
			return err
		}
		answer, _ := interruptible(ctx, func() (string, error) { return bufio.NewReader(a.in).ReadString('\n') })
		if word := strings.ToLower(strings.TrimSpace(answer)); word != "y" && word != "yes" {
			return fault.New(audit.NotSigned, "nothing was signed").WithHint("Answer y to sign it off.")
		}
	}
	p.line(bold, "Touch the key.")
	return p.flush()
}
