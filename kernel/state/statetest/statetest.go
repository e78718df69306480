// Package statetest runs rules against an in-memory journal with a fake clock.
//
//	j := statetest.New(t, gate.Events())
//	codex := j.Agent("codex")
//	id := statetest.Write(codex, gate.Ask, gate.Request{Question: "Deploy?"}).OK()
//	j.Advance(time.Hour)
//	statetest.Equal(t, statetest.Read(codex, gate.Get, id).OK().Status, "deny")
//
// It behaves as the real journal does. A rule that fails stores nothing, a rule
// run by [Read] cannot write, and an agent's first write puts it on the roster.
// When the test ends, the events are verified and replayed, and the test fails
// unless that gives the same tables and the same search index.
//
// Nothing waits here: a [Result] says whether a real caller would have waited.
// A Journal serves one goroutine, and reports to the test that made it.
package statetest

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/roster"
	"ledger-mcp/kernel/state"
)

// Epoch is the time at which every Journal's clock starts.
const Epoch chain.Time = "2030-01-01T09:00:00.000Z"

// Journal is an event log and its tables, in memory.
type Journal struct {
	t        testing.TB
	now      chain.Time
	reducers map[string]state.Reducer
	events   []chain.Event
	tables   tables
	alive    map[string]bool       // by session
	ended    map[string]chain.Time // by watched session; empty while it runs
	// processes and runs are counters, from which sessions and ids are made.
	processes, runs int
}

// New returns an empty journal that knows the given event types and the roster's.
func New(t testing.TB, types ...[]state.Reducer) *Journal {
	j := &Journal{t: t, now: Epoch, reducers: map[string]state.Reducer{}, tables: newTables(), alive: map[string]bool{}, ended: map[string]chain.Time{}}
	for _, reducer := range append(slices.Concat(types...), roster.Events()...) {
		j.reducers[reducer.EventType()] = reducer
	}
	t.Cleanup(func() {
		if err := j.Check(); err != nil {
			t.Errorf("replaying the journal: %v", err)
		}
	})
	return j
}

// Now returns the time on the clock, which only [Journal.Advance] moves.
func (j *Journal) Now() chain.Time { return j.now }

// Advance moves the clock forward.
func (j *Journal) Advance(d time.Duration) { j.now = j.now.Add(d) }

// Events returns every event, oldest first, with the bodies that were not erased.
func (j *Journal) Events() []*chain.Event {
	return j.begin(false).Events(state.Filter{Limit: len(j.events), Bodies: true})
}

// Process is one running program that calls rules.
type Process struct {
	// Actor may be changed between calls, as when an agent takes another name.
	Actor   state.Actor
	journal *Journal
}

// Start returns a new process that acts as actor, in a session of its own.
func (j *Journal) Start(actor state.Actor) *Process {
	j.processes++
	actor.Session = "process-" + strconv.Itoa(j.processes)
	return &Process{Actor: actor, journal: j}
}

// Agent starts a process of the named agent, outside any hub.
func (j *Journal) Agent(name string) *Process { return j.Start(state.Actor{Agent: name}) }

// Server starts a server of the named agent, outside any hub.
func (j *Journal) Server(name string) *Process {
	return j.Start(state.Actor{Agent: name, Served: true})
}

// Person starts a process in which a person acts at a terminal.
func (j *Journal) Person() *Process { return j.Start(state.Actor{Agent: "cli", Person: true}) }

// Exit ends the process, so that its session is no longer alive.
func (p *Process) Exit() {
	p.Vanish()
	if _, watched := p.journal.ended[p.Actor.Session]; watched {
		p.journal.ended[p.Actor.Session] = p.journal.now
	}
}

// Vanish makes the process unreachable: its session is not alive, and not known to have ended.
func (p *Process) Vanish() { delete(p.journal.alive, p.Actor.Session) }
