package verb

import (
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
)

// ActInPerson makes the call the person's own, for a front end that knows who is
// there without a terminal. What it signs is then in their name, not a command's.
// It refuses in a process that an agent's shell started, since that agent could be the one who is there.
func (c *Call) ActInPerson() error {
	if shells := c.Config.Shells; len(shells) > 0 {
		return fault.New(gate.HumanRequired, "this is for a person, and the inbox was started in %s's shell", shells[0]).
			WithHint("Start `ledger-mcp ui` in a terminal of your own.")
	}
	c.Agent, c.Client, c.inPerson = agent.Human, "", true
	return nil
}

// InPerson reports whether [Call.ActInPerson] has made the call the person's own.
func (c *Call) InPerson() bool { return c.inPerson }
