package claims

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
)

// The statuses of a claim.
const (
	Disputed               = "disputed"
	CounterexampleRecorded = "counterexample-recorded"
	ProofRecorded          = "proof-recorded"
	SourceRecorded         = "source-recorded"
	ComputationRecorded    = "computation-recorded"
	Conditional            = "conditional"
	Incomplete             = "incomplete"
	Stale                  = "stale"
	Conjectural            = "conjectural"
)

// A ClaimStatus is what the evidence says of one claim now.
type ClaimStatus struct {
	ID        string `json:"id"`
	Revision  int    `json:"revision"`
	Status    string `json:"status"`
	Statement string `json:"statement"`
	// BlockedBy lists the dependencies that have no recorded proof or source.
	BlockedBy []string `json:"blocked_by,omitempty"`
	// Live and Stale list the active evidence, by event id.
	Live  []string `json:"live_evidence,omitempty"`
	Stale []string `json:"stale_evidence,omitempty"`
}

// A StalePin is a file that is no longer what a current record pinned.
type StalePin struct {
	Event  string `json:"event_id"`
	Claim  string `json:"claim,omitempty"`
	Path   string `json:"path"`
	Reason string `json:"reason"` // changed, missing or unreadable
}

// Status returns every claim, sorted by id, and every stale pin, by event.
func (l *Ledger) Status(files Files) ([]ClaimStatus, []StalePin) {
	r := resolver{newCheckout(files), make(map[*claim]*ClaimStatus, len(l.claims))}
	statuses := make([]ClaimStatus, 0, len(l.claims))
	for _, id := range l.ClaimIDs() {
		statuses = append(statuses, *r.status(l.claims[id]))
	}
	var stale []StalePin
	for holder, pin := range l.currentPins() {
		if reason := r.checkout.drift(pin); reason != "" {
			stale = append(stale, StalePin{holder.event, holder.claim, pin.Path, reason})
		}
	}
	slices.SortFunc(stale, func(a, b StalePin) int { return cmp.Or(cmp.Compare(a.Event, b.Event), cmp.Compare(a.Path, b.Path)) })
	return statuses, slices.Compact(stale)
}

// A holder is an event with pins, and the claim that it bears on, if any.
type holder struct{ event, claim string }

// currentPins yields the pins of every claim, active evidence, active review
// of such evidence, and run result, in no fixed order.
func (l *Ledger) currentPins() iter.Seq2[holder, Pin] {
	return func(yield func(holder, Pin) bool) {
		more := true
		each := func(event, claim string, pins ...Pin) {
			for _, pin := range pins {
				more = more && yield(holder{event, claim}, pin)
			}
		}
		for _, c := range l.claims {
			each(c.event, c.id, c.pins...)
			for _, ev := range c.evidence {
				if !ev.active() {
					continue
				}
				each(ev.event, c.id, ev.pins...)
				for _, r := range ev.reviews {
					if !r.retracted {
						each(r.event, c.id, r.pin)
					}
				}
			}
		}
		for event, result := range l.results {
			each(event, "", result.pins...)
		}
	}
}

// staleness says why evidence is not live, or nothing if it is.
func (c *checkout) staleness(ev *evidence) string {
	for _, pin := range ev.pins {
		if reason := c.drift(pin); reason != "" {
			return fmt.Sprintf("%.200q is %s", pin.Path, reason)
		}
	}
	// A revision fixes a claim's dependencies, so equal revisions mean an equal closure.
	for _, seen := range ev.snapshot {
		if seen.claim.revision != seen.number {
			return fmt.Sprintf("claim %.80q was revised", seen.claim.id)
		}
	}
	return c.staleStatement(ev.snapshot)
}

// staleStatement names a claim whose statement pin is stale, if there is one.
func (c *checkout) staleStatement(snapshot []revision) string {
	for _, seen := range snapshot {
		for _, pin := range seen.claim.pins {
			if reason := c.drift(pin); reason != "" {
				return fmt.Sprintf("the statement of claim %.80q, %.200q, is %s", seen.claim.id, pin.Path, reason)
			}
		}
	}
	return ""
}

// A resolver computes each claim's status, and remembers it for the claims that depend on it.
type resolver struct {
	checkout *checkout
	done     map[*claim]*ClaimStatus
}

// A grade says how well a piece of evidence has stood up to review.
type grade int

const (
	none      grade = iota // there is none, or it failed review
	qualified              // a review was conditional
	sound
)

func (e *evidence) grade() grade {
	g := sound
	for _, r := range e.reviews {
		switch {
		case r.retracted:
		case r.outcome == "fail":
			return none
		case r.outcome == "conditional":
			g = qualified
		}
	}
	return g
}

// support is the best grade of each kind of a claim's live evidence.
type support struct{ proof, source, computation, counterexample grade }

func (s *support) add(ev *evidence) {
	best := &s.counterexample
	switch ev.kind {
	case "proof":
		best = &s.proof
	case "source":
		best = &s.source
	case "computation":
		best = &s.computation
	}
	*best = max(*best, ev.grade())
}

func (r resolver) status(c *claim) *ClaimStatus {
	if s := r.done[c]; s != nil {
		return s
	}
	s := &ClaimStatus{ID: c.id, Revision: c.revision, Statement: c.statement}
	for _, d := range c.dependencies {
		if status := r.status(d).Status; status != ProofRecorded && status != SourceRecorded {
			s.BlockedBy = append(s.BlockedBy, d.id)
		}
	}
	var best support
	for _, ev := range c.evidence {
		switch {
		case !ev.active():
		case r.checkout.staleness(ev) != "":
			s.Stale = append(s.Stale, ev.event)
		default:
			s.Live = append(s.Live, ev.event)
			best.add(ev)
		}
	}
	s.Status = verdict(best, s)
	r.done[c] = s
	return s
}

// verdict returns the status that a claim's best evidence gives it; docs/packets.md has the table.
func verdict(best support, s *ClaimStatus) string {
	argued, blocked := max(best.proof, best.source), len(s.BlockedBy) > 0
	switch {
	case best.counterexample != none && argued != none:
		return Disputed
	case best.counterexample == sound:
		return CounterexampleRecorded
	case best.counterexample == qualified, argued == qualified, argued == sound && blocked:
		return Conditional
	case best.proof == sound:
		return ProofRecorded
	case best.source == sound:
		return SourceRecorded
	case best.computation == sound && !blocked:
		return ComputationRecorded
	case best.computation != none:
		return Conditional
	case len(s.Live) > 0:
		return Incomplete
	case len(s.Stale) > 0:
		return Stale
	}
	return Conjectural
}
