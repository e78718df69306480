package handoff

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/state"
)

// Ticket names one exact packet, with the decision on it where a step needs one.
type Ticket struct {
	ID      string  `json:"id"`
	Digest  string  `json:"digest"`
	Consent Consent `json:"consent,omitzero"`
}

// Opened is a packet with its body.
type Opened struct {
	Row     Row      `json:"row"`
	Body    string   `json:"body"`
	Receipt *Receipt `json:"receipt,omitzero"`
}

// received returns the packet that a ticket names, if it came to the actor.
func received(tx *state.Tx, t Ticket) (record, error) {
	r, roles, err := find(tx, t.ID)
	switch {
	case err != nil:
		return r, err
	case roles&recipient == 0:
		return r, fault.New(InvalidTransition, "%s went to %s, so view is not a legal move for its sender", r.ID, r.To).
			WithHint("handoff_inbox with the filter sent shows where it stands; an answer comes as a packet of its own.")
	case r.Digest != t.Digest:
		return r, fault.New(gate.NotApproved, "%s does not have that digest", r.ID).WithHint("Call handoff_open again.")
	}
	return r, nil
}

// rereadable reports whether a packet that was read before may be read again. That
// does not change its status.
func (r record) rereadable() bool {
	return r.Receipt != nil && r.Status != Expired && r.Status != Superseded && r.Status != Declined && r.Closing != actRecall
}

func (r record) withBody(tx *state.Tx) (Opened, error) {
	body := tx.Global().Body(r.Body)
	if body == nil {
		return Opened{}, fault.New(fault.NotFound, "the text of %s has been erased", r.ID).WithHint("Have it sent again.")
	}
	return Opened{r.row(tx), body.Text, r.Receipt}, nil
}

// Fetch returns a packet so that the recipient's person can be shown it, and marks it as viewed.
func Fetch(tx *state.Tx, t Ticket) (Opened, error) {
	r, err := received(tx, t)
	if err == nil && r.declinedBy(tx) {
		_, err = transition(r.ID, Declined, actView, recipient)
	}
	if err == nil && r.Status != Viewed && r.Status != Accepted && !r.rereadable() {
		r, err = r.advance(tx, viewedEvent, recipient, step{Action: actView}, "")
	}
	if err != nil {
		return Opened{}, err
	}
	return r.withBody(tx)
}

// Accept records that the recipient's person approved a packet. A packet for any agent,
// or for a client in any worktree, becomes the actor's.
func Accept(tx *state.Tx, t Ticket) (Row, error) {
	r, err := received(tx, t)
	err = cmp.Or(err, t.Consent.check(gate.Go))
	if err == nil && !r.accepted() {
		r, err = r.advance(tx, acceptedEvent, recipient, step{Action: actAccept, Consent: t.Consent}, "")
	}
	return r.row(tx), err
}

// Decline records that the recipient's person denied a packet. It does not undo an earlier approval.
func Decline(tx *state.Tx, t Ticket) (Row, error) {
	r, err := received(tx, t)
	err = cmp.Or(err, t.Consent.check(gate.Deny))
	if err == nil && !r.accepted() && r.Status != Declined {
		r, err = r.close(tx, recipient, step{Action: actDecline, Consent: t.Consent}, "")
	}
	return r.row(tx), err
}

// close makes a move that ends a packet. Declining one that is for any agent ends it for the actor alone.
func (r record) close(tx *state.Tx, by role, p step, reason string) (record, error) {
	if p.Action != actDecline || !r.isOffer() {
		return r.advance(tx, closedEvent, by, p, reason)
	}
	if !r.declinedBy(tx) {
		p.ID, p.Digest, p.Action = r.ID, r.Digest, actPass
		viewedEvent.Emit(tx.Global(), p, state.About{Subject: r.ID, Title: reason, Readers: r.readers()})
	}
	r, _, err := find(tx, r.ID)
	return r, err
}

// Hydrate returns an accepted packet for the recipient's agent. Reading a reply closes its question.
func Hydrate(tx *state.Tx, t Ticket) (Opened, error) {
	r, err := received(tx, t)
	if err != nil {
		return Opened{}, err
	}
	if r.rereadable() {
		return r.withBody(tx)
	}
	if r.open() && !r.accepted() {
		return Opened{}, fault.New(gate.NotApproved, "no person has accepted %s", r.ID).WithHint("Call handoff_open to ask.")
	}
	if r, err = r.advance(tx, hydratedEvent, recipient, step{Action: actHydrate, Consent: r.Consent}, ""); err != nil {
		return Opened{}, err
	}
	if r.Type == Reply {
		closeAnswered(tx, r.Parent, r.ID)
	}
	return r.withBody(tx)
}

// Closure ends a packet.
type Closure struct {
	ID      string `json:"id"`
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitzero"`
}

// maxReason is short because a reason reaches the other agent without a person's approval.
const maxReason = 500

// Close ends a delivered packet, and tells the other side. Of a packet for several
// recipients it ends each copy that can be, and refuses only if there is none.
func Close(tx *state.Tx, c Closure) (Row, error) {
	act, err := closeAction(c.Outcome)
	if err != nil {
		return Row{}, err
	}
	if utf8.RuneCountInString(c.Reason) > maxReason {
		return Row{}, invalid("reason: longer than %d characters", maxReason)
	}
	all, err := visibleAs(tx, c.ID)
	closed := false
	for _, r := range all {
		_, roles, _ := find(tx, r.ID)
		var refusal error
		if repeated := r.Closing == act && r.Closer == tx.Actor.Name(); !repeated {
			_, refusal = r.close(tx, roles, step{Action: act}, strings.TrimSpace(c.Reason))
		}
		closed, err = closed || refusal == nil, cmp.Or(err, refusal)
	}
	if !closed {
		return Row{}, err
	}
	return Peek(tx, c.ID)
}
