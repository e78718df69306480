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

// Lease is one process's hold on a task or a path.
type Lease struct {
	Holder  string     `json:"holder"`
	Session string     `json:"session"`
	Until   chain.Time `json:"until"`
}

// NewLease returns a lease for the actor's process.
func NewLease(tx *state.Tx, ttl time.Duration) Lease {
	return Lease{Holder: tx.Actor.Name(), Session: tx.Attend(), Until: tx.Now.Add(ttl)}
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
