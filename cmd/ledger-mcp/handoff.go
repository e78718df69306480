package main

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/handoff"
	handoffs "ledger-mcp/tools/handoff"
)

func (a *app) handoffCommand() *cobra.Command {
	cmd := toolCommand[handoffs.SendArgs, handoffs.Sent]{
		use: "handoff --to NAME", short: "Hand work to another agent; alone, drafts a packet from the journal and git status",
		example: "  ledger-mcp handoff --to codex --summary \"Half of the retry work is done\"\n  ledger-mcp handoff inbox --agent codex",
		tool:    handoffs.Send, only: []string{"to", "title", "summary", "expires_in", "wait"},
		prepare: a.recap, follow: a.approveSend, print: printSent,
	}.build(a)
	_ = cmd.MarkFlagRequired("to")
	cmd.AddCommand(
		toolCommand[handoffs.SendArgs, handoffs.Sent]{
			use: "send", short: "Write a packet, edit a draft, or ask again for its approval", tool: handoffs.Send,
			prepare: noWait, follow: a.approveSend, print: printSent,
		}.build(a),
		toolCommand[handoffs.ListArgs, handoffs.Inbox]{use: "inbox", short: "List packets, without their bodies", tool: handoffs.List, print: printInbox}.build(a),
		toolCommand[handoffs.OpenArgs, handoffs.Opened]{
			use: "open ID", short: "Read a packet, once a person has agreed", tool: handoffs.Open, positional: []string{"id"}, omit: []string{"cursor"},
			prepare: noWait, follow: a.approveOpen, print: printOpened,
		}.build(a),
		toolCommand[handoff.Closure, handoff.Row]{
			use: "close ID --outcome OUTCOME", short: "End a packet: declined, archived, resolved, unresolved or recalled", tool: handoffs.Close,
			positional: []string{"id"}, print: printPacket,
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

// recap fills in the arguments that the command line left out.
func (a *app) recap(cmd *cobra.Command, args arguments) error {
	content, err := handoffs.Recap.Run(cmd.Context(), a.runner.PersonCall(), verb.None{})
	if err != nil {
		return err
	}
	var drafted arguments
	encoded, err := json.Marshal(content)
	if err := errors.Join(err, json.Unmarshal(encoded, &drafted)); err != nil {
		return err
	}
	for name, value := range drafted {
		if args[name] == nil {
			args[name] = value
		}
	}
	return noWait(cmd, args)
}

func (a *app) approveSend(cmd *cobra.Command, sent *handoffs.Sent) (*handoffs.Sent, error) {
	if sent.Status != handoff.PendingSenderApproval {
		return sent, nil
	}
	return askAndRetry(cmd.Context(), a, sent.Approval, sent, nil, func() (*handoffs.Sent, error) {
		return handoffs.Send.Run(cmd.Context(), a.runner.PersonCall(), handoffs.SendArgs{ID: sent.ID, Wait: new(0.0)})
	})
}

func (a *app) approveOpen(cmd *cobra.Command, opened *handoffs.Opened) (*handoffs.Opened, error) {
	if !opened.Pending {
		return opened, nil
	}
	return askAndRetry(cmd.Context(), a, opened.Approval, opened, nil, func() (*handoffs.Opened, error) {
		return handoffs.Open.Run(cmd.Context(), a.runner.PersonCall(), handoffs.OpenArgs{ID: opened.ID, Wait: new(0.0)})
	})
}

func printSent(p *printer, sent *handoffs.Sent) {
	p.write(bold, "%s", sent.ID)
	p.line(plain, " to %s: %s", sent.To, sent.Status)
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
	if opened.Context == "" && opened.Next != "" {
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
