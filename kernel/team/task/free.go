package task

import (
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// IsID reports whether text has the form of a task's id.
func IsID(text string) bool { return kind.Seq(text) != 0 }

// free takes r from its holder, logs why, and tells the holder.
func (r record) free(tx *state.Tx, v state.View, reason string) {
	updatedEvent.Emit(v, change{ID: r.id(), Action: release, Reason: reason}, state.About{Subject: r.id(), Title: r.Lease.Loss(reason)})
	r.notifyLeaseLost(tx, v)
}

// Force frees tasks whoever holds them, and returns the ids of those that were held. It is for a person.
func Force(tx *state.Tx, v state.View, ids []string) (freed []string, err error) {
	for _, id := range ids {
		r, err := find(v, id)
		if err != nil {
			return nil, err
		}
		if r.Lease.Live(tx) {
			r.free(tx, v, team.Forced)
			freed = append(freed, id)
		}
	}
	return freed, nil
}

// Resume keeps for a restarted server the tasks that it held on a branch.
func Resume(tx *state.Tx, v state.View) {
	for _, r := range tasks.List(v, heldBy+tx.Actor.Name(), team.Unexpired(tx)) {
		if r.Lease.Resumable(tx) {
			emit(v, updatedEvent, change{ID: r.id(), Action: renew, Lease: r.Lease.Resume(tx)})
		}
	}
}
