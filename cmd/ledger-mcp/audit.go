package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/kernel"
	rules "ledger-mcp/kernel/audit"
	"ledger-mcp/tools/audit"
)

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "audit A..B", Short: "Check that each commit has the review and checks that the policy asks for", Args: cobra.ExactArgs(1),
		Example: "  ledger-mcp audit origin/main..HEAD",
	}
	evidence := cmd.Flags().String("evidence", "", "read evidence from this `REF` alone (default: the mirror's branch ledger-mcp, and the store)")
	return personCommand(a, cmd, audit.Audit, func(_ context.Context, words []string) (audit.Args, error) {
		return audit.Args{Range: words[0], Evidence: *evidence}, nil
	}, printAudited)
}

func printAudited(p *printer, r *audit.Audited) {
	printStory(p, r)
	counts := map[rules.Status]int{}
	for _, f := range r.Commits {
		counts[f.Status]++
	}
	var parts []string
	for _, status := range []rules.Status{rules.Passed, rules.Merge, rules.Empty, rules.Unreviewed, rules.Failed} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if len(parts) == 0 {
		parts = []string{"no commits"}
	}
	p.line(bold, "%.12s..%.12s: %s.", r.From, r.To, strings.Join(parts, ", "))
}

func printStory(p *printer, r *audit.Audited) {
	for _, f := range r.Commits {
		p.write(map[rules.Status]style{rules.Passed: green, rules.Unreviewed: yellow, rules.Failed: red}[f.Status], "%-10s", f.Status)
		p.write(dim, " %.12s ", f.Commit)
		p.line(plain, "%.200s", f.Subject)
		if f.Exempt != "" {
			p.line(plain, "  signed by %s, who is exempt", f.Exempt)
		}
		for _, proposal := range f.Proposals {
			printVouching(p, proposal)
		}
		for _, need := range f.Missing {
			p.line(red, "  missing: %s", need.Text)
		}
		for _, warning := range f.Warnings {
			p.line(yellow, "  warning: %s", warning)
		}
		if f.Unpublished {
			p.line(yellow, "  its evidence is not published yet")
		}
	}
	for _, note := range r.Notes {
		p.line(yellow, "%s", note)
	}
}

func printVouching(p *printer, proposal rules.Proposal) {
	p.write(plain, "  proposed by %.200s as %s", proposal.From, proposal.ID)
	if proposal.Signer.Status != kernel.Trusted {
		p.write(yellow, " (not a listed signer)")
	}
	p.line(plain, "")
	for _, approval := range proposal.Approvals {
		p.write(plain, "  approved by %s", approval.From)
		if approval.Signer.Key == proposal.Signer.Key {
			p.write(dim, " (with the author's key)")
		}
		p.line(plain, "")
	}
	for _, check := range proposal.Checks {
		p.line(plain, "  check %s %s, run by %s", check.Name, map[bool]string{true: "passed", false: "failed"}[check.Passed], check.From)
	}
	for _, signoff := range proposal.Signoffs {
		p.line(plain, "  signed off by %s", signoff.From)
	}
}
