package claims

import (
	"slices"
	"strings"
)

// A route is one approach to proving or refuting a claim.
type route struct {
	id       string
	approach mechanism
	targets  []string // the ids of the claims that it would settle, sorted
	closedBy string
}

// A mechanism is a method tried on a claim. A second try must say what changed.
type mechanism struct{ claim, method string }

func (l *Ledger) applyRoute(e *Event, f faults) {
	p := e.payload
	r := &route{id: p.str("id"), approach: mechanism{p.str("claim"), p.str("mechanism")}, targets: []string{p.str("claim")}}
	owner := find(l.claims, "claim", p, "claim", f)
	if p.has("resolves") {
		r.targets = slices.Sorted(slices.Values(p.strs("resolves")))
		for i, target := range findAll(l.claims, "claim", p, "resolves", f) {
			if owner != nil && target != nil && !l.restsOn(owner, target) {
				f.add(element("/resolves", i), OutOfScope, "%.80q is neither %.80q nor among its dependencies", target.id, owner.id)
			}
		}
	}
	for i, c := range findAll(l.claims, "claim", p, "prerequisites", f) {
		if c != nil && slices.Contains(r.targets, c.id) {
			f.add(element("/prerequisites", i), OwnPrerequisite, "%.80q is a target of this route, so it cannot be a prerequisite", c.id)
		}
	}
	for _, key := range [...]string{"gain", "cost"} {
		if n, ok := p.get(key).asInt(); !ok || n < 1 || n > 5 {
			f.add("/"+key, BadShape, "must be 1, 2, 3, 4 or 5")
		}
	}
	if !p.has("reopens") {
		if l.mechanisms[r.approach] {
			f.add("/mechanism", RepeatedMechanism, "a route for this claim has used this mechanism; give reopens (the event that closed it) and changed_input")
		}
	} else if old := find(l.closures, "route-closing event", p, "reopens", f); old != nil {
		if old.approach != r.approach || !slices.Equal(old.targets, r.targets) {
			f.add("/reopens", BadReopen, "that event closed route %.80q, which has another claim, other targets or another mechanism", old.id)
		}
	}
	l.mechanisms[r.approach] = true
	register(l.routes, r, "route", p, f)
}

// openRoute returns the route that the payload names, which must be open.
func (l *Ledger) openRoute(p *value, f faults) *route {
	r := find(l.routes, "route", p, "route", f)
	if r != nil && r.closedBy != "" {
		f.add("/route", Closed, "route %.80q was closed by %s", r.id, r.closedBy)
	}
	return r
}

func (l *Ledger) closeRoute(r *route, event string) {
	if r != nil {
		r.closedBy = event
		l.closures[event] = r
	}
}

func (l *Ledger) applyReconcile(e *Event, f faults) {
	p := e.payload
	decision := p.str("decision")
	var r *route
	if strings.HasPrefix(decision, "late-") {
		if r = find(l.routes, "route", p, "route", f); r != nil && r.closedBy == "" {
			f.add("/decision", StillOpen, "route %.80q is open, and a late decision needs a closed one", r.id)
		}
	} else {
		r = l.openRoute(p, f)
		if decision != "continue" {
			l.closeRoute(r, e.ID)
		}
	}
	outcomes := l.reconcileResults(p, r, f)
	if (outcomes > 1 || decision == "late-conflict") && len(p.list("conflicts")) == 0 {
		f.add("/conflicts", ConflictsRequired, "differing outcomes, or late-conflict, need at least one conflict")
	}
}

// reconcileResults marks the payload's results, and counts their distinct outcomes.
func (l *Ledger) reconcileResults(p *value, r *route, f faults) int {
	start := l.origin(p, f)
	results := findAll(l.results, "run-result event", p, "results", f)
	if !slices.ContainsFunc(results, func(result *runResult) bool { return result == nil || !result.reconciled }) {
		f.add("/results", AlreadyReconciled, "at least one result must not be reconciled yet")
	}
	outcomes := map[string]bool{}
	for i, result := range results {
		if result == nil {
			continue
		}
		outcomes[result.outcome], result.reconciled = true, true
		switch from := result.run; {
		case from == nil || from.route == nil || r == nil:
		case from.route != r:
			f.add(element("/results", i), ForeignResult, "this is a result of route %.80q", from.route.id)
		case from.start != start:
			f.add(element("/results", i), ForeignResult, "its run has base_event %.80q and base_revision %.80q", from.start.event, from.start.revision)
		}
	}
	return len(outcomes)
}
