package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a change go through review to an audited commit, for real, in a temporary folder",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			// A reader that leaves early, as head does, must not end the demo before it has cleaned up.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			p := a.printer()
			if err := demo.Run(cmd.Context(), self, audience{p}); err != nil {
				return err
			}
			p.line(plain, "")
			p.line(green, "Every step was run and checked, and the temporary folder is gone.")
			p.line(plain, "To use this with your own agents: ledger-mcp install")
			_ = p.flush()
			return nil
		},
	}
}

// audience prints the demo as it happens.
type audience struct{ *printer }

func (p audience) Chapter(title, about string) {
	p.line(plain, "")
	p.line(bold, "%s", title)
	p.line(plain, "%s", about)
	p.line(plain, "")
}

func (p audience) Step(who, did, outcome string) {
	p.write(plain, "  %-15s", who)
	p.write(cyan, "%-15s", did)
	p.line(plain, "%s", outcome)
	_ = p.flush()
}

func (p audience) Quote(text string) { p.block(text) }
