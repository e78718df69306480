package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"ledger-mcp/internal/mcpserver"
	"ledger-mcp/internal/stdio"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/tools"
	"ledger-mcp/tools/ledger"
	"ledger-mcp/tools/team"
)

func (a *app) serveCommand() *cobra.Command {
	var assignment ledger.Assignment
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Speak MCP on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if a.config.Reviewer != "" {
				if a.runner, err = tools.OpenReviewer(a.config, &assignment); err != nil {
					return err
				}
			}
			return a.serve(cmd.Context())
		},
	}
	// Only ledger-mcp itself gives these, to the server of a headless reviewer.
	for name, value := range map[string]*string{"reviewer": &a.config.Reviewer, "proposal": &assignment.Proposal, "checkout": &assignment.Checkout} {
		cmd.Flags().StringVar(value, name, "", "")
		cmd.Flags().Lookup(name).Hidden = true
	}
	return cmd
}

func (a *app) serve(ctx context.Context) error {
	a.progress.Stop()
	// A client that goes may close our terminal or our output. Either signal would
	// otherwise kill the server on the spot, even halfway through a landing.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		debug.FreeOSMemory() // start-up leaves garbage, and a server is mostly idle
		awaitParentExit()
		cancel(stdio.ErrOrphaned)
	}()
	defer team.Leave(ctx, a.runner)
	return mcpserver.Serve(ctx, a.runner, a.in, a.out.file)
}

func (a *app) callCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "call TOOL [JSON|-]",
		Short:   "Run any tool, and print the result that an agent would get",
		Example: `  ledger-mcp call search '{"query": "retry 401"}'`,
		Args:    cobra.RangeArgs(1, 2),
		ValidArgsFunction: func(_ *cobra.Command, words []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			for _, tool := range tools.All() {
				if len(words) == 0 {
					names = append(names, tool.Name)
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, words []string) (err error) {
			var args []byte
			if len(words) == 2 {
				args = []byte(words[1])
			}
			if string(args) == "-" {
				if args, err = a.readInput(cmd.Context(), "-"); err == nil {
					args, err = paste.Text(args)
				}
				if err != nil {
					return err
				}
			}
			result, err := a.callAsAgent(cmd.Context(), words[0], args)
			if _, failed := fmt.Fprintf(a.out, "%s\n", result); failed != nil {
				return failed
			}
			return err
		},
	}
}

// callAsAgent runs a tool, and returns the result that an MCP client would get and its refusal if it is one.
func (a *app) callAsAgent(ctx context.Context, name string, args jsontext.Value) (jsontext.Value, error) {
	tool, err := a.runner.Table.Tool(name)
	if err != nil {
		return verb.Marshal(verb.Failure(err)), err
	}
	c := a.runner.AgentCall(agent.CLI)
	return c.Reply(ctx, tool.Serve(ctx, c, args))
}
