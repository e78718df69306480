package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/clients"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/tools"
)

// hookName is the one command that never exits with exitUsage: a client takes
// that code from a hook as an order to discard the person's prompt.
const hookName = "hook"

const (
	// inputPatience is how long a hook waits for its event. A script may run it with an input that never ends.
	inputPatience = time.Second
	// hookLimit is how long a hook may hold up its client, whatever it is stuck on.
	hookLimit = 5 * time.Second
)

// errWake ends a waiter with exitWake, at which Claude Code gives the standard error to its model.
var errWake = errors.New("wake")

func (a *app) hookCommand() *cobra.Command {
	var wait, installed bool
	cmd := &cobra.Command{
		Use:       hookName + " [" + strings.Join(clients.WithHooks(), "|") + "]",
		Short:     "For a client's hook: act on the event in the input, or print what waits",
		ValidArgs: clients.WithHooks(),
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, words []string) (err error) {
			a.progress.Stop()
			name := cmp.Or(words...)
			if wait && name != "claude" {
				return fault.Invalid("Leave it out.", "--wait is for claude: it would hold up any other client")
			}
			defer func() {
				if p := recover(); p != nil { // Go would exit with 2
					a.note("ledger-mcp: panic in the hook: %v", p)
				}
			}()
			e := a.readEvent(cmd.Context(), name)
			e.Installed = installed
			if e.Root != "" && a.config.Root == "" {
				a.config.Root = e.Root
				if a.runner, err = tools.Open(a.config); err != nil {
					return err
				}
			}
			if wait {
				return a.awaitWake(cmd.Context(), e)
			}
			a.answerHook(cmd.Context(), e)
			return nil
		},
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the idle window has news, and wake it")
	cmd.Flags().BoolVar(&installed, clients.InstalledFlag, false, "mark the line as install's own; it prints nothing at a prompt")
	return cmd
}

func (a *app) readEvent(ctx context.Context, name string) clients.Event {
	if !isTerminal(a.in) {
		ctx, cancel := context.WithTimeout(ctx, inputPatience)
		defer cancel()
		if e, err := interruptible(ctx, func() (clients.Event, error) { return clients.ReadEvent(name, a.in, os.Getenv), nil }); err == nil {
			return e
		}
	}
	return clients.ReadEvent(name, strings.NewReader(""), os.Getenv)
}

// answerHook prints the reply to an event. A fault of ours must not stop the client's work, so it reports none.
func (a *app) answerHook(ctx context.Context, e clients.Event) {
	if e.Moment == clients.Ignored {
		return
	}
	if e.Moment != clients.AtLimit { // which holds up no work, and may have a large tree to read
		time.AfterFunc(hookLimit, func() { os.Exit(0) })
	}
	if reply, _ := tools.Hook.Run(ctx, a.runner.PersonCall(), e); reply != nil {
		_, _ = io.WriteString(a.out, e.Output(*reply))
	}
}

// awaitWake waits for news for an idle Claude Code, for as long as that runs.
func (a *app) awaitWake(ctx context.Context, e clients.Event) error {
	if !e.MayWait {
		return nil
	}
	window := cmp.Or(e.Process, os.Getppid())
	waiter := tools.Waiter{Event: e, IsOpen: func() bool { return isRunning(window) }}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for waiter.IsOpen() {
			time.Sleep(2 * time.Second)
		}
		cancel()
	}()
	if text, _ := tools.AwaitWake.Run(ctx, a.runner.PersonCall(), waiter); text != nil && *text != "" {
		fmt.Fprintln(a.log, *text)
		return errWake
	}
	return nil
}
