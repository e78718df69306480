package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/web"
)

func (a *app) uiCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ui", Short: "Serve the web inbox: all that waits for you, on one live page", Args: cobra.NoArgs}
	all := allFlag(cmd)
	port := cmd.Flags().Uint16("port", 0, "bind port `N`, or with 0 any free one (default: the first free from 5330 to 5344)")
	open := cmd.Flags().Bool("open-answers", false, "let local programs read and answer plain questions without the token")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var ports []int
		if cmd.Flags().Changed("port") {
			ports = append(ports, int(*port))
		}
		server, err := web.Listen(a.runner, web.Config{All: *all, OpenAnswers: *open}, ports...)
		if err != nil {
			return err
		}
		a.progress.Stop()
		link := server.URL()
		if isTerminal(a.out.file) { // It is for a browser, which allows passkeys on no IP address.
			link = strings.Replace(link, "127.0.0.1", "localhost", 1)
		}
		if _, err := fmt.Fprintln(a.out, link); err != nil {
			return err
		}
		if shells := a.config.Shells; len(shells) > 0 {
			a.note("This is %s's shell, so the inbox takes no answer or review. A person starts it in a terminal of their own.", shells[0])
		} else {
			a.note("Open that in your browser. Whoever has the link can approve, so keep it from your agents. Ctrl-C stops the inbox.")
		}
		return server.Serve(cmd.Context())
	}
	return cmd
}
