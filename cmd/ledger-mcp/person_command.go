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
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		given, err := args(cmd.Context(), words)
		if err != nil {
			return report(a, *asJSON, nil, err, show)
		}
		done := a.progress(cmd.Annotations[progressKey])
		result, err := v.Run(cmd.Context(), a.runner.PersonCall(), given)
		done()
		return report(a, *asJSON, result, err, show)
	}
	return cmd
}

const progressKey = "progress"

// slow gives a command the words that a terminal shows while its verb takes long.
func slow(doing string) map[string]string { return map[string]string{progressKey: doing} }

func noArgs(context.Context, []string) (verb.None, error) { return verb.None{}, nil }

// firstWord returns the command's one word, or "" if it has none.
func firstWord(_ context.Context, words []string) (string, error) {
	return strings.Join(words, ""), nil
}

// fromFlags returns arguments that the command's flags fill in.
func fromFlags[A any](args *A) func(context.Context, []string) (A, error) {
	return func(context.Context, []string) (A, error) { return *args, nil }
}

// report prints a result, as JSON or for a person, and passes its refusal on.
func report[R any](a *app, asJSON bool, result *R, err error, show func(*printer, *R)) error {
	p := a.printer()
	switch {
	case asJSON && errors.Is(err, errSilent):
		return errors.Join(err, json.MarshalEncode(p.jsonEncoder(), verb.OutcomeOf(result, nil)), p.flush())
	case asJSON:
		return errors.Join(err, json.MarshalEncode(p.jsonEncoder(), verb.OutcomeOf(result, err)), p.flush())
	case result != nil:
		show(p, result)
	}
	return errors.Join(err, p.flush())
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }
