package ledger

import (
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/frame"
)

// label returns a name from an entry, which anyone may have written. A person
// gets it as it is. An agent gets it short, and framed unless it reads as a name.
func label(c *verb.Call, text string) string {
	switch {
	case c.Audience == verb.Person:
		return text
	case isName(text):
		return short(text)
	}
	return frame.Wrap("an entry", short(text))
}

// authored is label for an entry's title. It is framed whoever the entry says wrote it, since that is only a claim.
func authored(c *verb.Call, from, title string) string {
	if c.Audience == verb.Person {
		return title
	}
	return frame.Wrap(short(from), short(title))
}

// optional is label for a field that is null when empty.
func optional(c *verb.Call, text string) chain.Optional { return chain.Optional(label(c, text)) }

// short returns text on one line and bounded.
func short(text string) string {
	return frame.Clip(frame.Defuse(frame.Line(frame.Clip(text, verb.MaxLabel))), verb.MaxLabel)
}

// isName reports whether what stands in a name's place is too brief to be a message.
func isName(text string) bool {
	const mostWords = 4
	return len(text) <= verb.MaxLabel && len(strings.Fields(text)) <= mostWords
}
