// Package team holds what the rules for working together have in common:
// agents, branches of the conversation, leases, ids and pages. The rules
// themselves are in the packages below it.
//
// Agents, profiles, locks and the registry of branches belong to the project.
// All else belongs to one branch, and its reducers read and write that branch
// alone. That is what lets a fork be a replay of its parent's events.
//
// A rule validates its [Command] itself, apart from the types and enumerations
// of Args, which the tool's schema has checked.
package team

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/state"
)

// Command is a tool's arguments, with their duration already parsed.
type Command[A any] struct {
	Args A `json:"args"`
	// Millis is the ttl or deadline among Args, or zero if it was left out.
	Millis int64 `json:"millis,omitzero"`
}

// Duration returns the command's ttl or deadline, or fallback if it has none. It refuses
// one over longest, naming the argument.
func (c Command[A]) Duration(argument string, fallback, longest time.Duration) (time.Duration, error) {
	if c.Millis < 0 || c.Millis > longest.Milliseconds() {
		return 0, fault.Invalid("Give a shorter time.", "%s: the longest is %v hours", argument, longest.Hours())
	}
	return cmp.Or(time.Duration(c.Millis)*time.Millisecond, fallback), nil
}

// Limits on text, in bytes as a tool's result shows it.
const (
	MaxTitle = 500
	MaxText  = 100_000
)

// Optional refuses text that would take more than limit bytes of a result.
func Optional(argument, text string, limit int) error {
	if len(text) <= limit {
		if quoted, _ := jsontext.AppendQuote(nil, frame.Defuse(text)); len(quoted)-len(`""`) <= limit {
			return nil
		}
	}
	return fault.New(fault.TooLarge, "%s is over %d bytes", argument, limit).WithHint("Shorten it, or put it in a file and name that.")
}

// Required is [Optional] for text that may not be blank.
func Required(argument, text string, limit int) error {
	if strings.TrimSpace(text) == "" {
		return fault.Invalid("Give it some text.", "%s is empty", argument)
	}
	return Optional(argument, text, limit)
}

// CheckName refuses a name that a branch or a channel cannot have. They are named as agents are.
func CheckName(argument, name string) error {
	if err := agent.Check(name); err != nil {
		return fault.Invalid("Choose a name such as plan-b.", "%s: %s", argument, frame.Clip(err.Error(), 200))
	}
	return nil
}

// Kind is the first part of an id. The second is the sequence number of the
// event that made the thing, so "msg-42" is also a place to fork at.
type Kind string

// ID returns the id of what event seq made.
func (k Kind) ID(seq int64) string { return string(k) + "-" + strconv.FormatInt(seq, 10) }

// Seq is the inverse of [Kind.ID], and zero for text that is no such id.
func (k Kind) Seq(id string) int64 {
	seq, _ := strconv.ParseInt(strings.TrimPrefix(id, string(k)+"-"), 10, 64)
	if seq < 0 || k.ID(seq) != id {
		return 0
	}
	return seq
}

// Key returns the key of an id's record. Keys sort by age.
func (k Kind) Key(id string) string { return state.Order(k.Seq(id)) }

// NextSeq returns the sequence number that the next event will have.
func NextSeq(tx *state.Tx) int64 { return tx.Head().Seq + 1 }

// NotFound refuses an id that a branch does not hold.
func NotFound(v state.View, what, id, hint string) error {
	return fault.New(fault.NotFound, "branch %s has no %s %.80q", v.Branch, what, id).WithHint("%s", hint)
}

// Texts returns the title and text of event seq's body, which are empty if there is none.
func Texts(v state.View, seq int64) (title, text string) {
	if seq != 0 {
		if body := v.Body(seq); body != nil {
			return body.Title, body.Text
		}
	}
	return "", ""
}

// Events returns the event types that this package emits.
func Events() []state.Reducer {
	return []state.Reducer{forked, presenceChanged, branchAssigned, profileUpdated, sessionStarted, sessionResumed, sessionInterrupted, sessionCompleted}
}
