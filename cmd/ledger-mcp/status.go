package main

import (
	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/search"
	"ledger-mcp/tools"
	"ledger-mcp/tools/ask"
	"ledger-mcp/tools/ledger/lists"
)

func (a *app) statusCommand() *cobra.Command {
	return toolCommand[verb.None, tools.Briefing]{use: "status", short: "Show what is waiting, and what was last done", tool: tools.Status, print: printStatus}.build(a)
}

func printStatus(p *printer, status *tools.Briefing) {
	p.write(bold, "%s", status.Project.Name)
	p.line(plain, "  %s, as %s", status.Project.Root, status.Agent)
	printHub(p, status.Hub)
	if status.Landing.Unfinished != "" {
		p.line(red, "Warning: %s", status.Landing.Unfinished)
	}
	printQuestions(p, &status.Ask)
	printProposals(p, &status.Ledger)
	printPackets(p, "Handoffs", status.Handoff.Handoffs, status.Handoff.MoreHandoffs)
	printUnopened(p, status.Handoff.Unopened)
	printPackets(p, "Handoffs not yet delivered", status.Handoff.Drafts, status.Handoff.MoreDrafts)
	printTeam(p, status.Team)
	p.heading(len(status.Recent), "Last done")
	for _, event := range status.Recent {
		p.write(dim, "  %-8s", relative(event.At))
		p.line(plain, " %s  %s  %s", event.Type, event.ID, event.Title)
	}
	p.heading(len(status.Problems), "Could not be read")
	for _, problem := range status.Problems {
		p.line(yellow, "  %s", problem)
	}
}

func printProposals(p *printer, brief *lists.Brief) {
	list := func(heading string, proposals []lists.Proposal, more int) {
		p.heading(len(proposals), heading)
		for _, proposal := range proposals {
			p.write(plain, "  %s  %s", proposal.ID, proposal.Title)
			p.line(dim, "  %s to %s%s", proposal.From, proposal.To, unlessTrusted(proposal.Signer))
		}
		p.more(more)
	}
	list("Proposals to review (ledger-mcp show ID)", brief.Proposals, brief.MoreProposals)
	list("Your proposals that need changes (ledger-mcp show ID)", brief.NeedsChanges, brief.MoreNeedsChanges)
	list("Ready to land ("+landCommandFor("ID", brief.Governed)+")", brief.ReadyToLand, brief.MoreReadyToLand)
	p.heading(len(brief.UnreadVerdicts), "Your proposals with unread verdicts (ledger-mcp show ID)")
	for _, id := range brief.UnreadVerdicts {
		p.line(plain, "  %s", id)
	}
}

func printQuestions(p *printer, brief *ask.Brief) {
	p.heading(len(brief.Questions), "Open questions (ledger-mcp answer)")
	for _, q := range brief.Questions {
		p.write(plain, "  %s  %s: %s", q.ID, q.AskedBy, q.Question)
		p.line(dim, "  expires %s", relative(q.ExpiryAt))
	}
	p.more(brief.MoreQuestions)
	p.heading(len(brief.Answers), "Unread answers")
	for _, q := range brief.Answers {
		p.write(plain, "  %s  %s  ", q.ID, q.Question)
		p.decision(q)
	}
}

func (a *app) searchCommand() *cobra.Command {
	return toolCommand[search.Query, tools.Found]{
		use: "search QUERY", short: "Search questions, proposals, handoffs and team talk",
		example: `  ledger-mcp search "retry 401" --since 7d`,
		tool:    tools.Search, positional: []string{"query"},
		help: flagHelp{
			"kind":   "only this `KIND`, such as question, proposal, handoff or message",
			"from":   "only what this `AGENT` wrote",
			"file":   "only what concerns this `PATH`, a file or a folder",
			"since":  "only what is newer than an `AGE` such as 2h, or a date",
			"limit":  "show at most `N`, up to 25",
			"cursor": cursorHelp,
		},
		print: func(p *printer, page *tools.Found) {
			for _, hit := range page.Hits {
				p.write(bold, "%s", hit.ID)
				p.write(dim, "  %s from %s, %s", hit.Kind, hit.From, relative(hit.At))
				p.line(plain, "  %s", hit.Title)
				p.block(hit.Snippet)
			}
			if page.Problem != "" {
				p.line(yellow, "%s", page.Problem)
			}
			p.endOfPage(len(page.Hits), page.Next, "Nothing has all of those words.")
		},
	}.build(a)
}
