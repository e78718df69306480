package wake

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a kind of news.
type Kind string

// The replies to an agent's own work.
const (
	Verdict  Kind = "verdict"
	Revision Kind = "revision"
	Checks   Kind = "checks"
	Landing  Kind = "landing"
	Answer   Kind = "answer"
	// NoVerdict is the failure of a headless reviewer.
	NoVerdict Kind = "no-verdict"
)

// PersonsMessage is a message from the agent's own person. It wakes as a reply does.
const PersonsMessage Kind = "persons-message"

// The kinds of new work, which wake only under [All].
const (
	Proposal Kind = "proposal"
	Handoff  Kind = "handoff"
	Message  Kind = "message"
	Task     Kind = "task"
)

// preamble starts every wake. It is also how one is known when a client presents it as a prompt.
const preamble = "[ledger-mcp] This notice is automatic, and not from your person."

// Text returns what a window is woken with. Codex shows it to its model as the
// person's words, so it has only fixed words, counts and ids.
func Text(items []Item) string {
	return preamble + " New for you: " + list(items) + ". Read it, and go on with what your person asked for."
}

// isAutomatic reports whether a prompt is a wake of ours, or Claude Code's report of a background task.
func isAutomatic(prompt string) bool {
	return strings.Contains(prompt, preamble) || strings.HasPrefix(prompt, "<task-notification>")
}

func list(items []Item) string {
	const mostIDs = 5
	var parts []string
	for _, k := range []struct {
		kind       Kind
		noun, tool string
	}{
		{PersonsMessage, "web inbox message", "message_inbox"}, {Verdict, "verdict", "ledger_show"}, {Revision, "revision", "ledger_show"}, {NoVerdict, "failed review", "ledger_show"},
		{Checks, "finished check run", "ledger_check"}, {Landing, "landing result", "ledger_land again"}, {Answer, "answer", "ask"},
		{Proposal, "proposal", "ledger_show"}, {Handoff, "handoff", "handoff_open"}, {Message, "message", "message_inbox"}, {Task, "task", "task_list"},
	} {
		count, ids := 0, []string{}
		for _, item := range items {
			if item.Kind != k.kind {
				continue
			}
			count++
			if isID(item.ID) && len(ids) < mostIDs && !slices.Contains(ids, item.ID) {
				ids = append(ids, item.ID)
			}
		}
		if count > 1 {
			k.noun += "s"
		}
		if len(ids) > 0 {
			k.tool += " for " + strings.Join(ids, ", ")
		}
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s (call %s)", count, k.noun, k.tool))
		}
	}
	return strings.Join(parts, ", ")
}

// isID reports whether s is too short and plain to carry words. A hub could send anything as an id.
func isID(s string) bool {
	prefix, rest, _ := strings.Cut(s, "-")
	return len(prefix) <= 4 && rest != "" && len(rest) <= 16 && strings.Trim(prefix+rest, "0123456789abcdefghijklmnopqrstuvwxyz") == ""
}
