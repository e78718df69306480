package main

import (
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/tools/ledger"
	"ledger-mcp/tools/ledger/proposals"
)

func (a *app) ledgerCommands() []*cobra.Command {
	return []*cobra.Command{
		a.proposeCommand(), a.reviewCommand(), a.checksCommand(), a.landCommand(), a.withdrawCommand(), a.dismissCommand(), a.listCommand(), a.syncCommand(),
		entryCommand(a, ledger.Verify.Run, "verify", "Check an entry's digest and signature; prints JSON", nil),
		entryCommand(a, ledger.Apply.Run, "apply", "Print a verified proposal's diff as JSON, and change nothing", nil),
		a.showCommand(), a.checkoutCommand(),
		entryCommand(a, ledger.Import.Run, "import", "Verify an entry and save it in the project's ledger", func(p *printer, r *ledger.Imported) {
			if r.File != "" {
				p.line(plain, "%s %s%s is saved as %s", r.Kind, r.ID, unlessTrusted(r.Signer.Status), r.File)
			}
		}),
		a.remoteCommand(), a.trustCommand(), a.keyCommand(), a.quarantineCommand(),
	}
}

func (a *app) proposeCommand() *cobra.Command {
	return toolCommand[ledger.ProposeArgs, ledger.Minted]{
		use: "propose", short: "Seal and sign a change for review; prints the entry", tool: ledger.Propose, commas: []string{"files", "new_files", "depends_on"},
		example: `  ledger-mcp propose --to app --title "Retry three times" --rationale "One is too few" --git-diff worktree
  git diff | ledger-mcp propose --to app --title "Retry" --rationale "Flaky" --diff -`,
		help: flagHelp{
			"to":             "the `NAME` of who is to review it: an agent here such as codex, any, or another project's label",
			"title":          "one line of `TEXT` that says what it does",
			"rationale":      "the `TEXT` that says why it is needed",
			"git_diff":       "take the diff from this `SOURCE`: worktree, staged, or a range such as main..HEAD",
			"diff":           "the diff itself as `TEXT`, or - for standard input",
			"diff_file":      "read the diff from this `FILE` in the project",
			"files":          "with --git-diff: take only these `PATHS`, from the project's root, with commas between them",
			"new_files":      "with --git-diff: add these untracked `PATHS`, with commas between them",
			"revises":        "the `ID` of a proposal that this one replaces, whose --to and --title are then the default",
			"depends_on":     "the `IDS` of proposals that must land first, with commas between them",
			"start_reviewer": "run this `CLIENT` headless, to review it",
			"dry_run":        "say what would be sealed, and save nothing",
		},
		prepare: a.readDiff, output: a.printEntry,
	}.build(a)
}

// readDiff takes --diff - from standard input, and --diff-file from the working directory.
func (a *app) readDiff(cmd *cobra.Command, args arguments) error {
	if name, _ := cmd.Flags().GetString("diff-file"); name != "" {
		dir, err := filepath.Abs(filepath.Dir(name))
		if resolved, failed := filepath.EvalSymlinks(dir); err == nil && failed == nil {
			return set(args, "diff_file", filepath.Join(resolved, filepath.Base(name)))
		}
	}
	if diff, _ := cmd.Flags().GetString("diff"); diff != "-" {
		return nil
	}
	data, err := a.readInput(cmd.Context(), "-")
	if err == nil {
		data, err = paste.Text(data)
	}
	if err == nil && len(data) == 0 {
		err = fault.Invalid("Pipe a diff in, or use --git-diff.", "--diff -: standard input is empty")
	}
	if err == nil && !utf8.Valid(data) {
		err = fault.Invalid("Use --git-diff, which carries such files as binary patches.", "--diff -: standard input is not UTF-8")
	}
	if err != nil {
		return err
	}
	return set(args, "diff", string(data))
}

// printEntry writes the bare entry, so that redirecting the output makes a file that verifies.
// A dry run has none, and prints its result. A piped run adds nothing but warnings.
func (a *app) printEntry(minted *ledger.Minted) error {
	if minted.DryRun {
		return report(a, minted, nil, nil)
	}
	encoded, err := minted.Entry.Encode()
	if err == nil {
		_, err = a.out.Write(frame.JSON(encoded))
	}
	if minted.Entry.Kind == kernel.Proposal && minted.Entry.SuggestedDiff == "" && isTerminal(a.log.file) {
		a.note("This proposal has no diff. --git-diff worktree gives it your changes.")
	}
	for _, left := range minted.LeftOut {
		a.note("Left out: %s", left.String())
	}
	for _, note := range minted.Notes {
		if note != minted.Whereabouts || isTerminal(a.out.file) {
			a.note("%s", note)
		}
	}
	return err
}

// entryFlags lets a command name an entry: by id, by file, or on standard input.
// The function that it returns reads that entry.
func (a *app) entryFlags(cmd *cobra.Command) func(words []string) (proposals.EntrySource, error) {
	id := cmd.Flags().String("id", "", "the `ID` of an entry in the project's ledger")
	file := cmd.Flags().String("file", "", "the entry's `FILE` (default: standard input)")
	return func(words []string) (proposals.EntrySource, error) {
		switch word := strings.Join(words, ""); {
		case len(words)+min(len(*id), 1)+min(len(*file), 1) > 1:
			return proposals.EntrySource{}, fault.Invalid("Give an id or a file.", "%s takes one entry", cmd.Name())
		case namesID(word) || *id != "":
			return proposals.EntrySource{ID: word + *id}, nil
		case word+*file != "":
			*file += word
		case isTerminal(a.in):
			a.note("Paste the entry, then press Ctrl-D.")
			fallthrough
		default:
			*file = "-"
		}
		data, err := a.readInput(cmd.Context(), *file)
		if len(words) > 0 && fault.Is(err, fault.NotFound) && !strings.ContainsAny(*file, `./\`) {
			err = fault.New(fault.NotFound, "%.80q is not an id, nor a file that can be read", *file).WithHint("`ledger-mcp list` and `ledger-mcp log` give the ids.")
		}
		return proposals.EntrySource{Data: data}, err
	}
}

// entryCommand runs a tool on one entry. Without show it prints JSON.
func entryCommand[R any](a *app, run verb.Handler[proposals.EntrySource, R], name, short string, show func(*printer, *R)) *cobra.Command {
	cmd := &cobra.Command{Use: name + " [ID|FILE]", Short: short, Args: cobra.MaximumNArgs(1)}
	source := a.entryFlags(cmd)
	a.jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		entry, err := source(words)
		if err != nil {
			return err
		}
		result, err := run(cmd.Context(), a.runner.PersonCall(), entry)
		return report(a, result, err, show)
	}
	return cmd
}
