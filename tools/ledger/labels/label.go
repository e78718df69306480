// Package labels makes the names and titles in entries, which anyone may have written, safe to show.
package labels

import (
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/frame"
)

// Name returns a name from an entry, which anyone may have written. A person
// gets it as it is. An agent gets it short, and framed unless it reads as a name.
func Name(c *verb.Call, text string) string {
	switch {
	case c.Audience == verb.Person:
		return text
	case IsName(text):
		return Short(text)
	}
	return frame.Wrap("an entry", Short(text))
}

// Title is [Name] for an entry's title. It is framed whoever the entry says wrote it, since that is only a claim.
func Title(c *verb.Call, from, title string) string {
	if c.Audience == verb.Person {
		return title
	}
	return frame.Wrap(Short(from), Short(title))
}

// Optional is [Name] for a field that is null when empty.
func Optional(c *verb.Call, text string) chain.Optional { return chain.Optional(Name(c, text)) }

// Short returns text on one line and bounded.
func Short(text string) string {
	return frame.Clip(frame.Defuse(frame.Line(frame.Clip(text, verb.MaxLabel))), verb.MaxLabel)
}

// IsName reports whether what stands in a name's place is too brief to be a message.
func IsName(text string) bool {
	const mostWords = 4
	return len(text) <= verb.MaxLabel && len(strings.Fields(text)) <= mostWords
}
