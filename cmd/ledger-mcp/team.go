package main

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"ledger-mcp/internal/export"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/team/lock"
	"ledger-mcp/kernel/team/talk"
	"ledger-mcp/kernel/team/task"
	"ledger-mcp/tools/team"
)

func (a *app) teamCommands() []*cobra.Command {
	cmd := &cobra.Command{Use: "team", Short: "Show the agents, tasks, locks and last messages; or take part", Args: cobra.NoArgs}
	branch := cmd.Flags().String("branch", "", branchHelp)
	cmd = personCommand(a, cmd, team.ShowBoard, fromFlags(branch), printBoard)
	cmd.AddCommand(a.teamSendCommand(), a.teamInboxCommand(), a.teamAddCommand(), a.teamTasksCommand(), a.teamLockCommand(), a.teamUnlockCommand())
	return []*cobra.Command{cmd, a.exportCommand()}
}

func (a *app) teamSendCommand() *cobra.Command {
	return toolCommand[talk.SendArgs, talk.Receipt]{
		use: "send TO TEXT", short: "Send a message to an agent or a channel",
		example: `  ledger-mcp team send '#general' "Freeze at noon"`,
		tool:    team.SendMessage, positional: []string{"to", "text"},
		help: flagHelp{
			"reply_to": "the `ID` of the message that it answers",
			"branch":   branchHelp,
		},
		print: func(p *printer, sent *talk.Receipt) { p.line(plain, "Sent %s to %s.", sent.ID, sent.To) },
	}.build(a)
}

func (a *app) teamInboxCommand() *cobra.Command {
	return toolCommand[team.MessageInboxArgs, team.Messages]{
		use: "inbox", short: "Read your messages, or a channel's or a thread's",
		example: "  ledger-mcp team inbox --ack msg-7,msg-9 --wait 60\n  ledger-mcp team inbox --channel '#general' --newest",
		tool:    team.ReadMessages, commas: []string{"ack"},
		help: flagHelp{
			"ack":     "take the messages with these `IDS` out of your inbox, with commas between them",
			"wait":    "`SECONDS` to wait for a message",
			"id":      "read only the message with this `ID`",
			"thread":  "read the thread of the message with this `ID`",
			"channel": "read the history with this `NAME`: a #channel or an agent",
			"newest":  "put the newest first",
			"branch":  branchHelp,
			"limit":   "show at most `N`",
			"cursor":  cursorHelp,
		},
		print: printMessages,
	}.build(a)
}

func (a *app) teamAddCommand() *cobra.Command {
	var draft task.Draft
	cmd := toolCommand[task.CreateArgs, task.Created]{
		use: "add TITLE", short: "Create a task",
		example: `  ledger-mcp team add "Update the changelog" --assignee codex --depends-on task-12`,
		tool:    team.CreateTasks, positional: []string{"title"}, omit: []string{"tasks", "workflow"},
		help: flagHelp{"branch": branchHelp},
		prepare: func(_ *cobra.Command, args arguments) error {
			if json.Unmarshal(args["title"], &draft.Title) != nil {
				return fault.Invalid(`Run: ledger-mcp team add "TITLE".`, "the task needs a title")
			}
			delete(args, "title")
			return set(args, "tasks", []task.Draft{draft})
		},
		print: func(p *printer, created *task.Created) { p.line(plain, "%s", created.IDs[0]) },
	}.build(a)
	cmd.Flags().StringVar(&draft.Description, "description", "", "what is to be done, as `TEXT`")
	cmd.Flags().StringVar(&draft.Assignee, "assignee", "", "the `AGENT` that is to do it (default: any)")
	cmd.Flags().StringSliceVar(&draft.DependsOn, "depends-on", nil, "the `IDS` of the tasks that come first")
	cmd.Flags().StringVar(&draft.Proposal, "proposal", "", "the `ID` of a proposal to review")
	return cmd
}

func (a *app) teamTasksCommand() *cobra.Command {
	return toolCommand[task.ListArgs, team.Tasks]{
		use: "tasks [ID]", short: "List the tasks, or show one whole", tool: team.ListTasks, positional: []string{"id"},
		print: printTasks,
		help: flagHelp{
			"status":   "only tasks with this `STATUS`",
			"assignee": "only the tasks of this `AGENT`",
			"workflow": "only the tasks of this `WORKFLOW`",
			"branch":   branchHelp,
			"limit":    "show at most `N`",
			"cursor":   cursorHelp,
		},
	}.build(a)
}

func (a *app) teamLockCommand() *cobra.Command {
	return toolCommand[team.LockAcquireArgs, lock.Outcome]{
		use: "lock PATH...", short: "Tell the agents to keep off files, folders or globs",
		example: `  ledger-mcp team lock go.mod 'docs/**' --ttl 2h`, tool: team.AcquireLocks,
		words: cobra.ArbitraryArgs, omit: []string{"paths"}, prepare: a.readPaths,
		help: flagHelp{
			"ttl":  "hold them for this `TIME`, up to 24h (default 30m)",
			"wait": "`SECONDS` to wait for another's lock to end",
		},
		print: func(p *printer, outcome *lock.Outcome) {
			for _, path := range outcome.Paths {
				p.lock(lock.Lock{Path: path, Holder: outcome.Holder, Until: outcome.Until})
			}
		},
	}.build(a)
}

func (a *app) teamUnlockCommand() *cobra.Command {
	show := func(p *printer, released *team.Released) {
		p.line(plain, "Released %s.", cmp.Or(strings.Join(released.Released, ", "), "nothing"))
	}
	cmd := toolCommand[lock.Args, team.Released]{
		use: "unlock [PATH...]", short: "Release your locks on those paths, or all of them", tool: team.ReleaseLocks, print: show,
		example: "  ledger-mcp team unlock go.mod\n  ledger-mcp team unlock --force src task-12",
		words:   cobra.ArbitraryArgs, omit: []string{"paths"}, prepare: a.readPaths,
	}.build(a)
	var args team.ForceArgs
	force := cmd.Flags().Bool("force", false, "at a terminal: free those paths and tasks, whoever holds them")
	cmd.Flags().StringVar(&args.Branch, "branch", "", "with --force: the tasks' `BRANCH` (default: the current one)")
	releaseOwn := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		if !*force {
			return releaseOwn(cmd, words)
		}
		for _, word := range words {
			if task.IsID(word) {
				args.Tasks = append(args.Tasks, word)
			} else {
				args.Paths = append(args.Paths, a.typedPath(word))
			}
		}
		released, err := team.ForceUnlock.Run(cmd.Context(), a.runner.PersonCall(), args)
		return report(a, released, err, show)
	}
	return cmd
}

// typedPath returns a path that starts at the working directory, or at --root if that is given.
func (a *app) typedPath(word string) string {
	if project, err := a.runner.Project(); err == nil && a.config.Root != "" && !filepath.IsAbs(word) {
		return filepath.Join(project.Root, word)
	}
	return word
}

// readPaths gives a tool the command's words as its paths.
func (a *app) readPaths(cmd *cobra.Command, args arguments) error {
	var paths []string
	for _, word := range cmd.Flags().Args() {
		paths = append(paths, a.typedPath(word))
	}
	if paths == nil {
		return nil
	}
	return set(args, "paths", paths)
}

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Write the team's state, proposals and questions as Markdown", Args: cobra.NoArgs}
	out := cmd.Flags().String("out", "", "the `DIR` to write to (default: .ledger-mcp-markdown in the project)")
	return personCommand(a, cmd, team.Export, fromFlags(out), func(p *printer, r *export.Report) {
		p.line(plain, "%s: %d pages written, %d unchanged, %d removed.", r.Dir, r.Written, r.Unchanged, r.Removed)
	})
}
