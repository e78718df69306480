package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/schemas"
)

// arguments are a tool's arguments, as JSON by name.
type arguments map[string]jsontext.Value

// set stores an argument. It refuses text that is not UTF-8, which JSON cannot carry.
func set[T any](args arguments, name string, value T) (err error) {
	if args[name], err = json.Marshal(value); err != nil {
		return fault.Invalid("Save or type it as UTF-8.", "%s is not valid UTF-8", name)
	}
	return nil
}

// flagHelp has the help of flags, in each of which the word in backquotes names the value.
type flagHelp map[string]string

// The help of flags that several commands have.
const (
	cursorHelp = "go on from the `CURSOR` that the last page gave"
	branchHelp = "the `BRANCH` of the conversation (default: the current one)"
	dryRunHelp = "only check, and write nothing"
)

// toolCommand is a command that runs one tool. Each of
// the tool's arguments is a flag, with "-" for "_"; a list's flag repeats.
type toolCommand[A, R any] struct {
	use, short, example string
	tool                verb.Tool[A, R]
	// positional names the arguments that are given without a flag, in order.
	positional []string
	// words, if set, says how many the command takes. Prepare reads those beyond the positional ones.
	words cobra.PositionalArgs
	// omit names the arguments that get no flag. "key" never does: --key is the signing key.
	omit []string
	// only, if set, names all that get one.
	only []string
	// help describes each flag, by its argument's name. The schema's own descriptions are for agents.
	help flagHelp
	// commas names the lists whose flag also takes comma-separated items.
	commas []string
	// prepare, if set, amends the arguments before the call.
	prepare func(cmd *cobra.Command, args arguments) error
	// follow, if set, takes the result of a call that succeeded further, as by waiting.
	follow func(cmd *cobra.Command, result *R) (*R, error)
	// print, if set, writes the result for a person, unless --json is given.
	// Without it the command always prints JSON.
	print func(p *printer, result *R)
	// output, if set, takes the place of both. It writes only a result that succeeded.
	output func(result *R) error
}

func (v toolCommand[A, R]) build(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: v.use, Short: v.short, Example: v.example, Args: cobra.MaximumNArgs(len(v.positional))}
	if v.words != nil {
		cmd.Args = v.words
	}
	shape := schemas.Tool(v.tool.Name()).Shape()
	flags := pflag.NewFlagSet(v.tool.Name(), pflag.ContinueOnError)
	for name, property := range shape.Properties {
		omitted := name == "key" || slices.Contains(v.omit, name) || v.only != nil && !slices.Contains(v.only, name)
		if !omitted && !slices.Contains(v.positional, name) {
			addFlag(flags, strings.ReplaceAll(name, "_", "-"), v.help[name], property)
		}
	}
	cmd.Flags().AddFlagSet(flags)
	a.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		args, err := v.read(flags, words)
		if err == nil && v.prepare != nil {
			err = v.prepare(cmd, args)
		}
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(args)
		if err != nil {
			return err
		}
		result, err := askWhenRefused(cmd.Context(), a, nil, func() (*R, error) {
			if err := requireArguments(cmd, shape.Required, args); err != nil {
				return nil, err
			}
			call := a.runner.PersonCall()
			call.UsageHint = seeHelp(cmd)
			return v.tool.RunJSON(cmd.Context(), call, encoded)
		})
		if err == nil && v.follow != nil {
			result, err = v.follow(cmd, result)
		}
		if v.output != nil && err != nil {
			return err
		} else if v.output != nil {
			return v.output(result)
		}
		return report(a, result, err, v.print)
	}
	return cmd
}

// requireArguments names what is missing as the command's help does, and not as the tool's schema would.
func requireArguments(cmd *cobra.Command, required []string, args arguments) error {
	var missing []string
	for _, name := range required {
		switch flag := strings.ReplaceAll(name, "_", "-"); {
		case args[name] != nil:
		case cmd.Flags().Lookup(flag) != nil:
			missing = append(missing, "--"+flag)
		default:
			missing = append(missing, strings.ToUpper(name))
		}
	}
	if missing == nil {
		return nil
	}
	return fault.Invalid(seeHelp(cmd), "%s needs %s", cmd.Name(), strings.Join(missing, " and "))
}

// addFlag leaves numbers and objects as text, which the tool's coercion parses. It adds a flag's choices to its help.
func addFlag(flags *pflag.FlagSet, name, help string, property *schemas.Shape) {
	var choices []string
	for _, choice := range property.Enum {
		choices = append(choices, strings.Trim(string(choice), `"`))
	}
	if choices != nil {
		help += " (one of: " + strings.Join(choices, ", ") + ")"
	}
	switch property.Type {
	case "boolean":
		flags.Bool(name, false, help)
	case "array":
		flags.StringArray(name, nil, help)
	default:
		flags.String(name, "", help)
	}
}

func (v toolCommand[A, R]) read(flags *pflag.FlagSet, words []string) (arguments, error) {
	args := arguments{}
	var err error
	for i, word := range words[:min(len(words), len(v.positional))] {
		err = errors.Join(err, set(args, v.positional[i], word))
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		name := strings.ReplaceAll(flag.Name, "-", "_")
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case !flag.Changed:
		case !isList:
			err = errors.Join(err, set(args, name, flag.Value.String()))
		case slices.Contains(v.commas, name):
			err = errors.Join(err, set(args, name, splitCommas(list.GetSlice())))
		default:
			err = errors.Join(err, set(args, name, list.GetSlice()))
		}
	})
	return args, err
}

func splitCommas(values []string) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(values, ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
