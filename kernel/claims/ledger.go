package claims

import (
	"maps"
	"slices"
	"strconv"
)

// A Head is the end of a ledger. The zero Head is that of one with no events.
type Head struct {
	Count  int
	SHA256 string
}

// ID is the last event's id, or empty if there is none.
func (h Head) ID() string {
	if h.Count == 0 {
		return ""
	}
	return eventID(h.Count)
}

// A Ledger is the state that a sequence of events leads to.
type Ledger struct {
	hashes []string // of every event, in order

	claims   map[string]*claim
	evidence map[string]*evidence // by event id
	reviews  map[string]*review   // by event id

	routes     map[string]*route
	mechanisms map[mechanism]bool
	closures   map[string]*route // by the id of the event that closed it
	programs   map[string]*program
	runs       map[string]*run
	results    map[string]*runResult // by event id

	// scope caches the closure of the claim scoped, since consecutive runs check the same goal.
	scoped *claim
	scope  map[*claim]bool
}

// New returns a ledger with no events.
func New() *Ledger {
	return &Ledger{
		claims: map[string]*claim{}, evidence: map[string]*evidence{}, reviews: map[string]*review{},
		routes: map[string]*route{}, mechanisms: map[mechanism]bool{}, closures: map[string]*route{},
		programs: map[string]*program{}, runs: map[string]*run{}, results: map[string]*runResult{},
	}
}

// Head returns the end of the ledger.
func (l *Ledger) Head() Head {
	if len(l.hashes) == 0 {
		return Head{}
	}
	return Head{len(l.hashes), l.hashes[len(l.hashes)-1]}
}

// ClaimIDs returns the id of every claim, sorted.
func (l *Ledger) ClaimIDs() []string { return slices.Sorted(maps.Keys(l.claims)) }

// Append adds a recorded event. After an error the ledger must be discarded.
func (l *Ledger) Append(e Event) error {
	if e.previous != l.Head().SHA256 {
		return damaged(e.ID, "its previous is not the sha256 of the event before it")
	}
	f := newFaults()
	l.apply(&e, f)
	if found := *f.list; len(found) > 0 {
		return damaged(e.ID, "/payload%s: %s", found[0].Pointer, found[0].Message)
	}
	return nil
}

// apply checks e against the rules of its type, and reports faults with pointers into
// its payload. It records what it can of a faulty event, so that one fault in a packet
// is not reported again by every proposal that builds on it.
func (l *Ledger) apply(e *Event, f faults) {
	switch e.Type {
	case "claim":
		l.applyClaim(e, f)
	case "evidence":
		l.applyEvidence(e, f)
	case "review":
		l.applyReview(e, f)
	case "retract":
		l.applyRetract(e, f)
	case "route":
		l.applyRoute(e, f)
	case "route-result":
		l.closeRoute(l.openRoute(e.payload, f), e.ID)
	case "route-reconcile":
		l.applyReconcile(e, f)
	case "program":
		l.applyProgram(e, f)
	case "program-observation":
		l.openProgram(e.payload, f)
	case "program-result":
		l.applyProgramResult(e, f)
	case "route-run":
		l.applyRun(e, f)
	case "run-observation":
		l.openRun(e.payload, f)
	case "run-result":
		l.applyRunResult(e, f)
	default:
		f.add("", BadShape, "%.80q is not an event type", e.Type)
	}
	l.hashes = append(l.hashes, e.SHA256)
}

// number returns the place of the event with this id, or 0 if there is none.
func (l *Ledger) number(id string) int {
	n, err := strconv.Atoi(id[min(1, len(id)):])
	if err != nil || n < 1 || n > len(l.hashes) || eventID(n) != id {
		return 0
	}
	return n
}

// find returns the thing that the payload's key names, or reports that there is none.
func find[T any](known map[string]*T, what string, payload *value, key string, f faults) *T {
	id := payload.str(key)
	found := known[id]
	if found == nil {
		f.add("/"+key, UnknownReference, "no %s %.80q is recorded before this", what, id)
	}
	return found
}

// findAll is find for a list. The result has nil for each unknown id.
func findAll[T any](known map[string]*T, what string, payload *value, key string, f faults) []*T {
	ids := payload.list(key)
	found := make([]*T, len(ids))
	for i := range ids {
		id := ids[i].asString()
		if found[i] = known[id]; found[i] == nil {
			f.add(element("/"+key, i), UnknownReference, "no %s %.80q is recorded before this", what, id)
		}
	}
	return found
}

// register records thing under the payload's id, which must be new.
func register[T any](known map[string]*T, thing *T, what string, payload *value, f faults) {
	id := payload.str("id")
	if known[id] != nil {
		f.add("/id", DuplicateID, "%s %.80q exists and cannot change; choose a new id", what, id)
		return
	}
	known[id] = thing
}
