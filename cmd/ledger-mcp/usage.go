package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
)

func seeHelp(cmd *cobra.Command) string { return fmt.Sprintf("See `%s --help`.", cmd.CommandPath()) }

// usageError turns cobra's complaint about a command line into a refusal that says what to type.
func usageError(cmd *cobra.Command, err error) error {
	usage := fmt.Sprintf("Usage: %s. %s", cmd.UseLine(), seeHelp(cmd))
	var word string
	if _, other := fmt.Sscanf(err.Error(), "unknown command %q", &word); other != nil {
		return fault.Invalid(usage, "%v", err)
	}
	if _, isID := kernel.IDPrefix(word); isID && cmd.Name() == "check" {
		return fault.Invalid("`ledger-mcp checks ID` runs a proposal's checks.", "check verifies the journal, and takes no id")
	}
	if !cmd.HasAvailableSubCommands() {
		return fault.Invalid(usage, "%s does not take %q", cmd.Name(), word)
	}
	hint := seeHelp(cmd)
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(word); len(near) > 0 {
		hint = "Did you mean " + strings.Join(near, " or ") + "? " + hint
	}
	return fault.Invalid(hint, "unknown command %q for %q", word, cmd.CommandPath())
}
