package lock

import (
	"time"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// CheckEdit returns the refusal for changing the files if another live agent has
// locked one of them, or else nil. The files are paths from the top of a work tree.
//
// It knows the actor by name, since a hook is not the process that took the
// actor's locks. A command's lock counts, and an ended server's does not.
func CheckEdit(tx *state.Tx, files []string) (*fault.Error, error) {
	if len(state.First(live(tx, "all"), 1)) == 0 {
		return nil, nil
	}
	for _, file := range files {
		if len(file) > maxFileName || len(parse(file)) > maxFileDepth {
			return nil, fault.New(fault.TooLarge, "a path is over %d bytes or %d folders deep", maxFileName, maxFileDepth).WithHint("Name a file of the project.")
		}
		for r := range overlapping(tx, target{Path: file}) {
			if r.stopsEdits(tx) {
				return locked(file, Lock{r.Path, r.Lease.Holder, r.Lease.Until}).
					WithHint("Ask the holder to release it, or work on other files until then. %s", r.wayOut(tx)), nil
			}
		}
	}
	return nil, nil
}

func (r record) stopsEdits(tx *state.Tx) bool {
	return r.Lease.Holder != tx.Actor.Name() && !r.Lease.Own(tx) && !r.Lease.Orphaned(tx)
}

func locked(file string, l Lock) *fault.Error {
	return fault.New(Conflict, "%s is locked: %s holds %s until %s", file, l.Holder, l.Path, l.Until)
}

// Known are the locks that stopped an agent's edits when a hub last answered. They stand in for the hub while it is away.
type Known []knownLock

type knownLock struct {
	Lock
	Folder bool `json:"folder,omitzero"`
}

// maxKnown bounds the locks that [Remember] reads.
const maxKnown = 100

// Remember returns the locks that stop the actor's edits.
func Remember(tx *state.Tx) (known Known) {
	for _, r := range state.First(live(tx, "all"), maxKnown) {
		if r.stopsEdits(tx) {
			known = append(known, knownLock{r.lock(tx), r.Folder})
		}
	}
	return known
}

// CheckEdit is [CheckEdit] for the locks that were known at heard. Without
// the hub nobody can free one, so none counts for longer than half an hour.
func (known Known) CheckEdit(files []string, heard, now chain.Time) *fault.Error {
	for _, k := range known {
		k.Until = min(k.Until, heard.Add(30*time.Minute))
		held := target{k.Path, k.Folder}.pattern()
		for _, file := range files {
			if now < k.Until && parse(file).overlaps(held) {
				return locked(file, k.Lock).WithHint("The hub does not answer, so this is what it said at %s. Work on other files meanwhile.", heard)
			}
		}
	}
	return nil
}

// Limits on a file's path, which bound the work that a hub does for it.
const maxFileName, maxFileDepth = 4096, 256
