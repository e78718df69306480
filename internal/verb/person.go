package verb

import (
	"context"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
)

// A PersonVerb is a verb that only a person can run, from the command line or the web inbox.
type PersonVerb[A, R any] struct {
	name    string
	handler Handler[A, R]
	guard   func(c *Call, name string) error // nil if any command may run it
}

// ForPerson defines a verb that MCP never offers.
func ForPerson[A, R any](name string, handler Handler[A, R]) PersonVerb[A, R] {
	return PersonVerb[A, R]{name: name, handler: handler}
}

// OutsideAgentShells returns the verb for a decision that a person's script may make, but an agent's
// shell may not. Results name such commands, and an agent tends to run what it is shown.
func (v PersonVerb[A, R]) OutsideAgentShells() PersonVerb[A, R] {
	v.guard = (*Call).RefuseAgentShell
	return v
}

// AtTerminal returns the verb for a decision that takes a person who is there: at a terminal
// that is not an agent's shell, or in the web inbox.
func (v PersonVerb[A, R]) AtTerminal() PersonVerb[A, R] {
	v.guard = (*Call).requireTerminal
	return v
}

// Run runs the verb, and refuses a call that an agent made.
func (v PersonVerb[A, R]) Run(ctx context.Context, c *Call, args A) (*R, error) {
	if c.Audience != Person {
		return nil, fault.New(gate.HumanRequired, "%s is for a person", v.name).WithHint("Ask your person to run it.")
	}
	if v.guard != nil {
		if err := v.guard(c, v.name); err != nil {
			return nil, err
		}
	}
	return v.handler(ctx, c, args)
}

// RefuseAgentShell refuses what is named in a process that an agent's shell started, even at a terminal.
func (c *Call) RefuseAgentShell(what string) error {
	if len(c.Config.Shells) == 0 {
		return nil
	}
	return fault.New(gate.HumanRequired, "%s needs a person, and ledger-mcp was started in %s's shell", what, c.Config.Shells[0]).
		WithHint("A person runs it in a terminal of their own.")
}

func (c *Call) requireTerminal(what string) error {
	if err := c.RefuseAgentShell(what); err != nil || c.Config.Terminal || c.inPerson {
		return err
	}
	return Redirected(what)
}

// Redirected is the refusal of something that needs a terminal, and has a pipe or a file.
func Redirected(what string) error {
	return fault.New(gate.HumanRequired, "%s needs a person at a terminal, not a pipe", what).
		WithHint("A person runs it in a terminal of their own, with no redirection.")
}

// ActInPerson makes the call the person's own, for a front end that knows who is
// there without a terminal. What it signs is then in their name, not a command's.
// It refuses in a process that an agent's shell started, since that agent could be the one who is there.
func (c *Call) ActInPerson() error {
	if err := c.RefuseAgentShell("this"); err != nil {
		return err
	}
	c.Agent, c.Client, c.inPerson = agent.Human, "", true
	return nil
}

// InPerson reports whether [Call.ActInPerson] has made the call the person's own.
func (c *Call) InPerson() bool { return c.inPerson }
