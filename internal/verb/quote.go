package verb

import "ledger-mcp/kernel/frame"

// MaxLabel is how much of a name or a title a row of a result shows.
const MaxLabel = 200

// Bounds on each family's part of status: its rows, the text in a row, and all of it as JSON.
const (
	BriefRows          = 8
	BriefText          = 200
	BriefBudget Budget = 4000
)

// Quote returns someone's text as the caller should get it: framed as
// untrusted data, unless it is the agent's own or a person reads it.
func (c *Call) Quote(sender, text string) string {
	if c.Audience == Person || sender == c.Agent {
		return frame.Defuse(text)
	}
	return frame.Wrap(sender, text)
}
