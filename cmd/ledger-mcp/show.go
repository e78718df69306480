package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/findings"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/reading"
)

func (a *app) showCommand() *cobra.Command {
	var args reading.ShowArgs
	var wait string
	cmd := entryCommand(a, func(ctx context.Context, c *verb.Call, entry proposals.EntrySource) (*reading.Shown, error) {
		duration, err := verb.ParseDuration("wait", wait)
		if err != nil {
			return nil, err
		}
		args.EntrySource, args.Wait = entry, duration.Seconds()
		return reading.Show.Run(ctx, c, args)
	}, "show", "Read a proposal, with what it needs to land, its reviews and its diff; or what any other id names", paging(printShown))
	cmd.Use = "show [ID|FILE|COMMIT]"
	cmd.Example = "  ledger-mcp show ldg-702d --since previous\n  ledger-mcp show ldg-702d --wait 10m\n  ledger-mcp show task-12"
	cmd.Flags().StringVar(&args.Since, "since", "", "show only what changed since a `REVISION`: previous, or an id")
	cmd.Flags().StringVar(&args.Path, "path", "", "show only this file or folder, by its `PATH` from the project's root")
	cmd.Flags().StringVar(&wait, "wait", "", "wait this `TIME`, such as 10m, for a verdict that you have not been shown")
	showEntry := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		if len(words) == 0 {
			return showEntry(cmd, words)
		}
		if kernel.IsDigest(words[0]) {
			words[0] = kernel.IDOf(words[0])
		}
		what, output := a.lookUpOther(cmd.Context(), words[0])
		if output == nil {
			return showEntry(cmd, words)
		}
		for _, name := range []string{"id", "file", "since", "path", "wait"} {
			if cmd.Flags().Changed(name) {
				return fault.Invalid("Leave it out, or name an entry.", "--%s is not for %.40s", name, what)
			}
		}
		return output()
	}
	return cmd
}

func printShown(p *printer, e *reading.Shown) {
	p.write(bold, "%s", e.Title+string(e.Verdict))
	p.write(cyan, "  %s", string(e.Resolution)+e.Target)
	if e.State != "" {
		p.write(cyan, ", %s", e.State)
	}
	p.line(plain, "")
	for _, need := range e.Needs {
		p.line(yellow, "To land: %s", need)
	}
	if e.Needs != nil && len(e.Needs) == 0 && e.State == rounds.Open {
		p.line(green, "Ready to land: %s", landCommandFor(e.ID, e.Governed))
	}
	p.line(dim, "%s %s · %s", e.Kind, e.ID, e.CreatedAt)
	p.write(plain, "From %s to %s · ", e.From, e.To)
	p.signer(e.From, e.Signer)
	printRelations(p, e)
	p.block(e.Rationale)
	printFindings(p, e.Findings, e.Lines)
	p.heading(len(e.Withdrawn), "Withdrawn because")
	p.block(e.Withdrawn)
	p.heading(len(e.Files), "Files")
	for _, file := range e.Files {
		p.line(plain, "  %s", file)
	}
	printReviews(p, "Reviews", e.Reviews)
	printReviews(p, "Earlier reviews", e.Earlier)
	p.heading(len(e.Notes), "Notes")
	for _, note := range e.Notes {
		p.line(yellow, "  %s", note)
	}
	if e.Since != "" {
		p.heading(len(e.Diff), "Changes since "+e.Since)
	} else {
		p.heading(len(e.Diff), "Diff")
	}
	p.block(e.Diff)
}

func printRelations(p *printer, e *reading.Shown) {
	revises := "Revises"
	if e.IsSuggestion {
		revises = "A suggestion for"
	}
	for _, trailer := range [][2]string{{"Base", e.Base}, {revises, e.Revises}, {"Depends on", strings.Join(e.DependsOn, ", ")}, {"Signed off in", strings.Join(e.Signoffs, ", ")}} {
		if trailer[1] != "" {
			p.line(dim, "%s %s", trailer[0], trailer[1])
		}
	}
	for _, later := range e.Revisions {
		p.line(yellow, "Later revision %s by %s, %s", later.ID, later.From, later.State)
	}
	for _, suggestion := range e.Suggestions {
		p.line(yellow, "Suggestion %s by %s, %s", suggestion.ID, suggestion.From, suggestion.State)
	}
}

func printReviews(p *printer, heading string, reviews []reading.ShownReview) {
	p.heading(len(reviews), heading)
	for _, r := range reviews {
		p.write(map[kernel.Verdict]style{kernel.Approve: green, kernel.Reject: red}[r.Verdict], "  %s", r.Verdict)
		if r.Of != "" {
			p.write(plain, " %s", r.Of)
		}
		p.write(plain, " by %s · ", r.From)
		if r.Stands {
			p.write(red, "still stands · ")
		}
		if r.Ignored != "" {
			p.write(yellow, "does not count: %s · ", r.Ignored)
		}
		p.signer(r.From, r.Signer)
		printFindings(p, r.Findings, r.Lines)
	}
}

// printFindings prints each finding, and below it its lines.
func printFindings(p *printer, texts []string, all []reading.ShownLines) {
	for i, text := range texts {
		p.block(text)
		at := slices.IndexFunc(all, func(lines reading.ShownLines) bool { return lines.Finding == i })
		if at < 0 {
			continue
		}
		switch lines := all[at]; lines.Status {
		case findings.Unchanged, findings.Changed:
			p.line(cyan, "      %s, now at %s", lines.Status, lines.Now)
		case findings.Removed:
			p.line(cyan, "      removed")
		case findings.Unknown:
			p.line(cyan, "      too little of the file is at hand to follow these lines")
		}
		for line := range strings.Lines(all[at].Code) {
			p.styled(dim, "      │ ")
			p.line(map[byte]style{'+': green, '-': red}[line[0]], "%s", strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
		}
	}
}

func (p *printer) signer(from string, s kernel.Signer) {
	text, colour := proposals.SignerText(context.Background(), p.app.runner.PersonCall(), from, s), yellow
	if strings.HasPrefix(text, kernel.Trusted) {
		colour = green
	}
	p.line(colour, "signer %s", text)
}

// unlessTrusted returns a signer's status for the end of a short line. It leaves
// out "trusted", which would vouch for the home's key under any name.
func unlessTrusted(status string) string {
	if status == kernel.Trusted {
		return ""
	}
	return " (signer " + status + ")"
}
