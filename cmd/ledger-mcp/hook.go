package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/tools"
)

// hookName is the one command that never exits with exitUsage: a client takes
// that code from a hook as an order to discard the person's prompt.
const hookName = "hook"

func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:       hookName + " [claude|codex|cursor]",
		Short:     "For a client's hook: print what waits for its agent, or nothing",
		ValidArgs: []string{"claude", "codex", "cursor"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, words []string) (err error) {
			client := cmp.Or(append(words, agent.CLI)...)
			// The agent is named after the tree in which its server started. Cursor runs a
			// person's hooks outside that, and Claude Code in whichever worktree it has entered.
			started := ""
			switch client {
			case "claude":
				client, started = "claude-code", os.Getenv("CLAUDE_PROJECT_DIR")
			case "cursor":
				started = os.Getenv("CURSOR_PROJECT_DIR")
			}
			if started != "" {
				a.config.Root = cmp.Or(a.config.Root, started)
				if a.runner, err = tools.Open(a.config); err != nil {
					return err
				}
			}
			notice, err := tools.Notice.Run(cmd.Context(), a.runner.PersonCall(), client)
			if err != nil || *notice == "" {
				return err
			}
			if client == "cursor" {
				*notice = string(verb.Marshal(map[string]string{"additional_context": *notice}))
			}
			_, err = fmt.Fprintln(a.out, *notice)
			return err
		},
	}
}
