// Package state is what a rule sees of the journal: a transaction in which it
// reads tables and emits events.
//
// A rule is a function of a [Tx] and a command. It checks the command against
// the tables and emits events; it never writes a table itself. Each event
// [Type] has a reducer that does, and reducers alone run when the journal is
// replayed. So that a replay gives the same tables, a reducer depends only on
// the event and the tables, and uses an event's body for nothing but [View.Index].
//
// Storage is passed in, as a [Store]. Its errors are sticky: after one, reads
// find nothing, and the transaction fails whatever the rule returns. Rules
// therefore handle refusals only.
package state

import (
	"slices"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/search"
)

// Store is one transaction on the journal.
type Store interface {
	// Get returns a projection's value, or "" if there is none.
	Get(s Scope, bucket, key string) string
	// Set stores a projection's value; "" removes it.
	Set(s Scope, bucket, key, value string)
	// Scan returns at most limit rows of a bucket, in key order.
	Scan(s Scope, bucket string, r Range, limit int) []Row

	// Append links e to the chain and stores it.
	Append(e *chain.Event)
	// Apply runs e's reducer on the tables of s.
	Apply(s Scope, e *chain.Event)
	// Head returns the last event's place.
	Head() chain.Head
	// Events returns the events that f selects, unfiltered by reader.
	Events(f Filter) []*chain.Event
	// Body returns an event's body, without its text unless whole; nil if erased.
	Body(seq int64, whole bool) *chain.Body
	// Erase destroys an event's body and every document made from it.
	Erase(seq int64)

	// Index replaces the document of that kind and id, which is found by terms.
	Index(s Scope, doc search.Doc, terms []string)
	// Unindex removes a document.
	Unindex(s Scope, kind, id string)
	// Match returns the documents that m selects, newest first.
	Match(m search.Match) []search.Stored

	// Attend marks a session as alive until its process ends.
	Attend(session string)
	// Alive reports whether a session called Attend and its process is still running.
	Alive(session string) bool
	// Watch has the store learn when the process of a session that attends ends.
	Watch(session string)
	// Ended returns when a watched session's process ended. It is empty unless
	// that is certain: a machine that has fallen silent may still be running.
	Ended(session string) chain.Time

	// Fail records an error that ends the transaction.
	Fail(err error)
}

// Scope is a set of tables: a hub's (the zero Scope), a project's, or a
// branch's. A journal that is not a hub's has one project, with the empty name.
type Scope struct{ Project, Branch string }

// Row is one key of a bucket and its value.
type Row struct{ Key, Value string }

// Range selects keys past After: those above it, or with Reverse those below.
// An empty After starts at the end that comes first.
type Range struct {
	After   string
	Reverse bool
}

// Filter selects events. Zero fields select everything.
type Filter struct {
	After       int64      `json:"after,omitzero"`  // only greater sequence numbers
	Before      int64      `json:"before,omitzero"` // only smaller ones
	Newest      bool       `json:"newest,omitzero"` // newest first
	Limit       int        `json:"limit"`
	Type        string     `json:"type,omitzero"` // a type, or a family such as "task"
	Member      string     `json:"member,omitzero"`
	Agent       string     `json:"agent,omitzero"`
	Project     string     `json:"project,omitzero"`
	Branch      string     `json:"branch,omitzero"`
	Correlation string     `json:"correlation,omitzero"` // a subject, or the id of an event, a command or a session
	Since       chain.Time `json:"since,omitzero"`
	Bodies      bool       `json:"bodies,omitzero"`
}

// Actor is who runs a rule. It comes from the process or from the hub's
// authentication, never from a command.
type Actor struct {
	Member string // empty outside a hub
	Agent  string
	// Client is set if Agent is the name that this client has by default in some worktree.
	Client  string
	Session string // one process
	Project string // empty outside a hub
	// Served is set for a server, which is expected to last, and not for a command, which ends at once.
	Served bool
	// Person is set for a person at a terminal, form or web inbox, who sees all of a local journal.
	Person bool
	// Admin is set for a hub's admin, who sees every event's metadata.
	Admin bool
	// AllBodies is set for an admin whom the hub's settings allow to read bodies.
	AllBodies bool
}

// Name returns the agent's name, which on a hub is member/agent.
func (a Actor) Name() string {
	return (&chain.Event{Member: chain.Optional(a.Member), Agent: a.Agent}).Actor()
}

// ClientName returns the name that the actor shares with its client's agents in
// other worktrees, such as codex or on a hub member/codex. It is "" if there is none.
func (a Actor) ClientName() string {
	if a.Client != "" {
		a.Agent = a.Client
	}
	if !agent.IsClient(a.Agent) {
		return ""
	}
	return a.Name()
}

// Addresses returns the names under which work reaches the actor: its own, then its client's.
func (a Actor) Addresses() []string {
	if client := a.ClientName(); client != "" && client != a.Name() {
		return []string{a.Name(), client}
	}
	return []string{a.Name()}
}

// readers returns the names that, in a list of readers, give a access.
func (a Actor) readers() []string {
	names := []string{a.Name()}
	if client := a.ClientName(); client != "" {
		names = append(names, agent.Every(client))
	}
	if a.Member != "" {
		names = append(names, a.Member)
	}
	if a.Person {
		names = append(names, agent.Human)
	}
	return names
}

// MayRead reports whether a is among an event's readers. Every check of visibility
// goes through it. The list holds agents' names, members' names, [agent.Every] and
// [agent.Human]; an empty list means the whole project.
func (a Actor) MayRead(readers []string) bool {
	return len(readers) == 0 || a.Person || a.AllBodies ||
		slices.ContainsFunc(a.readers(), func(name string) bool { return slices.Contains(readers, name) })
}
