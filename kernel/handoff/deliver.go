package handoff

import (
	"cmp"
	"strings"
	"time"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/member"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
)

// Address is where a packet would go. It holds nothing of what the packet says.
type Address struct {
	Type       string `json:"type"`
	To         string `json:"to,omitzero"`
	Parent     string `json:"parent,omitzero"`
	Supersedes string `json:"supersedes,omitzero"`
}

// Address returns where p goes.
func (p *Packet) Address() Address { return Address{p.Type, p.To, p.Parent, p.Supersedes} }

// Route returns the parties to which the actor could now deliver a packet with this
// address, with commas between them. A reply, a clarification and an amendment need no To.
func Route(tx *state.Tx, a Address) (string, error) {
	if err := checkRecipients(a); err != nil {
		return "", err
	}
	to := strings.Join(Recipients(a.To), ",")
	if tx.Actor.Member != "" {
		// On a hub a packet goes to a member, and "any" means the sender's own member.
		to = Parties(to)
		if to == agent.Any {
			to = tx.Actor.Member
		}
	}
	if a.Parent != "" || a.Supersedes != "" {
		r, _, err := predecessor(tx, a)
		if err != nil {
			return "", err
		}
		other := r.From
		if a.Supersedes != "" {
			other = r.To
		}
		if to != "" && to != other {
			return "", invalid("to: a packet that answers or amends %s must go to %s", r.ID, other)
		}
		to = other
	}
	switch to {
	case "":
		return "", invalid("to: missing")
	case agent.Any:
		return to, nil
	}
	check := roster.Check
	if tx.Actor.Member != "" {
		check = member.Check
	}
	for _, name := range Recipients(to) {
		if err := check(tx, name); err != nil {
			return "", err
		}
	}
	return to, nil
}

// predecessor returns the packet that an address answers or amends, and the action
// that a delivery takes on that packet. It refuses an action that is not legal now.
func predecessor(tx *state.Tx, a Address) (record, action, error) {
	r, roles, err := find(tx, cmp.Or(a.Supersedes, a.Parent))
	if err != nil {
		return r, "", err
	}
	act := actReply
	switch {
	case a.Supersedes != "" && (a.Type != r.Type || a.Parent != r.Parent):
		return r, "", invalid("type, parent: an amendment keeps those of %s", r.ID)
	case a.Supersedes != "":
		act = actAmend
	case a.Type == Clarification:
		act = actClarify
	}
	if _, err := transition(r.ID, r.Status, act, roles); err != nil {
		return r, "", err
	}
	if r.To == agent.Any || act == actReply && r.Receipt == nil {
		return r, "", fault.New(InvalidTransition, "%s has not been opened, so %s is not a legal move; legal moves: view", r.ID, act).
			WithHint("Call handoff_open first.")
	}
	return r, act, nil
}

// Delivery is an approved packet to deliver.
type Delivery struct {
	Body    string  `json:"body"`
	Digest  string  `json:"digest"`
	Consent Consent `json:"consent"`
}

// Deliver puts a packet in each recipient's inbox, once, and moves the packet that it answers or amends.
func Deliver(tx *state.Tx, d Delivery) (Row, error) {
	const longest = 367 * 24 * time.Hour
	p, err := Parse(d.Body, d.Digest)
	if err = cmp.Or(err, d.Consent.check(gate.Go)); err != nil {
		return Row{}, err
	}
	if earlier := deliveredAs(tx, p.ID); earlier != nil {
		if earlier[0].From != party(tx) || earlier[0].Digest != d.Digest {
			return Row{}, invalid("packet_id: %s is taken", p.ID)
		}
		return Peek(tx, p.ID)
	}
	if p.ExpiresAt <= tx.Now || p.ExpiresAt > tx.Now.Add(longest) {
		return Row{}, invalid("expires_at: %s is past, or more than a year away", p.ExpiresAt)
	}
	to, err := Route(tx, p.Address())
	if err != nil {
		return Row{}, err
	}
	v, names := tx.Global(), Recipients(to)
	stored := storedEvent.Emit(v, step{ID: p.ID, Digest: d.Digest}, state.About{Subject: p.ID, Text: d.Body, Readers: []string{agent.Human}})
	for i, name := range names {
		r := record{header: headerOf(p, d.Body), ID: p.ID, From: party(tx)}
		r.To = name
		if len(names) > 1 {
			r.ID = copyID(p.ID, i)
		}
		r.sharing = sharingOf(tx, r.header)
		r.Any = p.To == agent.Any && r.To != agent.Any && p.Parent == "" && p.Supersedes == ""
		deliveredEvent.Emit(v, step{Action: actDeliver, ID: r.ID, Digest: d.Digest, Status: Delivered, Consent: d.Consent, Packet: &r.header, Body: stored.Seq, sharing: r.sharing},
			state.About{Subject: r.ID, Title: p.Title, Readers: r.readers()})
	}
	if p.Parent != "" || p.Supersedes != "" {
		if err := advancePredecessor(tx, p, d.Consent); err != nil {
			return Row{}, err
		}
	}
	return Peek(tx, p.ID)
}

// sharingOf decides whether a routed packet is for a client in any worktree. The
// agent of the main work tree has its client's name, and an answer to it is its alone.
func sharingOf(tx *state.Tx, h header) sharing {
	shared := tx.Actor.Member == "" && agent.IsClient(h.To) && h.Parent == ""
	if h.Supersedes != "" {
		amended, _ := packets.Get(tx.Global(), h.Supersedes)
		shared = amended.Shared
	}
	return sharing{Shared: shared, WithSender: shared && h.To == tx.Actor.ClientName()}
}

// advancePredecessor updates the status of the packet that p answers or amends.
func advancePredecessor(tx *state.Tx, p *Packet, consent Consent) error {
	r, act, err := predecessor(tx, p.Address())
	if err != nil {
		return err
	}
	event := map[action]state.Type[step]{actReply: repliedEvent, actClarify: clarifiedEvent, actAmend: supersededEvent}[act]
	if act == actAmend {
		closeAnswered(tx, r.Clarification, p.ID)
	}
	_, err = r.advance(tx, event, sender|recipient, step{Action: act, By: p.ID, Consent: consent}, "")
	return err
}

// closeAnswered closes the question id, which the packet by has answered. It does
// nothing if the question was closed in another way.
func closeAnswered(tx *state.Tx, id, by string) {
	if r, found := packets.Get(tx.Global(), id); found && r.isQuestion() {
		_, _ = r.advance(tx, answeredEvent, system, step{Action: actAnswered, By: by}, "")
	}
}

// check refuses a consent that does not name an approval, a channel and the given decision.
func (c Consent) check(decision string) error {
	if c.Decision != decision || !isID(c.Approval, "ask") || c.Channel == "" {
		return fault.New(gate.NotApproved, "this step needs a person's decision of %s, and names none", decision).WithHint("Call again to ask for an approval.")
	}
	return oneOf("channel", c.Channel, gate.Form, gate.Terminal, gate.Web, gate.Relayed)
}
