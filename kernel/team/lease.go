package team

import (
	"strings"
	"time"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
)

// How long a lease lasts unless its taker says otherwise, and at most.
const (
	DefaultTTL = 30 * time.Minute
	MaxTTL     = 24 * time.Hour
)

// Grace is how long a lease outlasts its server, so that a restarted one can take it up.
const Grace = time.Minute

// Why a lease was taken from its holder, as the log has it.
const (
	HolderEnded = "holder-ended"
	Forced      = "forced"
)

// Lease is one process's hold on a task or a path.
type Lease struct {
	Holder  string     `json:"holder"`
	Session string     `json:"session"`
	Until   chain.Time `json:"until"`
	// Server is the session whose end frees the lease: the server that took it, or its
	// restart. A command's lease has none, since it is meant to outlast its process.
	Server string `json:"server,omitzero"`
}

// NewLease returns a lease for the actor's process.
func NewLease(tx *state.Tx, ttl time.Duration) Lease {
	return Lease{Until: tx.Now.Add(ttl)}.Adopt(tx)
}

// Adopt returns a lease for the actor's process that expires when l does.
func (l Lease) Adopt(tx *state.Tx) Lease {
	return Lease{Holder: tx.Actor.Name(), Session: tx.Attend(), Until: l.Until}.Resume(tx)
}

// Resume returns l as lasting no longer than the actor's process, if that is a
// server. It does not change who may use l.
func (l Lease) Resume(tx *state.Tx) Lease {
	if tx.Actor.Served {
		l.Server = tx.Attend()
		tx.Watch()
	}
	return l
}

// Orphaned reports whether l has a server, which is known to have ended.
func (l Lease) Orphaned(tx *state.Tx) bool { return l.Server != "" && tx.Ended(l.Server) != "" }

// End returns when others may take what l holds: at its expiry, or once its server has been gone for [Grace].
func (l Lease) End(tx *state.Tx) chain.Time {
	if l.Orphaned(tx) {
		return min(l.Until, tx.Ended(l.Server).Add(Grace))
	}
	return l.Until
}

// Held reports whether l keeps others out.
func (l Lease) Held(tx *state.Tx) bool { return l.Live(tx) && tx.Now < l.End(tx) }

// Abandoned reports whether l has not expired, but is free because its server has gone.
func (l Lease) Abandoned(tx *state.Tx) bool { return l.Live(tx) && !l.Held(tx) }

// Recheck returns when a caller that waits for l should look again. No event tells of
// a server's end, but a look each [Grace] finds it out before the lease is free.
func (l Lease) Recheck(tx *state.Tx) chain.Time {
	if l.Server != "" && l.Server != tx.Actor.Session && !l.Orphaned(tx) {
		return min(l.Until, tx.Now.Add(Grace))
	}
	return l.End(tx)
}

// Resumable reports whether the actor is l's server, started again within [Grace].
func (l Lease) Resumable(tx *state.Tx) bool {
	return tx.Actor.Served && l.Holder == tx.Actor.Name() && l.Orphaned(tx) && l.Held(tx)
}

// Loss says in words, for the log, why l was taken from its holder.
func (l Lease) Loss(reason string) string {
	if reason == Forced {
		return "A person freed it from " + l.Holder
	}
	return "Freed, since the server of " + l.Holder + " has ended"
}

// WayOut tells an agent how l can end early. Subject names what it holds, as `team unlock` takes it.
func (l Lease) WayOut(tx *state.Tx, subject string) string {
	if l.Orphaned(tx) {
		return "Its server has ended, so it is free at " + string(l.End(tx)) + " unless that restarts."
	}
	return "A person can free it with `ledger-mcp team unlock --force " + subject + "` in a terminal."
}

// Live reports whether l has not expired. The zero Lease is not live.
func (l Lease) Live(tx *state.Tx) bool { return tx.Now < l.Until }

// Own reports whether the actor's process took l, under whatever name.
func (l Lease) Own(tx *state.Tx) bool {
	return l.Session == tx.Actor.Session && (tx.Actor.Member == "" || strings.HasPrefix(l.Holder, tx.Actor.Member+"/"))
}

// Inherited reports whether l was taken under the actor's name by a process that has ended.
func (l Lease) Inherited(tx *state.Tx) bool {
	return l.Holder == tx.Actor.Name() && !tx.Alive(l.Session)
}

// Mine reports whether the actor may act as l's holder.
func (l Lease) Mine(tx *state.Tx) bool { return l.Own(tx) || l.Inherited(tx) }

// Who describes l's holder, for a message to the actor.
func (l Lease) Who(tx *state.Tx) string {
	switch {
	case l.Own(tx):
		return "this process (" + l.Holder + ")"
	case l.Holder == tx.Actor.Name():
		return "another process named " + l.Holder
	}
	return l.Holder
}
