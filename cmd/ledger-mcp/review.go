package main

import (
	"github.com/spf13/cobra"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/tools/ledger"
	"ledger-mcp/tools/ledger/reading"
)

func (a *app) reviewCommand() *cobra.Command {
	var whole []string
	cmd := toolCommand[ledger.ReviewArgs, ledger.Minted]{
		use: "review ID", short: "Sign a verdict on a proposal and print the entry, or have a headless client review it", tool: ledger.Review,
		commas: []string{"findings"},
		example: `  ledger-mcp review ldg-702d --verdict approved --findings "tests pass,small"
  ledger-mcp review ldg-702d --verdict rejected --finding "retry.go:12: sleeps, even after the last try"
  ledger-mcp review ldg-702d --with codex`,
		help: flagHelp{
			"target":   "the `ID` of the proposal, or a pull request, in place of the first word",
			"verdict":  "your `VERDICT`: approved or rejected",
			"findings": "a `LIST` of findings, with commas between them",
			"to":       "the `NAME` of whom it is for (default: the proposal's author)",
		},
		prepare: func(cmd *cobra.Command, args arguments) error {
			if id := cmd.Flags().Arg(0); id != "" {
				if err := set(args, "target", id); err != nil {
					return err
				}
			}
			split, err := cmd.Flags().GetStringArray("findings")
			if err != nil || len(whole) == 0 {
				return err
			}
			return set(args, "findings", append(splitCommas(split), whole...))
		},
		output: a.printEntry,
	}.build(a)
	cmd.Flags().StringArrayVar(&whole, "finding", nil, "one finding, whose `TEXT` may hold commas and may start path:12: or path:12-20:; repeat it for more")
	return a.orHeadless(cmd)
}

// orHeadless lets the review command leave the verdict to a headless client.
func (a *app) orHeadless(cmd *cobra.Command) *cobra.Command {
	var args ledger.ReviewWithArgs
	cmd.Flags().StringVar(&args.Client, "with", "", "run this `CLIENT`, codex or claude, as the reviewer, and print its verdict")
	cmd.Flags().DurationVar(&args.Limit, "timeout", ledger.ReviewerTime, "end that client after this `TIME`")
	for _, own := range []string{"target", "verdict", "finding", "findings", "to"} {
		cmd.MarkFlagsMutuallyExclusive("with", own)
	}
	sign := cmd.RunE
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		switch {
		case len(words) > 0 && cmd.Flags().Changed("target"):
			return fault.Invalid("Give an id or --target.", "review takes one proposal")
		case args.Client == "":
			return sign(cmd, words)
		case len(words) == 0:
			return fault.Invalid("Write `review ID --with CLIENT`.", "--with needs a proposal's id")
		case args.Limit <= 0:
			return fault.Invalid("Give a time such as 30m.", "--timeout must be above zero")
		}
		args.ID = words[0]
		shown, err := askWhenRefused(cmd.Context(), a, nil, func() (*reading.Shown, error) {
			return ledger.ReviewWith.Run(cmd.Context(), a.runner.PersonCall(), args)
		})
		return report(a, shown, err, printShown)
	}
	return cmd
}
