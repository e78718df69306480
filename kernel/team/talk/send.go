package talk

import (
	"cmp"
	"slices"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// Redacted is the code of a correction to a message that has been erased.
const Redacted = "message-redacted"

const maxCorrections = 100

// SendArgs are the arguments of message_send.
type SendArgs struct {
	To      string `json:"to,omitzero"`
	Text    string `json:"text"`
	ReplyTo string `json:"reply_to,omitzero"`
	Branch  string `json:"branch,omitzero"`
}

// Receipt says that a message is stored.
type Receipt struct {
	ID     string `json:"id"`
	Seq    int64  `json:"seq"`
	To     string `json:"to"`
	Thread string `json:"thread,omitzero"`
	Branch string `json:"branch"`
}

// Send sends a message. A reply with no recipient goes where its parent went, or back to its sender.
func Send(tx *state.Tx, c team.Command[SendArgs]) (Receipt, error) {
	v, err := team.Enter(tx, c.Args.Branch)
	if err := cmp.Or(err, team.Required("text", c.Args.Text, team.MaxText)); err != nil {
		return Receipt{}, err
	}
	m := sent{envelope: envelope{To: c.Args.To, ReplyTo: c.Args.ReplyTo}}
	var parent record
	if m.ReplyTo != "" {
		if parent, err = find(tx, v, m.ReplyTo); err != nil {
			return Receipt{}, err
		}
		m.Thread = parent.root()
		if slices.Contains(tx.Actor.Addresses(), parent.To) && !parent.forOthers(tx.Actor.Name()) {
			m.To = cmp.Or(m.To, parent.From)
		} else {
			m.To = cmp.Or(m.To, parent.To)
		}
	}
	if m.To == "" {
		return Receipt{}, fault.Invalid("Name an agent, a #channel or #general.", "to: missing")
	}
	// A person has no inbox, and takes only replies, which they read in the web inbox.
	if !team.IsPerson(m.To) || m.To != parent.From && m.To != parent.To {
		if m.To, m.Recipients, err = address(tx, v, m.To); err != nil {
			return Receipt{}, err
		}
	}
	// The agent of the main work tree has its client's name. What answers it, or follows up such an answer, is for it alone.
	m.Shared = agent.IsClient(m.To) && m.To != parent.From && (m.To != parent.To || parent.Shared)
	// A person picks from the agents that are running, and means that one.
	m.Shared = m.Shared && (!team.IsPerson(tx.Actor.Name()) || !team.IsOnline(tx, m.To))
	if err := readTurn(v).checkSend(tx, m.To); err != nil {
		return Receipt{}, err
	}
	seq := post(tx, v, m, c.Args.Text)
	return Receipt{ID: kind.ID(seq), Seq: seq, To: m.To, Thread: m.Thread, Branch: v.Branch}, nil
}

// address returns the proper name of an agent or channel, and whose inboxes a message to it enters.
func address(tx *state.Tx, v state.View, to string) (name string, recipients []string, err error) {
	if !isChannel(to) {
		name, err = team.Resolve(tx, to)
		return name, []string{name}, err
	}
	name, recipients, err = members(tx, v, to)
	return name, slices.DeleteFunc(recipients, func(member string) bool { return member == tx.Actor.Name() }), err
}

func post(tx *state.Tx, v state.View, m sent, text string) int64 {
	return sentEvent.Emit(v, m, state.About{Subject: kind.ID(team.NextSeq(tx)), Text: text, Readers: m.readers(tx.Actor.Name())}).Seq
}

// Notify sends another agent a notice about a task or a vote, in any mode. The text
// must come from the rule, never from an agent.
func Notify(tx *state.Tx, v state.View, to, about, text string) {
	notify(tx, v, envelope{To: to, About: about}, text)
}

// NotifyAssignee is [Notify] for a task's assignee, which may be a client in any worktree.
func NotifyAssignee(tx *state.Tx, v state.View, to, about, text string) {
	notify(tx, v, envelope{To: to, About: about, Shared: agent.IsClient(to)}, text)
}

func notify(tx *state.Tx, v state.View, e envelope, text string) {
	if e.To != "" && e.To != tx.Actor.Name() {
		post(tx, v, sent{e, []string{e.To}}, text)
	}
}

// AmendArgs are the arguments of message_amend.
type AmendArgs struct {
	ID     string `json:"id"`
	Text   string `json:"text,omitzero"`
	Redact bool   `json:"redact,omitzero"`
	Branch string `json:"branch,omitzero"`
}

// Amended says what became of a message.
type Amended struct {
	ID       string `json:"id"`
	Redacted bool   `json:"redacted"`
}

// Amend corrects a message on one branch, or erases its text and all its corrections on every branch.
func Amend(tx *state.Tx, c team.Command[AmendArgs]) (Amended, error) {
	args := c.Args
	if args.Redact == (args.Text != "") {
		return Amended{}, fault.Invalid("Give text to correct the message, or redact to erase it.", "give one of text and redact")
	}
	v, err := team.Enter(tx, args.Branch)
	if err != nil {
		return Amended{}, err
	}
	r, err := find(tx, v, args.ID)
	if err != nil {
		return Amended{}, err
	}
	if r.From != tx.Actor.Name() || r.About != "" {
		return Amended{}, fault.New(fault.Forbidden, "%s is not a message that you wrote", args.ID).WithHint("Only its author amends a message. Reply to it.")
	}
	earlier, _ := corrections.Get(tx.Project(), args.ID)
	about := state.About{Subject: args.ID, Text: args.Text, Readers: r.readers(r.From)}
	switch erased := v.Body(r.Seq) == nil; {
	case args.Redact && erased:
	case args.Redact:
		redactedEvent.Emit(v, amended{args.ID, append(earlier, r.Seq)}, about)
	case erased:
		return Amended{}, fault.New(Redacted, "%s was redacted", args.ID).WithHint("Send a new message.")
	case len(earlier) >= maxCorrections:
		return Amended{}, fault.New(fault.TooLarge, "%s has been corrected %d times", args.ID, maxCorrections).WithHint("Send a new message.")
	default:
		if err := team.Required("text", args.Text, team.MaxText); err != nil {
			return Amended{}, err
		}
		correctedEvent.Emit(v, amended{ID: args.ID}, about)
	}
	return Amended{args.ID, args.Redact}, nil
}
