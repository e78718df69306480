// Command ledger-mcp is an MCP server through which coding agents hand each
// other work, and the command line of the people who oversee them.
//
// A command reads flags, calls a verb, and prints. It exits
// with 0 on success, 1 on a refusal or a failed check, and 2 on bad usage.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	_ "ledger-mcp/internal/heap" // spares start-up a collection
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
)

const (
	exitRefused = 1
	exitUsage   = 2
	exitWake    = 2 // of `hook --wait`
)

// errSilent ends a command with exitRefused when it has already said why.
var errSilent = errors.New("refused")

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills
	a := &app{in: os.Stdin, out: stream{file: os.Stdout}, log: stream{file: os.Stderr}}
	command, err := a.root(os.Args[1:]).ExecuteContextC(ctx)
	if a.runner == nil && err != nil && !fault.Is(err, fault.InvalidArgument) {
		// Nothing ran, so it is cobra that did not understand the command line.
		err = usageError(command, err)
	} else if a.runner != nil {
		if failure := a.runner.Close(); command.Name() != hookName { // whose reply counts only with its usual exit code
			err = errors.Join(err, failure)
		}
	}
	a.progress.Stop()
	if err == nil {
		return 0
	}
	if errors.Is(err, errWake) {
		return exitWake
	}
	if !errors.Is(err, errSilent) {
		refusal := verb.Refusal(err)
		if refusal.Code == verb.Cancelled {
			refusal.Message, refusal.Hint = "interrupted", "`ledger-mcp status` shows what was last done."
		} else if ctx.Err() != nil { // Ctrl-C also ends the programs that we run, which then seem to have failed.
			refusal.Message = "interrupted, so " + refusal.Message
		}
		fmt.Fprintf(a.log, "ledger-mcp: %s [%s]\n%s\n", refusal.Message, refusal.Code, refusal.Hint)
	}
	if fault.Is(err, fault.InvalidArgument) && command.Name() != hookName {
		return exitUsage
	}
	return exitRefused
}
