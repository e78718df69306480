package task

import (
	"iter"

	"ledger-mcp/kernel/state"
)

// readyFor yields the tasks that are ready for an assignee, or with "" for
// anyone: first those that were started and have lapsed, then the others by age.
func readyFor(tx *state.Tx, v state.View, assignee string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for r := range lapsed(tx, v, assignee) {
			if !yield(r) {
				return
			}
		}
		if tasks.Count(v, queueOf+assignee) == 0 {
			return
		}
		for _, r := range tasks.List(v, queueOf+assignee, state.Range{}) {
			if !yield(r) {
				return
			}
		}
	}
}

// lapsed yields an assignee's tasks whose lease has run out, then those whose
// server has gone. It has a waiting caller look again when there may be another.
func lapsed(tx *state.Tx, v state.View, assignee string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for r := range tasks.Due(v, expiringOf+assignee) {
			if !yield(r) {
				return
			}
		}
		abandoned(tx, v, assignee)(yield)
	}
}

// abandoned yields an assignee's tasks whose server has gone. Of a server that
// is running it reads one task, however many that holds.
func abandoned(tx *state.Tx, v state.View, assignee string) iter.Seq[record] {
	return func(yield func(record) bool) {
		list := servedOf + assignee
		for from, more := (state.Range{}), tasks.Count(v, list) > 0; more; {
			more = false
			for _, r := range tasks.List(v, list, from) {
				if r.Lease.Held(tx) {
					tx.Stale(r.Lease.Recheck(tx))
					from.After, more = r.Lease.Server+"!", true // past the keys that are its session, a space and an id
					break
				}
				if r.Lease.Abandoned(tx) && !yield(r) {
					return
				}
			}
		}
	}
}
