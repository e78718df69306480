package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/ledger"
)

func (a *app) syncCommand() *cobra.Command {
	return toolCommand[verb.None, ledger.Synced]{
		use: "sync", short: "Send and receive entries through the git mirrors", tool: ledger.Sync, print: printSynced,
	}.build(a)
}

func printSynced(p *printer, synced *ledger.Synced) {
	each := func(what string, ids []string) {
		for _, id := range ids {
			p.line(plain, "  %s  %s", id, what)
		}
	}
	for _, m := range synced.Mirrors {
		p.write(bold, "%s", m.Name)
		p.line(plain, ": sent %d, received %d", len(m.Sent), len(m.Received))
		if m.RecordsSent+m.RecordsReceived > 0 {
			p.line(dim, "  records: sent %d, received %d", m.RecordsSent, m.RecordsReceived)
		}
		each("sent", m.Sent)
		each("received", m.Received)
		each("does not verify", m.Invalid)
		each("dropped there", m.Dropped)
		each("altered there", m.Altered)
		p.block(m.Error)
	}
	p.heading(len(synced.Kept), "Kept back")
	each("in doubt", synced.Kept)
	p.heading(len(synced.Untrusted), "From unexpected keys")
	for _, s := range synced.Untrusted {
		p.line(yellow, "  %s, as %s", cmp.Or(s.Key, "unsigned"), s.From)
		each("does not count", s.Files)
		each("is held up", s.Proposals)
		if s.Trust != "" {
			p.line(plain, "  To trust it: %s", s.Trust)
		}
	}
	for _, note := range synced.Notes {
		p.line(plain, "%s", note)
	}
}

func (a *app) remoteCommand() *cobra.Command {
	printRemote := func(p *printer, r *admin.Remote) { p.line(plain, "%s  %s", r.Name, r.URL) }
	return parent("remote", "Name the git repositories that mirror this project's entries",
		personCommand(a, &cobra.Command{Use: "add NAME URL", Short: "Add a mirror: any repository that you can push to", Args: cobra.ExactArgs(2)},
			admin.AddRemote, func(_ context.Context, words []string) (admin.Remote, error) {
				return admin.Remote{Name: words[0], URL: words[1]}, nil
			}, printRemote),
		personCommand(a, &cobra.Command{Use: "list", Short: "List the mirrors", Args: cobra.NoArgs},
			admin.ListRemotes, noArgs, func(p *printer, r *admin.Remotes) {
				for _, remote := range r.Remotes {
					printRemote(p, &remote)
				}
			}),
		personCommand(a, &cobra.Command{Use: "send ID...", Short: "Let entries leave this project, and sync", Args: cobra.MinimumNArgs(1)},
			ledger.Send, allWords, printSynced),
		personCommand(a, &cobra.Command{Use: "keep ID...", Short: "Keep entries in this project", Args: cobra.MinimumNArgs(1)},
			ledger.Keep, allWords, func(p *printer, _ *verb.None) { p.line(plain, "No later sync sends them.") }),
		personCommand(a, &cobra.Command{Use: "refill NAME", Short: "Send a recreated mirror all that it once held", Args: cobra.ExactArgs(1)},
			ledger.Refill, firstWord, printSynced),
		personCommand(a, &cobra.Command{Use: "remove NAME", Short: "Forget a mirror; the entries that only it brought stop counting", Args: cobra.ExactArgs(1)},
			admin.RemoveRemote, firstWord, func(p *printer, r *admin.RemovedRemote) {
				if r.Kept != "" {
					p.line(plain, "Its entries are kept in %s", r.Kept)
				}
			}))
}

func allWords(_ context.Context, words []string) ([]string, error) { return words, nil }

func (a *app) quarantineCommand() *cobra.Command {
	return personCommand(a, &cobra.Command{Use: "quarantine FILE...", Short: "Set aside files that fail to verify, once you have read them", Args: cobra.MinimumNArgs(1)},
		admin.Quarantine, allWords, func(p *printer, q *admin.Quarantined) { p.line(plain, "Moved to %s", strings.Join(q.Moved, ", ")) })
}
