package main

import (
	"github.com/spf13/cobra"

	"ledger-mcp/tools/ledger/reading"
)

func (a *app) checkoutCommand() *cobra.Command {
	return toolCommand[reading.CheckoutArgs, reading.CheckedOut]{
		use: "checkout ID", short: "Make a disposable checkout of a proposal; prints its path", tool: reading.Checkout, positional: []string{"id"},
		example: `  cd "$(ledger-mcp checkout ldg-702d)" && go test ./...`,
		print: func(p *printer, out *reading.CheckedOut) {
			if out.Path != "" {
				p.line(plain, "%s", out.Path)
			}
			for _, note := range out.Notes {
				a.note("%s", note)
			}
		},
	}.build(a)
}
