package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"

	"github.com/spf13/cobra"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/tools/admin"
)

func (a *app) hubCommand() *cobra.Command {
	cmd := parent("hub", "Share handoffs, messages and tasks with teammates on other machines",
		a.hubStartCommand(), a.hubInviteCommand(), a.hubJoinCommand(), a.hubLeaveCommand(), a.hubMembersCommand(),
		a.hubRevokeCommand(), a.hubRotateCommand(), a.hubAliasCommand(), a.hubSetCommand(), a.hubMoveCommand())
	cmd.AddCommand(a.upkeepCommands("the hub's journal", func(cmd *cobra.Command) func() admin.JournalArgs {
		database := databaseFlag(cmd)
		return func() admin.JournalArgs { return admin.JournalArgs{Hub: true, Database: database()} }
	})...)
	return cmd
}

// databaseFlag also reads the environment, where a password stays out of the list of processes.
func databaseFlag(cmd *cobra.Command) func() string {
	url := cmd.Flags().String("database", "", "a postgres:// `URL`, also LEDGER_MCP_DATABASE (default: SQLite in the home)")
	return func() string { return cmp.Or(*url, os.Getenv("LEDGER_MCP_DATABASE")) }
}

func (a *app) hubStartCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "start", Short: "Run a hub in the foreground; the first start makes you its admin", Args: cobra.NoArgs}
	var config admin.HubConfig
	flags := cmd.Flags()
	flags.StringVar(&config.Listen, "listen", "127.0.0.1:3737", "the `ADDR` to serve on; :3737 for other machines")
	flags.StringVar(&config.PublicURL, "public-url", "", "the https:// `URL` that goes into invites")
	flags.StringVar(&config.Admin, "name", "", "your `NAME` on a new hub (default: your login)")
	flags.StringVar(&config.CertFile, "tls-cert", "", "a PEM certificate chain `FILE` (default: self-signed, and pinned by invites)")
	flags.StringVar(&config.KeyFile, "tls-key", "", "that certificate's private key `FILE`")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	database := databaseFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config.Database, config.Admin = database(), cmp.Or(config.Admin, login())
		config.Log = slog.New(slog.NewJSONHandler(a.log, nil))
		config.Ready = func(url string) { fmt.Fprintln(a.out, url) }
		_, err := admin.StartHub.Run(cmd.Context(), a.runner.PersonCall(), config)
		return err
	}
	return cmd
}

func login() string {
	if u, err := user.Current(); err == nil && agent.Check(filepath.Base(u.Username)) == nil {
		return filepath.Base(u.Username) // on Windows it is DOMAIN\name
	}
	return "admin"
}

func (a *app) hubMoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "move URL", Short: "Copy a stopped hub's SQLite journal into an empty PostgreSQL database", Args: cobra.ExactArgs(1), Annotations: slow("Copying")}
	return personCommand(a, cmd, admin.MoveHub, firstWord,
		func(p *printer, moved *admin.Checked) {
			p.line(plain, "Copied %d events. Head: %s", moved.Events, moved.Head)
			p.line(plain, "From now on, start the hub with --database.")
		})
}

func printHub(p *printer, hub *admin.HubBrief) {
	if hub == nil {
		return
	}
	p.line(plain, "On the hub at %s as %s", hub.URL, hub.Member)
	if hub.AdminBodyAccess {
		p.line(yellow, "Its admins can read every handoff and message.")
	}
}
