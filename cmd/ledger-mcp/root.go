package main

import (
	"cmp"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/progress"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/tools"
)

// version is stamped by a release build.
var version string

// app is what every command works with. Its runner exists once the command line has been read.
type app struct {
	in       *os.File
	out, log stream
	progress *progress.Line // nil if nobody would see it
	asJSON   bool           // whether the command was given --json
	config   session.Config
	runner   *verb.Runner
}

// group is a section of the help.
type group struct {
	title    string
	commands []*cobra.Command
}

func (a *app) groups() []group {
	return []group{
		{"Getting started", []*cobra.Command{
			a.demoCommand(), a.initCommand(), a.allowCommand(), a.installCommand(), a.uninstallCommand(), a.doctorCommand(), a.hookCommand(), a.serveCommand(), a.callCommand(),
		}},
		{"Proposals and reviews", a.ledgerCommands()},
		{"Audit", []*cobra.Command{a.auditCommand(), a.signoffCommand()}},
		{"Questions and approvals", []*cobra.Command{
			a.askCommand(), a.answerCommand(), a.uiCommand(), a.watchCommand(),
		}},
		{"Handoffs", []*cobra.Command{a.handoffCommand()}},
		{"Packets and claims", a.packetCommands()},
		{"Working as a team", a.teamCommands()},
		{"The journal", a.journalCommands()},
		{"Several machines", []*cobra.Command{a.hubCommand()}},
		{"Skills", []*cobra.Command{a.skillCommand()}},
	}
}

// root returns the command that reads args.
func (a *app) root(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:           "ledger-mcp",
		Short:         "Coding agents hand each other work as data that can be checked, and a person decides what crosses.",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isTerminal(a.in) {
				return cmd.Help()
			}
			return a.serve(cmd.Context())
		},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := readEnvironment(cmd.Root().PersistentFlags()); err != nil {
				return err
			}
			if err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			if clients.Unexpanded(a.config.Root) {
				a.config.Root = "" // The working directory and the client's roots decide.
			}
			a.config.Version = buildVersion()
			a.config.Program, _ = os.Executable() // Without it, no reviewer starts.
			// A person may send either output to a file, as in `review > review.json`.
			a.config.Terminal = isTerminal(a.in) && (isTerminal(a.out.file) || isTerminal(a.log.file))
			a.config.Shells = agent.Shells(os.Getenv, isTerminal(a.in))
			// No program that we start may inherit the key.
			a.config.KeyText = os.Getenv(session.KeyTextVariable)
			if err := os.Unsetenv(session.KeyTextVariable); err != nil {
				return err
			}
			a.startProgress(cmd)
			a.runner, err = tools.Open(a.config)
			return err
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.config.Root, "root", "", "the project's `DIR` (default: the git work tree here)")
	flags.StringVar(&a.config.Store, "store", "", "the `DIR` of the journal and ledger (default: ledger-mcp/ in the git directory)")
	flags.StringVar(&a.config.Home, "home", "", "the `DIR` of your key and trust (default ~/.ledger-mcp)")
	flags.StringVar(&a.config.Agent, "agent", "", "the `NAME` of who is acting (default: the client's, or cli)")
	flags.StringVar(&a.config.From, "from", "", "the author's `LABEL` on entries that you sign (default USER/PROJECT/AGENT)")
	flags.StringVar(&a.config.Key, "key", "", "the private key `FILE` that signs entries (default: one made in the home)")
	flags.StringVar(&a.config.Toolsets, "toolsets", tools.DefaultToolsets, "the `LIST` to serve; also team, skills, recall, or all")
	flags.StringVar((*string)(&a.config.Wake), "wake", "", "the `MODE` of what wakes an idle agent: replies (the default), all or off")
	flags.BoolVar(&a.config.AgentApprovals, "agent-approvals", false, "let the agent relay its person's decisions")
	flags.BoolVar(&a.config.RequireTrusted, "require-trusted", false, "fail every entry that no trusted key signed")
	flags.BoolVar(&a.config.TrustProject, "trust-project", false, "take the project's policy as allowed, on a machine with no person")
	// A client starts the server for every session and a hook at every turn, and those need no other command built.
	root.SetArgs(args)
	if len(args) > 0 && args[0] == "serve" {
		root.AddCommand(a.serveCommand())
		return root
	}
	if len(args) > 0 && args[0] == hookName {
		root.AddCommand(a.hookCommand())
		return root
	}
	for _, g := range a.groups() {
		root.AddGroup(&cobra.Group{ID: g.title, Title: g.title + ":"})
		for _, command := range g.commands {
			command.GroupID = g.title
			root.AddCommand(command)
		}
	}
	return root
}

// parent returns a command that only holds others, and refuses an unknown one.
func parent(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// readEnvironment gives each flag that was left out the value of LEDGER_MCP_<NAME>.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := clients.Variable(flag.Name)
		if value := os.Getenv(name); value != "" && !flag.Changed && flag.Value.Set(value) != nil {
			err = fault.Invalid("Set it to true or false.", "%s is %q", name, value)
		}
	})
	return err
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "dev"
}
