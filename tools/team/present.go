package team

import (
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/team"
)

// presenter makes teammates' texts ready for one caller.
type presenter struct {
	*verb.Call
	me string // the caller's shared name
}

func presenterFor(c *verb.Call) presenter { return presenter{c, c.SharedName()} }

// quote is [verb.Call.Quote] for a sender as shared ops name it. The words of the caller's own person are not framed either.
func (p presenter) quote(sender, text string) string {
	if sender == p.me || sender == team.PersonOf(p.me) {
		sender = p.Agent
	}
	return p.Quote(sender, text)
}

// Excerpt says where a text that was cut goes on: read its item by id, with this cursor.
type Excerpt struct {
	TextCursor string `json:"text_cursor,omitzero"`
}

// excerpt returns the part of a long text from a cursor on that fits a result beside rest, the remainder of its item.
func excerpt[T any](p presenter, sender, text, cursor string, rest T) (part, next string, err error) {
	const least = 500 // so that paging moves on, however large the rest is
	part, next, err = verb.TextPage(max(verb.After(p.Budget, rest), least), frame.Defuse(text), cursor)
	return p.quote(sender, part), next, err
}

// presented shows as many of a page's items as fit a result, and returns the cursor for the others.
func presented[T, S any](p presenter, page team.Page[T], show func(T) S) (shown []S, next string) {
	shown = verb.Present(p.Budget, page.Items, show)
	if len(shown) < len(page.Items) {
		return shown, page.Cursors[len(shown)-1]
	}
	return shown, page.Next
}
