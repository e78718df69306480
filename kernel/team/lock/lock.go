// Package lock holds the rules for advisory leases on paths and globs.
//
// Two locks conflict if some file could match both, ignoring letter case and
// Unicode form, since teammates' file systems may. A glob has *, ?, [a-z],
// {a,b}, and ** for any number of folders.
//
// A lock is listed under the folders above its first wildcard, by expiry. So a
// request reads only the live locks on the folders above its path, and below it.
package lock

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paths"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// Codes of this package's refusals.
const (
	Conflict = "lock-conflict"
	NotHeld  = "lock-not-held"
)

// Limits on one request.
const (
	maxPaths, maxBytes, maxDepth = 100, 8000, 32
	maxPath                      = 500
	shownConflicts               = 10
)

// Lock is a lease on a path or glob.
type Lock struct {
	Path   string     `json:"path"`
	Holder string     `json:"holder"`
	Until  chain.Time `json:"expires_at"`
}

// target is what a lock is on.
type target struct {
	Path string `json:"path"`
	// Folder is set if the path was given with a final slash, so that it stands for all that is in it too.
	Folder bool `json:"folder,omitzero"`
}

func (t target) pattern() pattern {
	if t.Folder {
		return append(parse(t.Path), "**")
	}
	return parse(t.Path)
}

type record struct {
	target
	Lease team.Lease `json:"lease"`
}

func (r record) lock(tx *state.Tx) Lock { return Lock{r.Path, r.Lease.Holder, r.Lease.End(tx)} }

type change struct {
	Folders []string   `json:"folders,omitzero"` // those of Paths that are folders
	Paths   []string   `json:"paths"`
	Lease   team.Lease `json:"lease,omitzero"`
	Reason  string     `json:"reason,omitzero"` // why the locks were taken from their holder
}

func (c *change) add(t target) {
	c.Paths = append(c.Paths, t.Path)
	if t.Folder {
		c.Folders = append(c.Folders, t.Path)
	}
}

// key returns a short digest of p, to use in keys and names of lists in place of a long path.
func (p pattern) key() string { return digest.Parts(p...)[len(digest.Prefix):][:24] }

var (
	locks = state.Table[record]{Name: "locks", Lists: func(r record) []state.Place {
		base, order := parse(r.Path).base(), string(r.Lease.Until)
		places := []state.Place{
			{List: "at/" + base.key(), Order: order}, {List: "of/" + r.Lease.Holder, Order: order},
			{List: "by/" + r.Lease.Session, Order: order}, {List: "all", Order: order},
		}
		for depth := 1; depth < len(base); depth++ {
			places = append(places, state.Place{List: "below/" + base[:depth].key(), Order: order})
		}
		return places
	}}
	acquiredEvent = state.Type[change]{Name: "lock.acquired", Reduce: func(v state.View, _ *chain.Event, p change) {
		for _, path := range p.Paths {
			locks.Put(v, parse(path).key(), record{target{path, slices.Contains(p.Folders, path)}, p.Lease})
		}
	}}
	releasedEvent = state.Type[change]{Name: "lock.released", Reduce: func(v state.View, _ *chain.Event, p change) {
		for _, path := range p.Paths {
			locks.Delete(v, parse(path).key())
		}
	}}
)

// Events returns the event types that this package emits.
func Events() []state.Reducer { return []state.Reducer{acquiredEvent, releasedEvent} }

// live yields the unexpired locks of some lists.
func live(tx *state.Tx, lists ...string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for _, list := range lists {
			for _, r := range locks.List(tx.Project(), list, team.Unexpired(tx)) {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// overlapping yields the live locks that overlap a target.
func overlapping(tx *state.Tx, t target) iter.Seq[record] {
	p := t.pattern()
	lists := []string{"all"}
	if base := p.base(); len(base) > 0 {
		lists = []string{"below/" + base.key()}
		for depth := range len(base) + 1 {
			lists = append(lists, "at/"+base[:depth].key())
		}
	}
	return func(yield func(record) bool) {
		for r := range live(tx, lists...) {
			if p.overlaps(r.pattern()) && !yield(r) {
				return
			}
		}
	}
}

// Args are the arguments of lock_acquire and lock_release.
type Args struct {
	Paths []string `json:"paths,omitzero"`
	TTL   string   `json:"ttl,omitzero"`
}

// Command is a request whose paths are relative to the project's root.
type Command = team.Command[Args]

// CheckSize refuses paths that are blank, too long or too many.
func CheckSize(given []string) error {
	if len(given) > maxPaths {
		return tooMany()
	}
	for _, path := range given {
		if err := team.Required("a path", path, maxPath); err != nil {
			return err
		}
	}
	return nil
}

func tooMany() error {
	return fault.New(fault.TooLarge, "paths: over %d paths or %d bytes", maxPaths, maxBytes).WithHint("Lock a folder or a glob.")
}

// globs returns the paths, checked, with their braces expanded and without repeats.
func (args Args) globs() ([]target, error) {
	if err := CheckSize(args.Paths); err != nil {
		return nil, err
	}
	var all []target
	size := 0
	for _, given := range args.Paths {
		expanded := expand(given, maxPaths)
		for _, glob := range expanded {
			folder := strings.HasSuffix(glob, "/")
			glob, err := paths.Clean(glob)
			if err != nil {
				return nil, err
			}
			if len(parse(glob)) > maxDepth {
				return nil, fault.New(fault.TooLarge, "paths: %q is over %d folders deep", glob, maxDepth).WithHint("Lock a folder above it.")
			}
			if i := slices.IndexFunc(all, func(t target) bool { return t.Path == glob }); i >= 0 {
				all[i].Folder = all[i].Folder || folder
			} else {
				all, size = append(all, target{glob, folder}), size+len(glob)
			}
		}
		if expanded == nil || len(all) > maxPaths || size > maxBytes {
			return nil, tooMany()
		}
	}
	return all, nil
}

// Outcome is the paths that were locked, or else why none was.
type Outcome struct {
	Paths     []string     `json:"paths,omitzero"`
	Holder    string       `json:"holder"`
	Until     chain.Time   `json:"expires_at"`
	Conflicts []Lock       `json:"conflicts,omitzero"`
	Refusal   *fault.Error `json:"refusal,omitzero"`
}

// Acquire locks all of the paths or none, and renews those that the actor
// holds. While another holds any, the result is unsettled.
func Acquire(tx *state.Tx, c Command) (Outcome, error) {
	globs, err := c.Args.globs()
	ttl, ttlErr := c.Duration("ttl", team.DefaultTTL, team.MaxTTL)
	if err := cmp.Or(err, ttlErr); err != nil {
		return Outcome{}, err
	}
	if len(globs) == 0 {
		return Outcome{}, fault.Invalid("Name a path or a glob.", "paths is empty")
	}
	var refused Outcome
	var inherited, abandoned []record
	for _, glob := range globs {
		for r := range overlapping(tx, glob) {
			switch {
			case r.Lease.Own(tx):
			case r.Lease.Inherited(tx):
				inherited = append(inherited, r)
			case r.Lease.Abandoned(tx):
				abandoned = append(abandoned, r)
			default:
				refused.addConflict(tx, glob.Path, r)
			}
			if len(refused.Conflicts) == shownConflicts {
				return refused, nil
			}
		}
	}
	if refused.Refusal != nil {
		return refused, nil
	}
	free(tx, abandoned, team.HolderEnded)
	taken := change{Lease: team.NewLease(tx, ttl)}
	for _, glob := range globs {
		taken.add(glob)
	}
	// Take over the overlapping locks of an ended process with this name, keeping their
	// expiry. Otherwise a second process could inherit one of them, and share files with this one.
	renew(tx, slices.DeleteFunc(inherited, func(r record) bool { return slices.Contains(taken.Paths, r.Path) }), team.Lease.Adopt)
	acquiredEvent.Emit(tx.Project(), taken, state.About{})
	return Outcome{Paths: taken.Paths, Holder: taken.Lease.Holder, Until: taken.Lease.Until}, nil
}

// addConflict records that r conflicts with glob, and has a waiting caller try again when r may be free.
func (o *Outcome) addConflict(tx *state.Tx, glob string, r record) {
	if o.Refusal == nil {
		o.Holder, o.Until = r.Lease.Holder, r.Lease.End(tx)
		o.Refusal = fault.New(Conflict, "%s overlaps %s, which %s holds until %s; nothing was locked", glob, r.Path, r.Lease.Who(tx), o.Until).
			WithHint("Work on other files, ask the holder, or call again with wait. %s", r.wayOut(tx))
	}
	if !slices.Contains(o.Conflicts, r.lock(tx)) {
		o.Conflicts = append(o.Conflicts, r.lock(tx))
	}
	tx.Unsettled(r.Lease.Recheck(tx))
}

// All returns a page of the live locks, the next to expire first.
func All(tx *state.Tx, _ state.View, p team.Paging) team.Page[Lock] { return page(tx, "all", p) }

// Mine is [All] for the locks of the actor's name.
func Mine(tx *state.Tx, p team.Paging) team.Page[Lock] { return page(tx, "of/"+tx.Actor.Name(), p) }

func page(tx *state.Tx, list string, p team.Paging) team.Page[Lock] {
	from := state.Range{After: max(p.Cursor, team.Unexpired(tx).After)}
	return team.Collect(locks.List(tx.Project(), list, from), p.Limit, func(r record) (Lock, int, bool) { return r.lock(tx), 0, r.Lease.Held(tx) })
}
