package main

import (
	"github.com/spf13/cobra"

	"ledger-mcp/tools/ledger"
)

func (a *app) reviewCommand() *cobra.Command {
	var whole []string
	cmd := toolCommand[ledger.ReviewArgs, ledger.Minted]{
		use: "review", short: "Sign a verdict on a proposal; prints the entry", tool: ledger.Review, commas: []string{"findings"},
		example: `  ledger-mcp review --target ldg-702d --verdict approved --findings "tests pass,small"
  ledger-mcp review --target ldg-702d --verdict rejected --finding "retry.go:12: sleeps, even after the last try"`,
		prepare: func(cmd *cobra.Command, args arguments) error {
			split, err := cmd.Flags().GetStringArray("findings")
			if err != nil || len(whole) == 0 {
				return err
			}
			return set(args, "findings", append(splitCommas(split), whole...))
		},
		output: a.printEntry,
	}.build(a)
	cmd.Flags().StringArrayVar(&whole, "finding", nil, "one finding, whose `TEXT` may hold commas and may start path:12: or path:12-20:; repeat it for more")
	cmd.Flags().Lookup("findings").Usage = "findings with commas between them"
	return cmd
}
