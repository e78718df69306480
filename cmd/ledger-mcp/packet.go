package main

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/claims"
	"ledger-mcp/tools/packet"
)

func (a *app) packetCommands() []*cobra.Command {
	base := toolCommand[packet.BaseArgs, packet.Basis]{
		use: "base", short: "Print the prompt that has a chat model reply with a packet",
		tool: packet.Base, omit: []string{"cursor"}, print: a.printPrompt,
	}
	ingest := toolCommand[packet.IngestArgs, packet.Outcome]{
		use: "ingest FILE|-", short: "Apply a packet, or a chat reply that ends in one, whole or not at all",
		example: "  ledger-mcp ingest reply.md --dry-run\n  pbpaste | ledger-mcp ingest -",
		tool:    packet.Ingest, positional: []string{"file"}, words: cobra.ExactArgs(1), omit: []string{"packet", "text"}, print: a.printIngest,
		help: flagHelp{"dry_run": dryRunHelp},
		prepare: func(cmd *cobra.Command, args arguments) error {
			text, err := a.readJSONFile(cmd, args)
			return cmp.Or(err, set(args, "text", string(text)))
		},
	}
	return []*cobra.Command{
		parent("packet", "Prepare a host that cannot write to return a packet", base.build(a)),
		ingest.build(a),
		parent("claim", "Keep claims, with evidence pinned to files", a.claimInitCommand(), a.claimRecordCommand(), a.claimStatusCommand()),
	}
}

func (a *app) printPrompt(p *printer, r *packet.Basis) {
	a.noteRecovery(r.Recovered)
	facts := *r
	facts.Guide, facts.Recovered = "", nil
	p.line(plain, "You can read this project but not write to it. Return what is worth keeping as one JSON packet, which I will apply.")
	p.line(plain, "This is the project's claims ledger now, and where a packet may write:")
	p.line(plain, "")
	_ = json.MarshalEncode(p.jsonEncoder(), facts) // flush reports a failed write
	for line := range strings.SplitSeq("\n"+r.Guide, "\n") {
		p.line(plain, "%s", line)
	}
	p.line(plain, "Give your finding and its limits in prose, and say that the packet has not been applied.")
	p.line(plain, "End with the whole packet in one fenced json block: no placeholders, no ellipses, no text after it.")
	p.line(plain, "Artifacts are the durable proof or report, not our conversation. If you lack some content, or need a")
	p.line(plain, "place that the policy does not open, say so and give no packet.")
}

func (a *app) printIngest(p *printer, r *packet.Outcome) {
	a.noteRecovery(r.Recovered)
	if r.Ingested == nil {
		if len(r.Faults) > 0 && r.Faults[0].Code != claims.AlreadyApplied {
			p.line(bold, "Refused, and nothing was written. Fix these and send the whole again:")
			for _, f := range r.Faults {
				p.line(plain, "- %s: %s [%s]", cmp.Or(f.Pointer, "the packet"), f.Message, f.Code)
			}
		}
		return
	}
	if r.DryRun {
		p.line(bold, "Valid. This was a dry run; it would write:")
	} else {
		p.line(bold, "Applied:")
	}
	printBrief(p, r.Events, func(e packet.IngestedEvent) { p.line(plain, "  %s  %s %s", e.ID, e.Type, e.Subject) })
	printBrief(p, r.Artifacts, func(path string) { p.line(green, "  new file %s", path) })
	if r.Index != nil {
		p.line(green, "  new line in %s", *r.Index)
	}
	if len(r.Unverified) > 0 {
		p.line(yellow, "Pinned as they are here, with no hash to show that the author saw the same:")
		printBrief(p, r.Unverified, func(path string) { p.line(plain, "  %s", path) })
	}
}

func printBrief[T any](p *printer, items []T, show func(T)) {
	for _, item := range items[:min(len(items), verb.ShortList)] {
		show(item)
	}
	p.more(len(items) - verb.ShortList)
}

// noteRecovery tells of an interrupted ingest that this command found.
func (a *app) noteRecovery(r *packet.Recovery) {
	if r == nil {
		return
	}
	a.note("ledger-mcp: an interrupted ingest was %s", r.Outcome)
	for _, name := range r.Kept {
		a.note("  left in place, since it has changed: %s", name)
	}
}
