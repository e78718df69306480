package handoff

import (
	"fmt"
	"time"

	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// Review is a fetched packet to show to the recipient's person.
type Review struct {
	Opened
	// Home identifies the person's home.
	Home    string
	Timeout time.Duration
}

// Show asks for approval for the actor to read a packet, or returns the approval that
// is pending or given, which may be the one to send it if that covers both ends. The
// question is one line if the same home approved the sending, and otherwise holds the whole packet.
func Show(tx *state.Tx, r Review) (gate.Question, error) {
	row := r.Row
	p, err := Parse(r.Body, row.Digest)
	if err != nil {
		return gate.Question{}, err
	}
	before, _ := openings.Get(tx.Global(), openingKey(row.ID, tx.Actor.Agent))
	if before.Decision == gate.Go && before.Digest == row.Digest {
		return gate.Get(tx, before.Approval)
	}
	d, _ := drafts.Get(tx.Global(), originalID(row.ID))
	sameHome := d.Digest == row.Digest && d.Home != "" && d.Home == r.Home
	if sameHome && d.Both {
		return acceptAsSent(tx, row, d.Approval)
	}
	request := gate.Request{
		Action: ActionOpen, Digest: row.Digest, Subject: row.ID, Timeout: approvalTimeout(tx, r.Timeout, p.ExpiresAt),
		Question: fmt.Sprintf("Let %s read the %s “%s” from %s?", tx.Actor.Agent, p.Type, frame.Line(p.Title), frame.Line(row.Sender)),
	}
	if p.ExpiresAt <= tx.Now {
		request.Timeout = r.Timeout // another of a member's agents is reading it again
	}
	if p.Work != nil {
		request.Question += " It may then apply the work that comes with it."
	}
	if sameHome {
		request.Question += " You approved its text when it was sent."
	} else if request.Context, err = p.forPerson(row); err != nil {
		return gate.Question{}, err
	}
	_, _ = gate.MarkRead(tx, before.Approval) // an earlier approval may have timed out; the new one replaces it
	approval, err := gate.Ask(tx, request)
	if err != nil {
		return gate.Question{}, err
	}
	if approval != before.Approval {
		readAskedEvent.Emit(tx.Global(), step{ID: row.ID, Digest: row.Digest, Consent: Consent{Approval: approval}, Client: tx.Actor.Client}, aboutPacket(row.ID, tx.Actor.Agent, ""))
	}
	return gate.Get(tx, approval)
}

// acceptAsSent lets the actor read a packet under the approval that sent it, and returns that.
func acceptAsSent(tx *state.Tx, row Row, approval string) (gate.Question, error) {
	q, err := gate.Get(tx, approval)
	if err == nil {
		accepted := step{ID: row.ID, Digest: row.Digest, Consent: Consent{q.ID, q.Status, q.Channel}, Client: tx.Actor.Client}
		readDecidedEvent.Emit(tx.Global(), decisionStep{step: accepted, Agent: tx.Actor.Agent}, aboutPacket(row.ID, tx.Actor.Agent, ""))
	}
	return q, err
}

// ReadApproval returns the latest approval for the actor to read a packet, or the zero Question.
func ReadApproval(tx *state.Tx, id string) (gate.Question, error) {
	if o, found := openings.Get(tx.Global(), openingKey(id, tx.Actor.Agent)); found {
		return gate.Get(tx, o.Approval)
	}
	return gate.Question{}, nil
}

// VoidReadApprovals voids the pending approvals to read a packet that can no longer be opened.
func VoidReadApprovals(tx *state.Tx, id string) (struct{}, error) {
	for _, o := range openings.List(tx.Global(), id, state.Range{}) {
		gate.Void(tx, o.Approval)
	}
	return struct{}{}, nil
}

// Decided acts on a decision about sending or reading a packet, and must run in the
// transaction that records it. It spends the approval, and puts in the outbox what the
// shared half must be told. It ignores any other question.
func Decided(tx *state.Tx, q gate.Question, home string) error {
	if q.Action != ActionSend && q.Action != ActionOpen {
		return nil
	}
	v, consent := tx.Global(), Consent{q.ID, q.Status, q.Channel}
	decided := decisionStep{step: step{ID: q.Subject, Digest: q.Digest, Consent: consent}, Agent: q.AskedBy}
	d, _ := drafts.Get(v, q.Subject)
	claim := gate.Claim{ID: q.ID, Action: q.Action, Digest: d.Digest}
	if q.Action == ActionOpen {
		o, _ := openings.Get(v, openingKey(q.Subject, q.AskedBy))
		claim.Digest, decided.Client = o.Digest, o.Client
	}
	if q.Status == gate.Go {
		if _, err := gate.Use(tx, claim); err != nil {
			return err
		}
	}
	switch {
	case q.Action == ActionOpen:
		readDecidedEvent.Emit(v, decided, aboutPacket(q.Subject, q.AskedBy, ""))
		return nil
	case q.Status == gate.Deny:
		return d.advance(tx, refusedEvent, system, step{Action: actDecline, Consent: consent}, "")
	case q.Channel != gate.Relayed: // a relayed decision does not show that the person read the text
		decided.Home = home
	}
	decided.Action = actApprove
	approvedEvent.Emit(v, decided, aboutPacket(d.ID, d.Agent, ""))
	return d.advance(tx, sentEvent, system, step{Action: actSend, Consent: consent}, "")
}

// NextInOutbox returns the oldest item in the outbox whose Seq is above after, of any
// agent. If there is none it returns nil, and the result is unsettled.
func NextInOutbox(tx *state.Tx, after int64) (*OutboxItem, error) {
	if outbox.Count(tx.Global(), "queue") > 0 {
		for _, e := range outbox.List(tx.Global(), "queue", state.Range{After: state.Order(after + 1)}) {
			if e.Kind == OutboxDeliver {
				d, _ := drafts.Get(tx.Global(), e.ID)
				e.Body = d.body(tx)
			}
			return &e, nil
		}
	}
	tx.Unsettled("")
	return nil, nil
}

// Outcome says whether the shared half applied or refused an item of the outbox.
type Outcome struct {
	OutboxItem
	// Refusal says why it was refused; it is empty if it was done.
	Refusal string
	// StillOpen is set if a refusal to read the packet has left it open to other agents.
	StillOpen bool
}

// Settle removes an item from the outbox. A refused delivery becomes a draft again.
func Settle(tx *state.Tx, o Outcome) (struct{}, error) {
	v := tx.Global()
	d, _ := drafts.Get(v, o.ID)
	if queued, _ := outbox.Get(v, o.key()); queued.Seq != o.Seq {
		if o.Kind == OutboxDeliver && o.Refusal == "" && d.Status == Archived {
			// The recall may have reached the shared half before this delivery did.
			withdrawnEvent.Emit(v, step{Action: actRecall, ID: d.ID, Digest: d.Digest}, aboutPacket(d.ID, d.Agent, ""))
		}
		return struct{}{}, nil
	}
	ended := OutboxItem{Kind: o.Kind, Agent: o.Agent, Ticket: Ticket{ID: o.ID, Digest: o.Digest}}
	settledEvent.Emit(v, settlement{ended, o.Refusal != ""}, aboutPacket(o.ID, o.Agent, ""))
	switch {
	case o.StillOpen:
		return struct{}{}, nil
	case o.Kind != OutboxDeliver:
		return VoidReadApprovals(tx, o.ID)
	case o.Refusal != "":
		return struct{}{}, d.advance(tx, returnedEvent, system, step{Action: actReturn}, o.Refusal)
	}
	return VoidReadApprovals(tx, d.Supersedes)
}

// VoidOutbox refuses every delivery and acceptance in the outbox, so that each needs a new approval.
func VoidOutbox(tx *state.Tx, reason string) (struct{}, error) {
	for _, e := range outbox.List(tx.Global(), "queue", state.Range{}) {
		if e.Kind != OutboxDeliver && e.Kind != OutboxAccept {
			continue
		}
		if _, err := Settle(tx, Outcome{OutboxItem: e, Refusal: reason}); err != nil {
			return struct{}{}, err
		}
	}
	return struct{}{}, nil
}
