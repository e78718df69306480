package verb

import (
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// Always is the toolset that cannot be turned off.
const Always = "always"

// A Family is a group of tools, with what they add to the rest of the product.
// Families do not import each other: one reacts to another through the hooks
// here. Only Toolset is required.
type Family struct {
	Toolset string
	Tools   []AnyTool
	// Events are the types that its rules emit.
	Events []state.Reducer
	// HubOps are the ops that a hub runs for its members.
	HubOps []HubOp
	// Actions say what follows from the approvals that it asks for.
	Actions []Action

	// Unread adds to the counts on every result, so it does a lookup or two at
	// most. It reads the project's journal, and SharedUnread the one of shared ops.
	Unread, SharedUnread func(*state.Tx, *session.Waiting)
	// UnreadInStore is Unread for what is kept outside the journals.
	UnreadInStore func(context.Context, *Call, *session.Waiting)
	// Reviewed is told of each review that the caller mints. It returns a note for the result, or "".
	Reviewed func(ctx context.Context, c *Call, proposal, review string) string
	// Landed is told of each landing of a proposal, as the agent that made it, and again later until it has succeeded.
	Landed func(ctx context.Context, c *Call, receipt worktree.Receipt) error
	// Unfinished describes, a line each, what the caller has begun and not finished, for a handoff in its name.
	Unfinished func(context.Context, *Call) []string
	// Locked refuses files that the caller must leave alone; see [Call.RefuseLocked].
	Locked func(ctx context.Context, c *Call, files []string) error
	// Calling is told of each call that a server gets, before the tool runs. The window is zero unless it is known. Its context ends with the server.
	Calling func(ctx context.Context, c *Call, from clients.Window, tool AnyTool)
	// Background runs in a process that lasts, and is started again when it returns.
	Background func(context.Context, *Call)
	// HubChanging is called before the project's hub, or the credentials for it, change.
	HubChanging func(ctx context.Context, c *Call, reason string) error
}

// A Table is all the families, in the order of the manual.
type Table []Family

// Tool returns the tool with the given name.
func (t Table) Tool(name string) (AnyTool, error) {
	var names []string
	for _, f := range t {
		for _, tool := range f.Tools {
			if tool.Name() == name {
				return tool, nil
			}
			names = append(names, tool.Name())
		}
	}
	return nil, fault.Invalid("Choose from "+strings.Join(names, ", ")+".", "there is no tool %q", name)
}

// HubOp returns the op with the given name, or nil.
func (t Table) HubOp(name string) HubOp {
	for _, f := range t {
		for _, op := range f.HubOps {
			if op.OpName() == name {
				return op
			}
		}
	}
	return nil
}

// Action returns what is known of an approval's action, or the zero Action.
func (t Table) Action(name string) Action {
	for _, f := range t {
		for _, action := range f.Actions {
			if action.Name == name {
				return action
			}
		}
	}
	return Action{}
}

// Events returns every family's event types, since a journal outlives a choice of toolsets.
func (t Table) Events() []state.Reducer {
	var types []state.Reducer
	for _, f := range t {
		types = append(types, f.Events...)
	}
	return types
}

// toolsets reads a comma-separated list of toolsets, or "all".
func (t Table) toolsets(list string) ([]string, error) {
	var known []string
	for _, f := range t {
		if f.Toolset != Always {
			known = append(known, f.Toolset)
		}
	}
	chosen := []string{Always}
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		switch {
		case name == "all":
			chosen = append(chosen, known...)
		case slices.Contains(known, name):
			chosen = append(chosen, name)
		default:
			return nil, fault.Invalid("Choose from "+strings.Join(known, ", ")+", or all.", "--toolsets: there is no toolset %q", name)
		}
	}
	return chosen, nil
}
