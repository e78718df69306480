package lock

import (
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
)

// CheckEdit returns the refusal for changing the files if another live agent has
// locked one of them, or else nil. The files are paths from the top of a work tree.
//
// It knows the actor by name, since a hook is not the process that took the
// actor's locks. A command's lock counts, and an ended server's does not.
func CheckEdit(tx *state.Tx, files []string) (*fault.Error, error) {
	anyLocks := false
	for range live(tx, "all") {
		anyLocks = true
		break
	}
	if !anyLocks {
		return nil, nil
	}
	for _, file := range files {
		if len(file) > maxFileName || len(parse(file)) > maxFileDepth {
			return nil, fault.New(fault.TooLarge, "a path is over %d bytes or %d folders deep", maxFileName, maxFileDepth).WithHint("Name a file of the project.")
		}
		for r := range overlapping(tx, target{Path: file}) {
			if r.Lease.Holder != tx.Actor.Name() && !r.Lease.Own(tx) && !r.Lease.Orphaned(tx) {
				return fault.New(Conflict, "%s is locked: %s holds %s until %s", file, r.Lease.Holder, r.Path, r.Lease.Until).
					WithHint("Ask the holder to release it, or work on other files until then. %s", r.wayOut(tx)), nil
			}
		}
	}
	return nil, nil
}

// Limits on a file's path, which bound the work that a hub does for it.
const maxFileName, maxFileDepth = 4096, 256
