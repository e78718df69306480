package team

import (
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

// Session is an agent's work on one branch. A fork does not copy it.
type Session struct {
	ID        string     `json:"id"`
	Agent     string     `json:"agent"`
	State     string     `json:"state"` // active, suspended, completed or inactive
	StartedAt chain.Time `json:"started_at"`
	ChangedAt chain.Time `json:"changed_at"`
}

const (
	sessionKind Kind = "session"

	active, suspended, completed = "active", "suspended", "completed"
	// inactive is how an active session is shown while no server runs under its agent's
	// name. It is never stored: a server that is killed cannot say so.
	inactive = "inactive"
)

var (
	sessions           = state.Table[Session]{Name: "sessions"}
	sessionStarted     = sessionEvent("session.started", active)
	sessionResumed     = sessionEvent("session.resumed", active)
	sessionInterrupted = sessionEvent("session.interrupted", suspended)
	sessionCompleted   = sessionEvent("session.completed", completed)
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
	if err == nil && !IsPerson(tx.Actor.Name()) {
		Begin(tx, v)
	}
	return v, err
}

// Begin starts the actor's session on a branch, or resumes one that it had completed.
func Begin(tx *state.Tx, v state.View) {
	if s, found := sessions.Get(v, tx.Actor.Name()); !found {
		sessionStarted.Emit(v, struct{}{}, state.About{Subject: sessionKind.ID(NextSeq(tx))})
	} else if s.State == completed {
		sessionResumed.Emit(v, struct{}{}, state.About{Subject: s.ID})
	}
}

// Leave records that the actor's process is exiting. The last to use a name completes its active sessions.
func Leave(tx *state.Tx) {
	name := tx.Actor.Name()
	if live, present := otherSessions(tx, name); len(live) > 0 {
		if present { // so that the others know, even if they exit before this process has gone
			presenceChanged.Emit(tx.Project(), presence{Name: name, Sessions: live}, state.About{})
		}
		return
	}
	complete := func(v state.View) {
		if s, _ := sessions.Get(v, name); s.State == active {
			sessionCompleted.Emit(v, struct{}{}, state.About{Subject: s.ID})
		}
	}
	complete(tx.Branch(Main))
	for _, fork := range branches.All(tx.Project(), state.Range{}) {
		complete(tx.Branch(fork.Name))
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
func Sessions(tx *state.Tx, v state.View, p Paging) Page[Session] {
	return Collect(sessions.All(v, state.Range{After: p.Cursor}), p.Limit, func(s Session) (Session, int, bool) {
		if s.State == active && !IsOnline(tx, s.Agent) {
			s.State = inactive
		}
		return s, 0, true
	})
}
