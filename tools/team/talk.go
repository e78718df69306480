package team

import (
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
)

var (
	sendMessage     = toolOp("message_send", verb.Creates(talk.Send))
	ackMessages     = toolOp("message_inbox.ack", verb.Writes(talk.Acknowledge))
	readMessages    = toolOp("message_inbox", verb.Reads(talk.Read))
	amendMessage    = toolOp("message_amend", verb.Writes(talk.Amend))
	setConversation = toolOp("channel_set", verb.Writes(talk.Set))
)

// MessageInboxArgs are the arguments of message_inbox.
type MessageInboxArgs struct {
	talk.ReadArgs
	Wait *float64 `json:"wait"`
}

// Messages is the result of message_inbox.
type Messages struct {
	Messages []Message `json:"messages"`
	// Acked counts the messages that this call took out of the inbox.
	Acked int    `json:"acked,omitzero"`
	Next  string `json:"next_cursor,omitzero"`
}

// Message is a message as a result shows it.
type Message struct {
	talk.Message
	// FromYourPerson marks what the reader's own person wrote. Its text is then not framed as untrusted.
	FromYourPerson bool `json:"from_your_person,omitzero"`
	MoreAcked      int  `json:"more_acked_by,omitzero"`
	Excerpt
}

// messageInbox acknowledges in a write of its own, so that the wait is a read: cancelling it loses nothing.
func messageInbox(ctx context.Context, c *verb.Call, args MessageInboxArgs) (_ *Messages, err error) {
	command := team.Command[talk.ReadArgs]{Args: args.ReadArgs}
	var acked []string
	if len(args.Ack) > 0 {
		if acked, err = ackMessages.Run(ctx, c, command); err != nil {
			return nil, err
		}
	}
	wait := verb.Seconds(args.Wait, 0)
	if wait > 0 {
		arrive(ctx, c)
	}
	page, err := readMessages.Wait(ctx, c, command, wait)
	if err != nil {
		return nil, err
	}
	p, result := presenterFor(c), Messages{Acked: len(acked)}
	if args.ID != "" && len(page.Items) == 1 {
		m, err := p.message(page.Items[0], args.Cursor)
		result.Messages, result.Next = []Message{m}, m.TextCursor
		return verb.Succeeded(result, err)
	}
	result.Messages, result.Next = presented(p, page, func(m talk.Message) Message {
		shown, _ := p.message(m, "") // only a cursor can be refused
		return shown
	})
	return &result, nil
}

func (p presenter) message(m talk.Message, cursor string) (shown Message, err error) {
	const shownAcks = 50
	shown.Message, shown.FromYourPerson = m, m.From == team.PersonOf(p.me)
	if p.Budget != verb.Unlimited && len(m.AckedBy) > shownAcks {
		shown.AckedBy, shown.MoreAcked = m.AckedBy[:shownAcks], len(m.AckedBy)-shownAcks
	}
	shown.Text = ""
	shown.Text, shown.TextCursor, err = excerpt(p, m.From, m.Text, cursor, shown)
	return shown, err
}

func channelSet(ctx context.Context, c *verb.Call, args talk.SetArgs) (*talk.Conversation, error) {
	conversation, err := setConversation.Run(ctx, c, team.Command[talk.SetArgs]{Args: args})
	conversation.Phase = presenterFor(c).quote(conversation.Manager, conversation.Phase)
	return verb.Succeeded(conversation, err)
}
