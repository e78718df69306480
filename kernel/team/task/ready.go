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

// lapsed yields an assignee's tasks whose lease has run out. It has a waiting
// caller look again when the next one does.
func lapsed(tx *state.Tx, v state.View, assignee string) iter.Seq[record] {
	return func(yield func(record) bool) {
		if tasks.Count(v, expiringOf+assignee) == 0 {
			return
		}
		for _, r := range tasks.List(v, expiringOf+assignee, state.Range{}) {
			if r.Lease.Live(tx) {
				tx.Stale(r.Lease.Until)
				break
			}
			if !yield(r) {
				return
			}
		}
	}
}
