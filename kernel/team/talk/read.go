package talk

import (
	"cmp"
	"iter"
	"slices"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// Message is a message as one reader sees it.
type Message struct {
	ID        string     `json:"id"`
	Seq       int64      `json:"seq"`
	From      string     `json:"from"`
	To        string     `json:"to"`
	At        chain.Time `json:"at"`
	Text      string     `json:"text"`
	ReplyTo   string     `json:"reply_to,omitzero"`
	Thread    string     `json:"thread,omitzero"`
	About     string     `json:"about,omitzero"`
	Corrected bool       `json:"corrected,omitzero"`
	Redacted  bool       `json:"redacted,omitzero"`
	// AckedBy is shown to the sender.
	AckedBy []string `json:"acked_by,omitzero"`
}

// ReadArgs are the arguments of message_inbox.
type ReadArgs struct {
	Ack     []string `json:"ack,omitzero"`
	ID      string   `json:"id,omitzero"`
	Thread  string   `json:"thread,omitzero"`
	Channel string   `json:"channel,omitzero"`
	Newest  bool     `json:"newest,omitzero"`
	Branch  string   `json:"branch,omitzero"`
	team.Paging
}

// Acknowledge removes messages from the actor's inbox, and returns the ids of those that were in it.
func Acknowledge(tx *state.Tx, c team.Command[ReadArgs]) (acknowledgedIDs []string, err error) {
	v, err := team.Enter(tx, c.Args.Branch)
	if err != nil {
		return nil, err
	}
	// Check the arguments of the read that follows now, so that a refused call acknowledges nothing.
	if _, err := c.Args.source(tx, v); err != nil {
		return nil, err
	}
	var ids []string
	for _, id := range c.Args.Ack {
		r, err := find(tx, v, id)
		if err != nil {
			return nil, err
		}
		if r.waitsFor(tx, v) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	if ids != nil {
		acknowledgedEvent.Emit(v, acknowledged{ids}, state.About{Readers: []string{tx.Actor.Name()}})
	}
	return ids, nil
}

// Read returns a page of the actor's inbox, of a thread or of a conversation,
// or one message. While that is empty, the result is unsettled.
func Read(tx *state.Tx, c team.Command[ReadArgs]) (team.Page[Message], error) {
	v, err := team.Open(tx, c.Args.Branch)
	if err != nil {
		return team.Page[Message]{}, err
	}
	records, err := c.Args.source(tx, v)
	if err != nil {
		return team.Page[Message]{}, err
	}
	page := collect(tx, v, records, c.Args.Limit)
	if len(page.Items) == 0 && page.Next == "" {
		tx.Unsettled("")
	}
	return page, nil
}

type records = iter.Seq2[string, record]

// source returns the messages that the arguments select, before they are filtered by reader.
func (args ReadArgs) source(tx *state.Tx, v state.View) (records, error) {
	if chosen := slices.DeleteFunc([]string{args.ID, args.Thread, args.Channel}, func(s string) bool { return s == "" }); len(chosen) > 1 {
		return nil, fault.Invalid("Make a call for each.", "give only one of id, thread and channel")
	}
	if args.ID != "" {
		r, err := find(tx, v, args.ID)
		return func(yield func(string, record) bool) { yield(kind.Key(args.ID), r) }, err
	}
	from, err := args.From(args.Newest)
	switch {
	case err != nil:
		return nil, err
	case args.Thread != "":
		r, err := find(tx, v, args.Thread)
		return thread(v, r.root(), from), err
	case args.Channel != "":
		name, _, err := address(tx, v, args.Channel)
		return history(tx, v, name, from), err
	}
	return unreadMessages(tx, v, from), nil
}

// thread yields a first message and its replies. Only the replies are in a
// list, which spares every other message the cost of one.
func thread(v state.View, root string, from state.Range) records {
	return func(yield func(string, record) bool) {
		key := kind.Key(root)
		first, _ := messages.Get(v, key)
		if !from.Reverse && from.After < key && !yield(key, first) {
			return
		}
		for key, r := range team.List(messages, v, root, from) {
			if !yield(key, r) {
				return
			}
		}
		if from.Reverse && from.After != key {
			yield(key, first)
		}
	}
}

// All returns a page of all the messages of a branch that the actor may read.
func All(tx *state.Tx, v state.View, p team.Paging) team.Page[Message] {
	return collect(tx, v, messages.All(v, state.Range{After: p.Cursor}), p.Limit)
}

// Latest is [All], newest first.
func Latest(tx *state.Tx, v state.View, p team.Paging) team.Page[Message] {
	return collect(tx, v, messages.All(v, state.Range{After: p.Cursor, Reverse: true}), p.Limit)
}

// Recent returns up to limit of a branch's latest messages that the actor may read, oldest first.
func Recent(tx *state.Tx, v state.View, limit int) []Message {
	recent := Latest(tx, v, team.Paging{Limit: limit}).Items
	slices.Reverse(recent)
	return recent
}

func collect(tx *state.Tx, v state.View, source records, limit int) team.Page[Message] {
	return team.Collect(source, limit, func(r record) (Message, int, bool) {
		if !r.visibleTo(tx) {
			return Message{}, 0, false
		}
		_, text := team.Texts(v, cmp.Or(r.Correction, r.Seq))
		m := Message{
			ID: r.id(), Seq: r.Seq, From: r.From, To: r.To, At: r.At, Text: text, ReplyTo: r.ReplyTo, Thread: r.Thread,
			About: r.About, Corrected: r.Correction != 0, Redacted: text == "",
		}
		if r.From == tx.Actor.Name() {
			m.AckedBy = append([]string{}, r.AckedBy...)
		}
		return m, len(text), true
	})
}

// Conversation names m's channel, or its two parties.
func (m Message) Conversation() string { return conversation(m.From, m.To) }
