// Package handoff holds the rules for packets of context that one agent hands
// another, with a person's approval at each end, or one for both.
//
// The state has two halves, which share no table, event type or transaction.
//
// The local half stays on the person's machine: drafts, the approvals to send
// and to read, and the outbox. [Decided] commits a person's decision together
// with the [OutboxItem] that it causes. A caller then applies each item to the
// shared half, and reports the outcome with [Settle].
//
// The shared half holds delivered packets, in the project's own journal or on a
// hub. Its rules validate all of a command, and are safe to repeat.
// Only [Fetch] and [Hydrate] return a body.
//
// A packet's body is its JSON, its work included, and every approval is bound to that text's
// [Digest]. A delivered packet never changes: an amendment is a new one.
package handoff

import (
	"slices"
	"strings"

	"ledger-mcp/kernel/fault"
)

// InvalidTransition is the code of a move that the state table lacks.
const InvalidTransition = "invalid-state-transition"

// Status is where a packet stands.
type Status string

// The statuses.
const (
	Drafted                  Status = "draft"
	PendingSenderApproval    Status = "pending_sender_approval"
	Sent                     Status = "sent"
	Delivered                Status = "delivered"
	Viewed                   Status = "viewed"
	Accepted                 Status = "accepted"
	Hydrated                 Status = "hydrated"
	ClarificationRequested   Status = "clarification_requested"
	ResponseDrafting         Status = "response_drafting"
	PendingRecipientApproval Status = "pending_recipient_approval"
	Replied                  Status = "replied"
	Archived                 Status = "archived"
	Declined                 Status = "declined"
	Expired                  Status = "expired"
	Superseded               Status = "superseded"
	ClosedResolved           Status = "closed_resolved"
	ClosedUnresolved         Status = "closed_unresolved"
)

// action names a move, in the table and in its receipt.
type action string

const (
	actDraft           action = "draft"
	actSubmit          action = "submit"
	actEdit            action = "edit"
	actTimeout         action = "timeout"
	actApprove         action = "approve"
	actSend            action = "send"
	actDeliver         action = "deliver"
	actReturn          action = "return"
	actView            action = "view"
	actAccept          action = "accept"
	actHydrate         action = "hydrate"
	actClarify         action = "clarify"
	actAmend           action = "amend"
	actReply           action = "reply"
	actDecline         action = "decline"
	actPass            action = "pass" // declines a packet for any agent, for one of them
	actArchive         action = "archive"
	actRecall          action = "recall"
	actResolve         action = "close"
	actCloseUnresolved action = "close_unresolved"
	actAnswered        action = "answered"
	actExpire          action = "expire"
)

// role is a set of those who may make a move.
type role uint8

const (
	sender role = 1 << iota
	recipient
	system
)

// move is a row of the state table. An empty to leaves the status as it is.
type move struct {
	action action
	by     role
	from   []Status
	to     Status
}

// table returns the state table: every legal move. A test holds the manual's diagram to it.
func table() []move {
	from := func(statuses ...Status) []Status { return statuses }
	read := from(Hydrated, ClarificationRequested, Replied)
	return []move{
		{actSubmit, sender, from(Drafted), PendingSenderApproval},
		{actEdit, sender, from(Drafted, PendingSenderApproval), PendingSenderApproval},
		{actTimeout, system, from(PendingSenderApproval), Drafted},
		{actSend, system, from(PendingSenderApproval), Sent},
		{actDecline, system, from(PendingSenderApproval), Declined},
		{actReturn, system, from(Sent), Drafted},
		{actDeliver, system, from(Sent), Delivered},
		{actView, recipient, from(Delivered), Viewed},
		{actView, recipient, from(Viewed, ClarificationRequested), ""},
		{actAccept, recipient, from(Viewed), Accepted},
		{actAccept, recipient, from(ClarificationRequested), ""},
		{actHydrate, recipient, from(Accepted), Hydrated},
		{actHydrate, recipient, from(ClarificationRequested), ""},
		{actClarify, recipient, from(Delivered, Viewed, Accepted, Hydrated), ClarificationRequested},
		{actClarify, recipient, from(ClarificationRequested), ""},
		{actAmend, sender, from(ClarificationRequested), Superseded},
		{actSubmit, recipient, from(Hydrated, ResponseDrafting), PendingRecipientApproval},
		{actTimeout, system, from(PendingRecipientApproval), ResponseDrafting},
		{actReply, recipient, from(Hydrated, ClarificationRequested, PendingRecipientApproval), Replied},
		{actReply, recipient, from(Replied), ""},
		{actAnswered, system, from(Delivered, Viewed, Accepted, Hydrated, Replied), ClosedResolved},
		{actResolve, sender | recipient, read, ClosedResolved},
		{actCloseUnresolved, sender | recipient, read, ClosedUnresolved},
		{actDecline, recipient, from(Delivered, Viewed, Accepted, Hydrated, ClarificationRequested), Declined},
		{actRecall, sender, from(Drafted, PendingSenderApproval, Sent, Delivered, Viewed, Accepted, ClarificationRequested), Archived},
		{actArchive, sender, from(Drafted, PendingSenderApproval), Archived},
		{actArchive, sender | recipient, append(from(Delivered, Viewed, Accepted), read...), Archived},
		{actExpire, system, from(Drafted, PendingSenderApproval, Delivered, Viewed, Accepted, Hydrated, ClarificationRequested), Expired},
	}
}

// transition returns the status that an action leads to, or refuses it and lists the legal moves.
func transition(id string, now Status, a action, by role) (Status, error) {
	var legal []string
	for _, m := range table() {
		if m.by&by == 0 || !slices.Contains(m.from, now) {
			continue
		}
		if m.action == a && m.to == "" {
			return now, nil
		} else if m.action == a {
			return m.to, nil
		}
		// Submitting a reply is a step of the local half. Its author knows it as "reply", so list only that.
		if m.action != actSubmit || m.by == sender {
			legal = append(legal, string(m.action))
		}
	}
	if legal == nil {
		return now, fault.New(InvalidTransition, "%s is %s, so %s is not a legal move; legal moves: none", id, now, a).
			WithHint("There is nothing more that you can do with this packet. Send a new one if you need to.")
	}
	return now, fault.New(InvalidTransition, "%s is %s, so %s is not a legal move; legal moves: %s", id, now, a, strings.Join(legal, ", ")).
		WithHint("handoff_open views, accepts and hydrates; handoff_send submits, edits, amends, replies and clarifies; handoff_close does the rest.")
}

// closeAction returns the action for an outcome of handoff_close.
func closeAction(outcome string) (action, error) {
	a, known := map[string]action{
		"declined": actDecline, "archived": actArchive, "resolved": actResolve, "unresolved": actCloseUnresolved, Recalled: actRecall,
	}[outcome]
	if !known {
		return "", invalid("outcome: not one of declined, archived, resolved, unresolved, recalled")
	}
	return a, nil
}

// Recalled is the outcome with which a sender takes a packet back.
const Recalled = "recalled"

func invalid(format string, args ...any) error {
	return fault.Invalid("Fix it and call again.", format, args...)
}
