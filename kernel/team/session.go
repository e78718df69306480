package team

import (
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

// Session is an agent's work on one branch. A fork does not copy it.
type Session struct {
	ID        string     `json:"id"`
	Agent     string     `json:"agent"`
	State     string     `json:"state"` // active or suspended
	StartedAt chain.Time `json:"started_at"`
	ChangedAt chain.Time `json:"changed_at"`
}

const (
	sessionKind Kind = "session"

	active, suspended = "active", "suspended"
)

var (
	sessions           = state.Table[Session]{Name: "sessions"}
	sessionStarted     = sessionEvent("session.started", active)
	sessionResumed     = sessionEvent("session.resumed", active)
	sessionInterrupted = sessionEvent("session.interrupted", suspended)
)

// sessionEvent returns an event type that puts the author's session in a state.
func sessionEvent(name, becomes string) state.Type[struct{}] {
	return state.Type[struct{}]{Name: name, Reduce: func(v state.View, e *chain.Event, _ struct{}) {
		if !HappenedOn(v, e) {
			return
		}
		s, found := sessions.Get(v, e.Actor())
		if !found {
			s = Session{ID: sessionKind.ID(e.Seq), Agent: e.Actor(), StartedAt: e.At}
		}
		s.State, s.ChangedAt = becomes, e.At
		sessions.Put(v, s.Agent, s)
	}}
}

// Enter is [Open] for a rule that writes. An agent's first write on a branch starts its session there.
func Enter(tx *state.Tx, name string) (state.View, error) {
	v, err := Open(tx, name)
	if err == nil {
		Begin(tx, v)
	}
	return v, err
}

// Begin starts the actor's session on a branch, unless it has one.
func Begin(tx *state.Tx, v state.View) {
	if _, found := sessions.Get(v, tx.Actor.Name()); !found {
		sessionStarted.Emit(v, struct{}{}, state.About{Subject: sessionKind.ID(NextSeq(tx))})
	}
}

// switchTo makes a branch the actor's current one, and moves its session there.
func switchTo(tx *state.Tx, to state.View) {
	if from := tx.Branch(Current(tx)); from.Branch != to.Branch {
		if s, _ := sessions.Get(from, tx.Actor.Name()); s.State == active {
			sessionInterrupted.Emit(from, struct{}{}, state.About{Subject: s.ID})
		}
		branchAssigned.Emit(tx.Project(), assignment{to.Branch}, state.About{Subject: to.Branch})
	}
	if s, _ := sessions.Get(to, tx.Actor.Name()); s.State == suspended {
		sessionResumed.Emit(to, struct{}{}, state.About{Subject: s.ID})
	}
	Begin(tx, to)
}

// Sessions returns a page of a branch's sessions, by agent.
func Sessions(_ *state.Tx, v state.View, p Paging) Page[Session] {
	return Collect(sessions.All(v, state.Range{After: p.Cursor}), p.Limit, func(s Session) (Session, int, bool) { return s, 0, true })
}
