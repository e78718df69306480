package handoff

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/handoff"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/secret"
)

var (
	nextOutgoing   = verb.Reads(handoff.NextInOutbox)
	settleOutgoing = verb.Writes(handoff.Settle)
	voidOutgoing   = verb.Writes(handoff.VoidOutbox)
)

// flushOutbox carries out the decisions that wait in the outbox. Any process
// may, since each step is idempotent. One that fails stays, and holds up no other.
func flushOutbox(ctx context.Context, c *verb.Call) { _ = flushOutboxFor(ctx, c, "") }

// flushOutboxFor is [flushOutbox], and returns what kept a decision on that packet, or for "" on any, in the outbox.
func flushOutboxFor(ctx context.Context, c *verb.Call, packet string) (stuck error) {
	for after := int64(0); ; {
		item, err := nextOutgoing.Run(ctx, c, after)
		if item == nil {
			return cmp.Or(stuck, err)
		}
		after = item.Seq
		onBehalf := c.CallAs(item.Agent)
		onBehalf.Client = item.Client
		err = settle(ctx, onBehalf, item)
		if packet == "" || packet == item.ID {
			stuck = cmp.Or(stuck, err)
		}
	}
}

// settle carries out one item, and takes it out of the outbox unless a retry could succeed.
func settle(ctx context.Context, c *verb.Call, item *handoff.OutboxItem) error {
	outcome := handoff.Outcome{OutboxItem: *item}
	row, err := carryOut(ctx, c, item)
	outcome.StillOpen = row.StillOffered
	if isFinal(err) {
		outcome.Refusal = verb.Refusal(err).Message
	} else if err != nil {
		return err
	}
	_, err = settleOutgoing.Run(context.WithoutCancel(ctx), c, outcome)
	return err
}

func carryOut(ctx context.Context, c *verb.Call, item *handoff.OutboxItem) (row handoff.Row, err error) {
	switch item.Kind {
	case handoff.OutboxDeliver:
		row, err = deliver(ctx, c, item)
	case handoff.OutboxRecall:
		row, err = closePacket.Run(ctx, c, handoff.Closure{ID: item.ID, Outcome: handoff.Recalled})
	case handoff.OutboxAccept:
		row, err = acceptPacket.Run(ctx, c, item.Ticket)
	case handoff.OutboxDecline:
		row, err = declinePacket.Run(ctx, c, item.Ticket)
	}
	return row, err
}

func deliver(ctx context.Context, c *verb.Call, item *handoff.OutboxItem) (handoff.Row, error) {
	p, err := handoff.Parse(item.Body, item.Digest)
	if err == nil {
		err = checkForHub(c, p)
	}
	if err != nil {
		return handoff.Row{}, err
	}
	return deliverPacket.Run(ctx, c, handoff.Delivery{Body: item.Body, Digest: item.Digest, Consent: item.Consent})
}

// isFinal reports whether err is a rule's refusal, which no retry would change.
func isFinal(err error) bool {
	return err != nil && slices.Contains([]string{
		fault.InvalidArgument, fault.NotFound, fault.TooLarge, gate.NotApproved, handoff.InvalidTransition, handoff.Sensitive, roster.Unknown, secret.Detected,
	}, verb.Refusal(err).Code)
}

// followOutbox flushes the outbox whenever it has something, until that fails. A
// process that lasts thereby finishes what a command could not while the hub was away.
func followOutbox(ctx context.Context, c *verb.Call) {
	for {
		if _, err := nextOutgoing.Wait(ctx, c, 0, 24*time.Hour); err != nil || flushOutboxFor(ctx, c, "") != nil {
			return
		}
	}
}

// voidOutbox takes back the decisions that no hub has received yet, when the
// credentials or the hub that they were made for change.
func voidOutbox(ctx context.Context, c *verb.Call, reason string) error {
	if item, err := nextOutgoing.Run(ctx, c, 0); item == nil {
		return err
	}
	_, err := voidOutgoing.Run(ctx, c, reason)
	return err
}
