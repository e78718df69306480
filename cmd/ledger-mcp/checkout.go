package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"ledger-mcp/tools/ledger"
)

func (a *app) checkoutCommand() *cobra.Command {
	return toolCommand[ledger.CheckoutArgs, ledger.CheckedOut]{
		use: "checkout ID", short: "Make a disposable checkout of a proposal; prints its path", tool: ledger.Checkout, positional: []string{"id"},
		example: `  cd "$(ledger-mcp checkout ldg-702d)" && go test ./...`,
		print: func(p *printer, out *ledger.CheckedOut) {
			if out.Path != "" {
				p.line(plain, "%s", out.Path)
			}
			for _, note := range out.Notes {
				fmt.Fprintln(a.log, note)
			}
		},
	}.build(a)
}
