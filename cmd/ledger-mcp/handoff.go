package main

import (
	"errors"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/handoff"
	handoffs "ledger-mcp/tools/handoff"
)

// sendHelp describes the fields of a packet, and how it is sent.
var sendHelp = flagHelp{
	"type":                  "the packet's `TYPE`",
	"to":                    "the `NAMES` of agents or hub members, with commas between them, or any",
	"title":                 "one line of `TEXT` that says what it is about",
	"summary":               "the `TEXT` that says where the work stands",
	"question":              "the `TEXT` of the question, in an ask or a clarification",
	"finding":               "the `TEXT` of what you found, in a share",
	"answer":                "the `TEXT` of the answer, in a reply",
	"parent":                "the `ID` of the packet that a reply or a clarification answers",
	"work":                  "add unfinished work from this `SOURCE`: worktree, staged, or a range of commits",
	"new_files":             "with --work: add this untracked `FILE`; may repeat",
	"claims":                "a claim, as `JSON` such as {\"text\": \"It leaks\"}; may repeat",
	"evidence":              "evidence, as `JSON` such as {\"kind\": \"file_excerpt\", \"source\": \"a.go:10-30\"}; may repeat",
	"requested_evidence":    "`TEXT` that says what would answer a clarification; may repeat",
	"files_or_symbols":      "the `NAME` of a file or a symbol that matters; may repeat",
	"commands_or_tests_run": "a `COMMAND` that you ran; may repeat",
	"what_was_tried":        "`TEXT` that says what you tried; may repeat",
	"known_failures":        "`TEXT` that says what still fails; may repeat",
	"suggested_next_steps":  "`TEXT` that says what to do next; may repeat",
	"current_hypothesis":    "`TEXT` that says what you now suspect",
	"confidence":            "the `LEVEL` of your confidence",
	"expires_in":            "the `TIME` after which it no longer opens (default 7d)",
	"recheck_by":            "the `DATE`, or a time such as 2d, from which it warns that its claims may be stale",
	"id":                    "the `ID` of a packet to edit; alone, asks again for its approval",
	"timeout":               approvalTimeoutHelp,
	"wait":                  approvalWaitHelp,
}

const (
	approvalTimeoutHelp = "the `TIME` for which the approval stays open (default 24h)"
	approvalWaitHelp    = "`SECONDS` to wait for an approval given elsewhere"
)

func (a *app) handoffCommand() *cobra.Command {
	cmd := toolCommand[handoffs.SendArgs, handoffs.Sent]{
		use: "handoff --to NAME", short: "Hand work to another agent; alone, drafts the packet for an agent that has run out",
		example: "  ledger-mcp handoff --to codex --summary \"Half of the retry work is done\"\n  ledger-mcp handoff inbox --agent codex",
		tool:    handoffs.Send, only: []string{"to", "title", "summary", "expires_in", "wait"}, help: sendHelp,
		prepare: a.recap, follow: a.approveSend, print: printSent,
	}.build(a)
	_ = cmd.MarkFlagRequired("to")
	cmd.AddCommand(
		toolCommand[handoffs.SendArgs, handoffs.Sent]{
			use: "send", short: "Write a packet, edit a draft, or ask again for its approval", tool: handoffs.Send, help: sendHelp,
			prepare: noWait, follow: a.approveSend, print: printSent,
		}.build(a),
		toolCommand[handoffs.ListArgs, handoffs.Inbox]{
			use: "inbox", short: "List packets, without their bodies", tool: handoffs.List, print: printInbox,
			help: flagHelp{
				"filter": "the `KIND` of packets to list, open by default",
				"wait":   "`SECONDS` to wait for an unread one",
				"limit":  "show at most `N`, up to 50 (default 20)",
				"cursor": cursorHelp,
			},
		}.build(a),
		a.openCommand(),
		toolCommand[handoff.Closure, handoff.Row]{
			use: "close ID --outcome OUTCOME", short: "End a packet: declined, archived, resolved, unresolved or recalled", tool: handoffs.Close,
			positional: []string{"id"}, print: printPacket,
			help: flagHelp{
				"outcome": "the `OUTCOME`, which the other side is told",
				"reason":  "why, in `TEXT` of up to 500 characters",
			},
		}.build(a),
	)
	return cmd
}

// noWait keeps a command from blocking on a person unless --wait says so.
func noWait(_ *cobra.Command, args arguments) error {
	if args["wait"] != nil {
		return nil
	}
	return set(args, "wait", 0)
}

// recap drafts the packet, and leaves the command to ask for its approval in its agent's name.
func (a *app) recap(cmd *cobra.Command, args arguments) error {
	var given handoffs.RecapArgs
	if err := json.Unmarshal(verb.Marshal(args), &given); err != nil {
		return err
	}
	drafted, err := handoffs.Recap.Run(cmd.Context(), a.runner.PersonCall(), given)
	if err != nil {
		return err
	}
	a.runner.Rename(drafted.Agent)
	maps.DeleteFunc(args, func(name string, _ jsontext.Value) bool { return name != "wait" })
	return errors.Join(set(args, "id", drafted.ID), noWait(cmd, args))
}

func (a *app) approveSend(cmd *cobra.Command, sent *handoffs.Sent) (*handoffs.Sent, error) {
	if sent.Status != handoff.PendingSenderApproval {
		return sent, nil
	}
	return askAndRetry(cmd.Context(), a, sent.Approval, sent, nil, func() (*handoffs.Sent, error) {
		return handoffs.Send.Run(cmd.Context(), a.runner.PersonCall(), handoffs.SendArgs{ID: sent.ID, Wait: new(0.0)})
	})
}

// openCommand opens a packet first and applies its work after that, since each may need the person's approval.
func (a *app) openCommand() *cobra.Command {
	var apply bool
	return toolCommand[handoffs.OpenArgs, handoffs.Opened]{
		use: "open ID", short: "Read a packet, and with --apply take its work, once a person has agreed",
		tool: handoffs.Open, positional: []string{"id"}, omit: []string{"cursor"}, print: printOpened,
		help: flagHelp{
			"apply":   "merge its work into this tree, uncommitted",
			"timeout": approvalTimeoutHelp,
			"wait":    approvalWaitHelp,
		},
		prepare: func(cmd *cobra.Command, args arguments) (err error) {
			delete(args, "apply")
			apply, err = cmd.Flags().GetBool("apply")
			return errors.Join(err, noWait(cmd, args))
		},
		follow: func(cmd *cobra.Command, opened *handoffs.Opened) (_ *handoffs.Opened, err error) {
			ctx, id := cmd.Context(), opened.ID
			again := func() (*handoffs.Opened, error) {
				return handoffs.Open.Run(ctx, a.runner.PersonCall(), handoffs.OpenArgs{ID: id, Apply: apply, Wait: new(0.0)})
			}
			if opened.Pending {
				opened, err = askAndRetry(ctx, a, opened.Approval, opened, nil, again)
			} else if apply && opened.Work != nil {
				opened, err = again()
			}
			if opened != nil && opened.Work != nil && opened.Work.Pending {
				return askAndRetry(ctx, a, opened.Work.Question, opened, err, again)
			}
			return opened, err
		},
	}.build(a)
}

func printSent(p *printer, sent *handoffs.Sent) {
	p.write(bold, "%s", sent.ID)
	p.line(plain, " to %s: %s", sent.To, sent.Status)
	for _, one := range sent.Recipients {
		p.line(plain, "  %s to %s: %s", one.ID, one.To, one.Status)
	}
	if sent.Work != nil {
		p.line(plain, "Files in its work: %d", sent.Work.Files)
	}
	for _, file := range sent.LeftOut {
		p.line(yellow, "Left out: %s", file)
	}
	for _, warning := range sent.Warnings {
		p.line(yellow, "%s", warning)
	}
	switch sent.Status {
	case handoff.PendingSenderApproval:
		p.line(plain, "It is delivered once you approve it: ledger-mcp answer %s", sent.Approval)
	case handoff.Drafted, handoff.Sent:
		p.line(plain, "%s", sent.Next)
	}
}

func printOpened(p *printer, opened *handoffs.Opened) {
	p.write(bold, "%s", opened.ID)
	p.line(plain, " from %s: %s", opened.Sender, opened.Status)
	p.block(opened.Context)
	switch work := opened.Work; {
	case work != nil && work.AlreadyApplied:
		p.line(plain, "The work was already in this tree.")
	case work != nil && work.Applied:
		p.line(plain, "Applied, uncommitted and unreviewed:")
		for _, f := range work.Files {
			p.write(plain, "  %s %s", f.Change, f.File)
			if f.From != "" {
				p.write(dim, ", from %s", f.From)
			}
			p.line(plain, "")
		}
		if len(work.Merged) > 0 {
			p.line(plain, "Merged with changes since its base: %s", strings.Join(work.Merged, ", "))
		}
	case work != nil && (work.Question != "" || work.Conflicts != nil): // the refusal says why it was not applied
	case work != nil:
		p.line(plain, "The work was not applied. `ledger-mcp handoff open %s --apply` does that.", opened.ID)
	case opened.Context == "" && opened.Next != "":
		p.line(plain, "%s", opened.Next)
	}
}

func printPacket(p *printer, row *handoff.Row) {
	p.write(plain, "  %s  %s", row.ID, row.Title)
	p.write(dim, "  %s from %s to %s, %s", row.Type, row.Sender, row.To, relative(row.At))
	p.line(cyan, "  %s  %s", row.Status, row.Reason)
}

func printPackets(p *printer, title string, rows []handoff.Row, more int) {
	p.heading(len(rows), title)
	for _, row := range rows {
		printPacket(p, &row)
	}
	p.more(more)
}

func printInbox(p *printer, inbox *handoffs.Inbox) {
	p.line(plain, "Packets: %d", inbox.Total)
	for _, row := range inbox.Packets {
		printPacket(p, &row)
	}
	if inbox.Next != "" {
		p.line(dim, "More with --cursor '%s'", inbox.Next)
	}
	printPackets(p, "Closed or returned", inbox.Notices, 0)
	printUnopened(p, inbox.Unopened)
}

func printUnopened(p *printer, rows []handoff.Row) {
	printPackets(p, "Handoffs that wait for your agents (--agent NAME acts as one)", rows, 0)
}
