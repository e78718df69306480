// Package handoff has the verbs by which one agent passes its context to the next.
//
// A packet's draft and both people's approvals stay in each project's own
// journal. The delivered packet is shared, and so lies on the hub if there is
// one. An outbox carries each decision from the one to the other.
package handoff

import (
	"context"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/state"
)

// The family's tools.
var (
	Send  = verb.NewTool("handoff_send", verb.ScreensItself|verb.UsesTree, send)
	List  = verb.NewTool("handoff_inbox", verb.ReadOnly, list)
	Open  = verb.NewTool("handoff_open", verb.Idempotent|verb.UsesTree, open)
	Close = verb.NewTool("handoff_close", verb.Idempotent, closeHandoff)
)

// Family returns the toolset handoff.
func Family() verb.Family {
	return verb.Family{
		Toolset: "handoff",
		Tools:   []verb.AnyTool{Send, List, Open, Close},
		Events:  handoff.Events(),
		HubOps: []verb.HubOp{
			routePacket, deliverPacket, peekPacket, fetchPacket, acceptPacket, declinePacket, hydratePacket, closePacket,
			listPackets, sweepPackets, listArrivals,
		},
		Actions: []verb.Action{
			{Name: handoff.ActionSend, Decided: handoff.Decided, After: flushOutbox, Next: func(q gate.Question) string {
				return "The packet is on its way: do not send it again. handoff_send with the id " + q.Subject + " says where it stands."
			}},
			{Name: handoff.ActionOpen, Decided: handoff.Decided, After: flushOutbox, QuotesSubject: true},
			{Name: actionApply},
		},
		Unread:       func(tx *state.Tx, w *session.Waiting) { w.Handoffs += handoff.Returned(tx) },
		SharedUnread: func(tx *state.Tx, w *session.Waiting) { w.Handoffs += handoff.Waiting(tx) },
		Background:   followOutbox,
		HubChanging:  voidOutbox,
	}
}

// The ops on delivered packets.
var (
	routePacket   = verb.Share("handoff.route", verb.Reads(handoff.Route))
	peekPacket    = verb.Share("handoff.peek", verb.Reads(handoff.Peek))
	listPackets   = verb.Share("handoff.inbox", verb.Reads(handoff.Inbox))
	listArrivals  = verb.Share("handoff.arrivals", verb.Reads(handoff.Arrivals))
	sweepPackets  = verb.Share("handoff.sweep", verb.Writes(handoff.Sweep))
	closePacket   = verb.Share("handoff.close", verb.Writes(handoff.Close))
	declinePacket = verb.Share("handoff.decline", verb.Writes(handoff.Decline))
	fetchPacket   = signedTicket("fetch", handoff.Fetch)
	acceptPacket  = signedTicket("accept", handoff.Accept)
	hydratePacket = signedTicket("hydrate", handoff.Hydrate)
	deliverPacket = verb.Share("handoff.send", verb.Writes(handoff.Deliver)).Signed(func(d handoff.Delivery) (string, string) { return "send", d.Digest })
)

func signedTicket[R any](action string, rule func(*state.Tx, handoff.Ticket) (R, error)) verb.SharedOp[handoff.Ticket, R] {
	return verb.Share("handoff."+action, verb.Writes(rule)).Signed(func(t handoff.Ticket) (string, string) { return action, t.Digest })
}

// The ops on drafts and approvals, in the project's own journal.
var (
	composeDraft     = verb.Creates(handoff.Compose)
	submitDraft      = verb.Writes(handoff.Submit)
	readDraft        = verb.Reads(handoff.ReadDraft)
	listDrafts       = verb.Reads(handoff.Drafts)
	sweepDrafts      = verb.Writes(handoff.SweepDrafts)
	withdrawDraft    = verb.Writes(handoff.Withdraw)
	showPacket       = verb.Writes(handoff.Show)
	readOpenApproval = verb.Reads(handoff.ReadApproval)
	voidApprovalsOf  = verb.Writes(handoff.VoidReadApprovals)
	addReplyStatus   = verb.Reads(handoff.WithReplyStatus)
)

// checkout says which code the agent is looking at.
func checkout(ctx context.Context, c *verb.Call) (handoff.Checkout, error) {
	project, err := c.Project()
	if err != nil {
		return handoff.Checkout{}, err
	}
	here := handoff.Checkout{Name: strings.ToValidUTF8(project.Name, "?")}
	if !project.Git {
		return here, nil
	}
	remote := make(chan string, 1)
	go func() { remote <- git.RemoteFingerprint(ctx, project.Root) }()
	// It fails, and leaves both empty, in a repository with no commit.
	if out, err := git.Line(ctx, project.Root, "rev-parse", "HEAD", "--abbrev-ref", "HEAD", "--"); err == nil {
		lines := strings.Split(out+"\n", "\n")
		here.Commit, here.Branch = lines[0], frame.Clip(strings.ToValidUTF8(lines[1], "?"), verb.MaxLabel)
	}
	here.Remote = <-remote
	return here, ctx.Err()
}

// memberOf returns the caller's name on the project's hub, or "" if it has none.
func memberOf(c *verb.Call) string {
	if l, _ := c.Link(); l != nil {
		return l.Member
	}
	return ""
}

// voidOpenApprovals voids the pending approvals to read a packet that was closed, or its copies, unless it is still open to others.
func voidOpenApprovals(ctx context.Context, c *verb.Call, row handoff.Row) error {
	if row.StillOffered {
		return nil
	}
	_, err := voidApprovalsOf.Run(ctx, c, row.ID)
	for _, other := range row.Copies {
		if err == nil && other.ID != row.ID {
			_, err = voidApprovalsOf.Run(ctx, c, other.ID)
		}
	}
	return err
}

func closeHandoff(ctx context.Context, c *verb.Call, closure handoff.Closure) (*handoff.Row, error) {
	// A packet that is still in the outbox is recalled there, not delivered first.
	if closure.Outcome != handoff.Recalled {
		flushOutbox(ctx, c)
	}
	withdrawn, err := withdrawDraft.Run(ctx, c, closure)
	if err != nil {
		return nil, err
	}
	var row handoff.Row
	if withdrawn {
		flushOutbox(ctx, c)
		var draft handoff.Draft
		draft, err = readDraft.Run(ctx, c, closure.ID)
		row = draft.Row
	} else if row, err = closePacket.Run(ctx, c, closure); err == nil {
		err = voidOpenApprovals(ctx, c, row)
	}
	return verb.Succeeded(presentRows(c, []handoff.Row{row})[0], err)
}
