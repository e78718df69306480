package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/lists"
	"ledger-mcp/tools/ledger/proposals"
)

func (a *app) listCommand() *cobra.Command {
	var dirs []string
	var most int
	var you *proposals.Person
	list := toolCommand[lists.ListArgs, lists.Listed]{
		use: "list", short: "Verify every entry and say where each proposal stands; piped, prints JSON", tool: lists.List, omit: []string{"dirs"},
		example: "  ledger-mcp list --state open --resolution pending\n  ledger-mcp list --dir ledger --dir mirror/ledger",
		help: flagHelp{
			"state":      "only proposals in this `STATE`",
			"resolution": "only proposals with this `RESOLUTION`",
			"to":         "only entries addressed to this `NAME`",
			"limit":      "show at most `N`",
			"cursor":     cursorHelp,
		},
		prepare: func(cmd *cobra.Command, args arguments) (err error) {
			if err := set(args, "dirs", dirs); err != nil || a.asJSON || !isTerminal(a.out.file) {
				return err
			}
			// The table has an order of its own, so it is the table that --limit cuts.
			if limit, _ := strconv.Atoi(cmd.Flag("limit").Value.String()); limit > 0 {
				most = limit
				delete(args, "limit")
			}
			you, err = proposals.ShowPerson.Run(cmd.Context(), a.runner.PersonCall(), verb.None{})
			return err
		},
	}
	if isTerminal(a.out.file) {
		list.print = paging(func(p *printer, listed *lists.Listed) { printList(p, listed, you, most) })
	}
	cmd := list.build(a)
	cmd.Flags().StringArrayVar(&dirs, "dir", nil, "list this `DIR` in place of the project's ledger; repeat it for mirrors")
	return cmd
}

// A listedProposal is a row of the table.
type listedProposal struct {
	lists.ListRow
	open   bool
	status string // its resolution while it is open, and then its state
}

// listedProposals returns the open proposals and then the others, each newest first.
func listedProposals(listed *lists.Listed) (rows []listedProposal) {
	standings := map[string]lists.Standing{}
	for _, s := range listed.Resolution.Proposals {
		standings[s.ID] = s
	}
	for _, row := range listed.Entries {
		if s, found := standings[string(row.ID)]; found && row.OK {
			delete(standings, s.ID) // it may have several copies
			proposal := listedProposal{row, s.State == rounds.Open, string(s.State)}
			if proposal.open {
				proposal.status = string(s.Resolution)
			}
			rows = append(rows, proposal)
		}
	}
	closed := map[bool]int{false: 1}
	slices.SortStableFunc(rows, func(a, b listedProposal) int {
		return cmp.Or(closed[a.open]-closed[b.open], cmp.Compare(b.CreatedAt, a.CreatedAt))
	})
	return rows
}

// printList prints the files that fail, and then a table of the proposals: all of them if most is 0.
func printList(p *printer, listed *lists.Listed, you *proposals.Person, most int) {
	for _, row := range listed.Entries {
		for _, failure := range row.FailedChecks {
			p.line(red, "%s fails: %s [%s]", row.File, failure.Detail, failure.Code)
		}
	}
	all := listedProposals(listed)
	if len(all) == 0 {
		p.line(plain, "No proposals.")
		return
	}
	shown := all[:min(cmp.Or(most, len(all)), len(all))]
	const row = "%-20s  %-10s  %-5s  %-*s  %s"
	authors, width := make([]string, len(shown)), len("FROM")
	for i, proposal := range shown {
		// Anyone can write any name, so one that no trusted key vouches for says so.
		authors[i] = frame.Clip(frame.Line(string(proposal.From)), 40)
		if proposal.Signer.Status != kernel.Trusted {
			authors[i] += " (" + proposal.Signer.Status + ")"
		} else if you.SignedAsAnother(string(proposal.From), proposal.Signer) {
			authors[i] += " (your key)"
		}
		width = max(width, utf8.RuneCountInString(authors[i]))
	}
	// A title gives way, so that a row stays on one line.
	const leastTitle, mostTitle = 20, 100
	room := mostTitle
	if columns, _ := p.size(); columns > 0 {
		room = max(columns-len(fmt.Sprintf(row, "", "", "", width, "", "")), leastTitle)
	}
	p.line(bold, row, "ID", "STATUS", "AGE", width, "FROM", "TITLE")
	for i, proposal := range shown {
		colour := dim
		if proposal.open {
			colour = map[kernel.Outcome]style{kernel.Approved: green, kernel.Rejected: red, kernel.Contested: yellow}[kernel.Outcome(proposal.status)]
		}
		p.line(colour, row, proposal.ID, proposal.status, age(proposal.CreatedAt), width, authors[i], frame.Clip(string(proposal.Title), room))
	}
	p.more(len(all) - len(shown))
}

// age says how old an entry is. Its time is whatever its author wrote.
func age(createdAt string) string {
	t, err := time.Parse(time.RFC3339, createdAt)
	if err != nil {
		return "?"
	}
	return strings.TrimSuffix(relative(chain.At(t)), " ago")
}
