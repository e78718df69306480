package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/ledger"
)

func (a *app) syncCommand() *cobra.Command {
	return toolCommand[verb.None, ledger.Synced]{
		use: "sync", short: "Send and receive entries through the git mirrors", tool: ledger.Sync, progress: "Syncing",
		print: func(p *printer, synced *ledger.Synced) {
			if len(synced.Mirrors) == 0 {
				p.line(plain, "This project has no mirror. Name one with `ledger-mcp remote add NAME URL`.")
			}
			for _, m := range synced.Mirrors {
				p.write(bold, "%s", m.Name)
				p.line(plain, ": sent %d, received %d", len(m.Sent), len(m.Received))
				for _, group := range []struct {
					what string
					ids  []string
				}{{"sent", m.Sent}, {"received", m.Received}, {"does not verify", m.Invalid}, {"dropped there", m.Dropped}, {"altered there", m.Altered}} {
					for _, id := range group.ids {
						p.line(plain, "  %s  %s", id, group.what)
					}
				}
				p.block(m.Error)
			}
		},
	}.build(a)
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
		personCommand(a, &cobra.Command{Use: "remove NAME", Short: "Forget a mirror; the entries that only it brought stop counting", Args: cobra.ExactArgs(1)},
			admin.RemoveRemote, firstWord, func(p *printer, r *admin.RemovedRemote) {
				if r.Kept != "" {
					p.line(plain, "Its entries are kept in %s", r.Kept)
				}
			}))
}

func (a *app) quarantineCommand() *cobra.Command {
	return personCommand(a, &cobra.Command{Use: "quarantine FILE", Short: "Set aside a file that fails to verify, once you have read it", Args: cobra.ExactArgs(1)},
		admin.Quarantine, firstWord, func(p *printer, q *admin.Quarantined) { p.line(plain, "Moved to %s", strings.Join(q.Moved, ", ")) })
}
