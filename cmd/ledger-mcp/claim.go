package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"ledger-mcp/kernel/claims"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/tools/packet"
)

func (a *app) claimInitCommand() *cobra.Command {
	var policy claims.Policy
	cmd := &cobra.Command{
		Use: "init", Short: "Make the claims ledger, and say where packets may write", Args: cobra.NoArgs,
		Example: "  ledger-mcp claim init --artifact-root proofs --index-file research/index.md",
	}
	cmd.Flags().StringArrayVar(&policy.ArtifactRoots, "artifact-root", nil, "a `DIR`, from the project's root, in which packets may create documents; may repeat")
	cmd.Flags().StringArrayVar(&policy.IndexFiles, "index-file", nil, "a `FILE` to which packets may append a line; may repeat")
	return personCommand(a, cmd, packet.Init, fromFlags(&policy), func(p *printer, policy *claims.Policy) {
		p.line(bold, "Made %s.", claims.ConfigFile)
		p.line(plain, "  Packets may create documents in: %s", cmp.Or(strings.Join(policy.ArtifactRoots, ", "), "no folder"))
		p.line(plain, "  Packets may append a line to: %s", cmp.Or(strings.Join(policy.IndexFiles, ", "), "no file"))
		p.line(plain, "Next, `ledger-mcp packet base` prints the prompt for a chat model.")
	})
}

func (a *app) claimRecordCommand() *cobra.Command {
	return toolCommand[packet.RecordArgs, packet.Outcome]{
		use: "record FILE|-", short: "Record a JSON list of proposals, or a single one",
		example: "  ledger-mcp claim record proposals.json --dry-run",
		tool:    packet.RecordClaim, positional: []string{"file"}, words: cobra.ExactArgs(1), omit: []string{"proposals"}, print: a.printIngest,
		help: flagHelp{"dry_run": dryRunHelp},
		prepare: func(cmd *cobra.Command, args arguments) error {
			proposals, err := a.readJSONFile(cmd, args)
			if proposals.Kind() == '{' {
				proposals = slices.Concat(jsontext.Value("["), proposals, jsontext.Value("]"))
			}
			args["proposals"] = proposals
			return err
		},
	}.build(a)
}

func (a *app) claimStatusCommand() *cobra.Command {
	return toolCommand[packet.StatusArgs, packet.ClaimReport]{
		use: "status [CLAIM]", short: "Show each claim's status and the stale pins; exit 1 if any is stale",
		tool: packet.ClaimStatus, positional: []string{"claim"}, omit: []string{"limit", "cursor"}, print: a.printClaims,
		follow: func(_ *cobra.Command, r *packet.ClaimReport) (*packet.ClaimReport, error) {
			if r.Stale {
				return r, errSilent
			}
			return r, nil
		},
	}.build(a)
}

func (a *app) printClaims(p *printer, r *packet.ClaimReport) {
	a.noteRecovery(r.Recovered)
	if len(r.Claims) == 0 {
		p.line(plain, "No claims are recorded yet.")
	}
	idWidth, statusWidth := 0, 0
	for _, c := range r.Claims {
		idWidth, statusWidth = max(idWidth, len(c.ID)), max(statusWidth, len(c.Status))
	}
	for _, c := range r.Claims {
		p.write(bold, "%-*s  ", idWidth, c.ID)
		p.write(statusStyle(c.Status), "%-*s  ", statusWidth, c.Status)
		p.line(plain, "%s", frame.Clip(c.Statement, 200))
		if len(c.BlockedBy) > 0 {
			p.line(dim, "  rests on %s, with no recorded proof or source", strings.Join(c.BlockedBy, ", "))
		}
		if c.Status == claims.Stale {
			p.line(dim, "  a file or claim behind %s has changed", strings.Join(c.Stale, ", "))
		}
	}
	p.heading(len(r.StalePins), "Stale pins")
	for _, pin := range r.StalePins {
		p.line(plain, "  %s is %s (%s)", pin.Path, pin.Reason, strings.TrimSpace(pin.Event+" "+pin.Claim))
	}
	if r.Stale {
		p.line(dim, "Check again, then record evidence that supersedes the old, or revise the claim.")
	}
}

func statusStyle(status string) style {
	switch status {
	case claims.ProofRecorded, claims.SourceRecorded, claims.ComputationRecorded:
		return green
	case claims.Conjectural:
		return plain
	case claims.Conditional, claims.Stale:
		return yellow
	}
	return red
}
