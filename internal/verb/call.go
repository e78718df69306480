package verb

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/session"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/gate"
)

// A Runner starts calls of a table's verbs in one session.
type Runner struct {
	*session.Session
	Table    Table
	toolsets []string
}

// NewRunner checks config. It touches no file.
func NewRunner(table Table, config session.Config) (*Runner, error) {
	toolsets, err := table.toolsets(config.Toolsets)
	if err != nil {
		return nil, err
	}
	s, err := session.New(config, table.Events())
	if err != nil {
		return nil, err
	}
	return &Runner{s, table, toolsets}, nil
}

// AllProjects returns a runner on each project that this home has written to.
func (r *Runner) AllProjects() ([]*Runner, error) {
	sessions, err := r.Session.AllProjects()
	var runners []*Runner
	for _, s := range sessions {
		runners = append(runners, &Runner{s, r.Table, r.toolsets})
	}
	return runners, err
}

// Offers reports whether a toolset is turned on.
func (r *Runner) Offers(toolset string) bool { return slices.Contains(r.toolsets, toolset) }

// Audience is who reads a call's result.
type Audience int

// The audiences.
const (
	// Agent is a model. Others' text is framed for it as untrusted.
	Agent Audience = iota
	// Person is someone at a terminal or a browser, or their own program.
	Person
)

// A Call is one call of a verb.
type Call struct {
	*Runner
	// Agent is the name under which the call acts.
	Agent string
	// Client is the client whose work also reaches Agent, or "".
	Client   string
	Audience Audience
	// Budget is what the result's lists and texts may take together.
	Budget Budget
	// Served is set in an MCP server, which outlives the call.
	Served bool
	// CanShow, if set, reports whether the client can put all of a question to its person in a form.
	CanShow func(gate.Question) bool

	// Dir is where relative paths start; "" is the working directory.
	Dir string
	// UsageHint, if set, is the hint for arguments that do not fit the tool's schema. A command names its help there.
	UsageHint string

	entered    *workspace.Project // the work tree to which the client has moved, if it has
	namesTree  bool               // whether the result names the work tree
	clientInfo string             // the MCP client's name for itself
	inPerson   bool               // see [Call.ActInPerson]
	tool       string
	args       jsontext.Value // coerced and valid
}

// PersonCall starts a call for a command or the web inbox. Its result is whole,
// and its relative paths start at the working directory.
func (r *Runner) PersonCall() *Call {
	c := r.CallAs(r.AgentName(agent.CLI))
	c.Audience = Person
	return c
}

// AgentCall starts a call for the named client's agent. Its result is paged,
// and its relative paths start at the project's root, wherever its server was started.
func (r *Runner) AgentCall(client string) *Call {
	c := r.CallAs(r.AgentName(client))
	c.Budget, c.clientInfo = PageBudget, client
	if project, err := r.Project(); err == nil {
		c.Dir = project.Root
	}
	return c
}

// CallAs starts a call under an agent's name, for work that is done on its behalf.
func (r *Runner) CallAs(name string) *Call {
	return &Call{Runner: r, Agent: name, Client: r.ClientOf(name), Audience: Agent, Budget: Unlimited}
}

// Identity returns who makes the call, whatever name it acts under.
func (c *Call) Identity() agent.Identity {
	if c.inPerson {
		return agent.Identity{Kind: agent.Person}
	}
	return c.Session.Identity(c.clientInfo, c.Served)
}

// SharedName is the caller's name as shared ops know it: the agent, or on a hub member/agent.
func (c *Call) SharedName() string {
	if l, _ := c.Link(); l != nil {
		return l.Member + "/" + c.Agent
	}
	return c.Agent
}
