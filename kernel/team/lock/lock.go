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

type record struct {
	Path  string     `json:"path"`
	Lease team.Lease `json:"lease"`
}

func (r record) lock() Lock { return Lock{r.Path, r.Lease.Holder, r.Lease.Until} }

type change struct {
	Paths []string   `json:"paths"`
	Lease team.Lease `json:"lease,omitzero"`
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
			locks.Put(v, parse(path).key(), record{path, p.Lease})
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

// overlapping yields the live locks that overlap a path.
func overlapping(tx *state.Tx, path string) iter.Seq[record] {
	p := parse(path)
	lists := []string{"all"}
	if base := p.base(); len(base) > 0 {
		lists = []string{"below/" + base.key()}
		for depth := range len(base) + 1 {
			lists = append(lists, "at/"+base[:depth].key())
		}
	}
	return func(yield func(record) bool) {
		for r := range live(tx, lists...) {
			if p.overlaps(parse(r.Path)) && !yield(r) {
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
func (args Args) globs() ([]string, error) {
	if err := CheckSize(args.Paths); err != nil {
		return nil, err
	}
	var all []string
	size := 0
	for _, given := range args.Paths {
		expanded := expand(given, maxPaths)
		for _, glob := range expanded {
			glob, err := paths.Clean(glob)
			if err != nil {
				return nil, err
			}
			if len(parse(glob)) > maxDepth {
				return nil, fault.New(fault.TooLarge, "paths: %q is over %d folders deep", glob, maxDepth).WithHint("Lock a folder above it.")
			}
			if !slices.Contains(all, glob) {
				all, size = append(all, glob), size+len(glob)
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
	var inherited []string
	for _, glob := range globs {
		for r := range overlapping(tx, glob) {
			switch {
			case r.Lease.Own(tx):
			case r.Lease.Inherited(tx):
				inherited = append(inherited, r.Path)
			default:
				refused.addConflict(tx, glob, r)
			}
			if len(refused.Conflicts) == shownConflicts {
				return refused, nil
			}
		}
	}
	if refused.Refusal != nil {
		return refused, nil
	}
	lease := team.NewLease(tx, ttl)
	// Take over the overlapping locks of an ended process with this name, keeping their
	// expiry. Otherwise a second process could inherit one of them, and share files with this one.
	for _, path := range slices.Compact(slices.Sorted(slices.Values(inherited))) {
		if !slices.Contains(globs, path) {
			r, _ := locks.Get(tx.Project(), parse(path).key())
			acquiredEvent.Emit(tx.Project(), change{[]string{path}, team.Lease{Holder: lease.Holder, Session: lease.Session, Until: r.Lease.Until}}, state.About{})
		}
	}
	acquiredEvent.Emit(tx.Project(), change{globs, lease}, state.About{})
	return Outcome{Paths: globs, Holder: lease.Holder, Until: lease.Until}, nil
}

// addConflict records that r conflicts with glob, and has a waiting caller try again when r expires.
func (o *Outcome) addConflict(tx *state.Tx, glob string, r record) {
	if o.Refusal == nil {
		o.Holder, o.Until = r.Lease.Holder, r.Lease.Until
		o.Refusal = fault.New(Conflict, "%s overlaps %s, which %s holds until %s; nothing was locked", glob, r.Path, r.Lease.Who(tx), r.Lease.Until).
			WithHint("Work on other files, ask the holder, or call again with wait.")
	}
	if !slices.Contains(o.Conflicts, r.lock()) {
		o.Conflicts = append(o.Conflicts, r.lock())
	}
	tx.Unsettled(r.Lease.Until)
}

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
		held, err := releasable(tx, glob)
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
	for r := range overlapping(tx, glob) {
		q := parse(r.Path)
		if r.Lease.Mine(tx) && (slices.Equal(p, q) || folder.contains(q)) {
			held = append(held, r.Path)
		} else if refusal == nil {
			refusal = fault.New(NotHeld, "you hold no lock on %s; %s holds %s", glob, r.Lease.Who(tx), r.Path).
				WithHint("Name a lock of yours as it was taken, or leave paths out to release all of yours.")
		}
	}
	if held != nil {
		return held, nil
	}
	return nil, refusal
}

// All returns a page of the live locks, the next to expire first.
func All(tx *state.Tx, _ state.View, p team.Paging) team.Page[Lock] { return page(tx, "all", p) }

// Mine is [All] for the locks of the actor's name.
func Mine(tx *state.Tx, p team.Paging) team.Page[Lock] { return page(tx, "of/"+tx.Actor.Name(), p) }

func page(tx *state.Tx, list string, p team.Paging) team.Page[Lock] {
	from := state.Range{After: max(p.Cursor, team.Unexpired(tx).After)}
	return team.Collect(locks.List(tx.Project(), list, from), p.Limit, func(r record) (Lock, int, bool) { return r.lock(), 0, true })
}
