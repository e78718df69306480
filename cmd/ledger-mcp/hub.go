package main

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/tools/admin"
	"ledger-mcp/tools/team"
)

func (a *app) hubCommand() *cobra.Command {
	cmd := parent("hub", "Share handoffs, messages and tasks with teammates on other machines",
		a.hubStartCommand(), a.hubStatusCommand(), a.hubStopCommand(), a.hubInviteCommand(), a.hubJoinCommand(), a.hubLeaveCommand(), a.hubMembersCommand(),
		a.hubRevokeCommand(), a.hubRotateCommand(), a.hubAliasCommand(), a.hubSetCommand(), a.hubMoveCommand(),
		personCommand(a, &cobra.Command{Use: "catch-up", Hidden: true, Args: cobra.NoArgs}, team.CatchUp, noArgs, func(*printer, *verb.None) {}))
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
	cmd := &cobra.Command{Use: "start", Short: "Run a hub; the first start makes you its admin", Args: cobra.NoArgs}
	var config admin.HubConfig
	flags := cmd.Flags()
	flags.StringVar(&config.Listen, "listen", "127.0.0.1:3737", "the `ADDR` to serve on; :3737 for other machines")
	flags.StringVar(&config.PublicURL, "public-url", "", "the https:// `URL` that goes into invites")
	flags.StringVar(&config.Admin, "name", "", "your `NAME` on a new hub (default: your login)")
	flags.StringVar(&config.CertFile, "tls-cert", "", "a PEM certificate chain `FILE` (default: self-signed, and pinned by invites)")
	flags.StringVar(&config.KeyFile, "tls-key", "", "that certificate's private key `FILE`")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	database := databaseFlag(cmd)
	background := flags.Bool("background", false, "return once it serves, and keep it running until hub stop")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *background {
			started, err := admin.StartInBackground.Run(cmd.Context(), a.runner.PersonCall(), append(os.Args[1:], "--background=false"))
			if err == nil {
				fmt.Fprintln(a.out, started.URL)
				a.note("The hub logs to %s. End it with `ledger-mcp hub stop`.", started.Log)
			}
			return err
		}
		config.Database, config.Admin = database(), cmp.Or(config.Admin, login())
		config.Log = a.log
		config.Ready = func(url string) {
			a.progress.Stop()
			fmt.Fprintln(a.out, url)
		}
		_, err := admin.StartHub.Run(cmd.Context(), a.runner.PersonCall(), config)
		return err
	}
	return cmd
}

func (a *app) hubStatusCommand() *cobra.Command {
	return personCommand(a, &cobra.Command{Use: "status", Short: "Say whether a hub runs here, and whether yours answers", Args: cobra.NoArgs},
		admin.HubStatus, noArgs,
		func(p *printer, state *admin.HubState) {
			for _, h := range state.Running {
				p.line(green, "Serving %s", h.URL)
				p.line(dim, "  process %d, started %s, listening on %s, with %s", h.PID, relative(h.Since), h.Listen, h.Database)
			}
			printHub(p, state.Hub)
		})
}

func (a *app) hubStopCommand() *cobra.Command {
	return personCommand(a, &cobra.Command{Use: "stop", Short: "Stop the hub that runs here, gracefully", Args: cobra.NoArgs},
		admin.StopHubs, noArgs,
		func(p *printer, result *admin.Stopped) {
			for _, h := range result.Stopped {
				p.line(plain, "Stopped the hub at %s.", h.URL)
			}
			if len(result.Stopped) == 0 {
				p.line(plain, "No hub runs from this home.")
			}
		})
}

func login() string {
	if u, err := user.Current(); err == nil && agent.Check(filepath.Base(u.Username)) == nil {
		return filepath.Base(u.Username) // on Windows it is DOMAIN\name
	}
	return "admin"
}

func (a *app) hubMoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "move URL", Short: "Copy a stopped hub's SQLite journal into an empty PostgreSQL database", Args: cobra.ExactArgs(1)}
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
