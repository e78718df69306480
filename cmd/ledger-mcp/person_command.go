package main

import (
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
)

// personCommand completes a command that runs a person's verb and prints its
// result. Args makes the verb's arguments from the words after the command's name.
func personCommand[A, R any](a *app, cmd *cobra.Command, v verb.PersonVerb[A, R], args func(ctx context.Context, words []string) (A, error), show func(*printer, *R)) *cobra.Command {
	a.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		given, err := args(cmd.Context(), words)
		if err != nil {
			return report(a, nil, err, show)
		}
		result, err := v.Run(cmd.Context(), a.runner.PersonCall(), given)
		return report(a, result, err, show)
	}
	return cmd
}

func noArgs(context.Context, []string) (verb.None, error) { return verb.None{}, nil }

// firstWord returns the command's one word, or "" if it has none.
func firstWord(_ context.Context, words []string) (string, error) {
	return strings.Join(words, ""), nil
}

// fromFlags returns arguments that the command's flags fill in.
func fromFlags[A any](args *A) func(context.Context, []string) (A, error) {
	return func(context.Context, []string) (A, error) { return *args, nil }
}

// report prints a result, and passes its refusal on. It prints JSON if that was asked for, or if show is nil.
func report[R any](a *app, result *R, err error, show func(*printer, *R)) error {
	a.progress.Stop()
	p := a.printer()
	if !a.asJSON && show != nil {
		if result != nil {
			show(p, result)
		}
		return errors.Join(err, p.flush())
	}
	outcome := verb.OutcomeOf(result, err)
	if errors.Is(err, errSilent) { // Only the exit code says so.
		outcome = verb.OutcomeOf(result, nil)
	}
	return errors.Join(err, json.MarshalEncode(p.jsonEncoder(), outcome), p.flush())
}

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.asJSON, "json", false, "print JSON")
}
