package lock

import (
	"slices"
	"strings"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// Release gives up the actor's locks on the given paths, or with none all of
// its locks, and returns their paths. A path that nobody holds is no error.
func Release(tx *state.Tx, c Command) ([]string, error) {
	globs, err := c.Args.globs()
	if err != nil {
		return nil, err
	}
	var released []string
	if c.Args.Paths == nil {
		for r := range live(tx, "of/"+tx.Actor.Name(), "by/"+tx.Actor.Session) {
			if r.Lease.Mine(tx) {
				released = append(released, r.Path)
			}
		}
	}
	for _, glob := range globs {
		held, err := releasable(tx, glob.Path)
		if err != nil {
			return nil, err
		}
		released = append(released, held...)
	}
	slices.Sort(released)
	released = slices.Compact(released)
	if len(released) > 0 {
		releasedEvent.Emit(tx.Project(), change{Paths: released}, state.About{})
	}
	return released, nil
}

// releasable returns the actor's locks on glob itself or, if it is a folder, inside
// it. If there are none and another lock overlaps it, it returns a refusal.
func releasable(tx *state.Tx, glob string) (held []string, refusal error) {
	p := parse(glob)
	folder := p
	if p[len(p)-1] == "**" {
		folder = p[:len(p)-1]
	}
	for r := range overlapping(tx, target{Path: glob}) {
		q := parse(r.Path)
		if r.Lease.Mine(tx) && (slices.Equal(p, q) || folder.contains(q)) {
			held = append(held, r.Path)
		} else if refusal == nil && r.Lease.Held(tx) {
			refusal = fault.New(NotHeld, "you hold no lock on %s; %s holds %s", glob, r.Lease.Who(tx), r.Path).
				WithHint("Name a lock of yours as it was taken, or leave paths out to release all of yours. %s", r.wayOut(tx))
		}
	}
	if held != nil {
		return held, nil
	}
	return nil, refusal
}

// Force frees every lock that overlaps the paths, whoever holds it, and returns those locks. It is for a person.
func Force(tx *state.Tx, paths []string) (freed []Lock, err error) {
	globs, err := Args{Paths: paths}.globs()
	for _, glob := range globs {
		found := slices.Collect(overlapping(tx, glob))
		for _, r := range found {
			freed = append(freed, r.lock(tx))
		}
		free(tx, found, team.Forced)
	}
	return freed, err
}

// Held names a lock by its path, exactly as it is listed, and its holder.
type Held struct {
	Path   string `json:"path"`
	Holder string `json:"holder"`
}

// Take frees one lock, unless it has passed to another holder. It is for a person.
func Take(tx *state.Tx, held Held) error {
	for r := range live(tx, "of/"+held.Holder) {
		if r.Path == held.Path {
			free(tx, []record{r}, team.Forced)
			return nil
		}
	}
	return fault.New(NotHeld, "%.200s no longer holds %.500s", held.Holder, held.Path).WithHint("Look at the locks again.")
}

// Resume keeps for a restarted server the locks that it held.
func Resume(tx *state.Tx) {
	held := slices.Collect(live(tx, "of/"+tx.Actor.Name()))
	renew(tx, slices.DeleteFunc(held, func(r record) bool { return !r.Lease.Resumable(tx) }), team.Lease.Resume)
}

// free takes locks from their holders, and logs why.
func free(tx *state.Tx, held []record, reason string) {
	for _, c := range byLease(held) {
		title := c.Lease.Loss(reason) + ": " + strings.Join(c.Paths, ", ")
		c.Reason = reason
		releasedEvent.Emit(tx.Project(), c, state.About{Title: title})
	}
}

// renew gives each lock the lease that next makes of its own.
func renew(tx *state.Tx, held []record, next func(team.Lease, *state.Tx) team.Lease) {
	for _, c := range byLease(held) {
		c.Lease = next(c.Lease, tx)
		acquiredEvent.Emit(tx.Project(), c, state.About{})
	}
}

// byLease groups locks by their lease, each lock once.
func byLease(held []record) (groups []change) {
	seen, place := map[string]bool{}, map[team.Lease]int{}
	for _, r := range held {
		if seen[r.Path] {
			continue
		}
		seen[r.Path] = true
		if _, found := place[r.Lease]; !found {
			place[r.Lease], groups = len(groups), append(groups, change{Lease: r.Lease})
		}
		groups[place[r.Lease]].add(r.target)
	}
	return groups
}

// wayOut tells an agent how r can end early. The path is quoted for a shell.
func (r record) wayOut(tx *state.Tx) string {
	return r.Lease.WayOut(tx, "'./"+strings.ReplaceAll(r.Path, "'", `'\''`)+"'")
}
