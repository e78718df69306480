package claims

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
)

// Format is the value of a packet's format field.
const Format = "mathbox-deferred-v1"

// maxItems bounds a packet's proposals and artifacts, each of which may have several faults.
const maxItems = 100_000

// The names of the JSON Schemas that a [Project] checks shapes against.
const (
	packetFormat   = "packet"
	manifestFormat = "computation-manifest"
)

// A Project holds what a packet is checked against, apart from the ledger.
type Project struct {
	Policy Policy
	Files  Files
	// Shapes returns a [BadShape] fault wherever doc departs from the named schema.
	Shapes func(format string, doc []byte) []Fault
}

// A Plan is all that a packet writes, in the order of writing.
type Plan struct {
	Artifacts []File
	Index     *Append // nil if there is no entry
	Events    []Planned
	// Unverified lists the existing files that were pinned with no hash to
	// check: the packet's author may have seen other content.
	Unverified []string
}

// A Planned is an event that is yet to be written.
type Planned struct {
	Event
	Alias string
	File  File
}

// A planner holds the state of planning one packet.
type planner struct {
	ledger   *Ledger
	policy   Policy
	shapes   func(format string, doc []byte) []Fault
	checkout *checkout
	now      time.Time
	packet   *value

	plan       Plan
	faults     faults
	faulty     map[string]bool // planned events with a bad pin, which is not to be reported twice
	created    map[string]bool
	unverified map[string]bool
	listings   map[string]map[string][]string // folder, then folded name, to spellings
}

// Plan decides on a packet, which is strict JSON. A packet that breaks rules
// gives a [*Refusal]. Planning moves the ledger past the packet's events, so
// after an error the ledger must be discarded.
func (l *Ledger) Plan(packet jsontext.Value, project Project, now time.Time) (*Plan, error) {
	doc, err := parsePacket(packet)
	if err != nil {
		return nil, err
	}
	return l.plan(&doc, project, now)
}

// PlanBatch is [Ledger.Plan] for a list of proposals with no files and no base.
func (l *Ledger) PlanBatch(proposals jsontext.Value, project Project, now time.Time) (*Plan, error) {
	list, err := parsePacket(proposals)
	if err != nil {
		return nil, err
	}
	base, doc := value{kind: '{'}, value{kind: '{'}
	base.set("event_id", newNullable(l.Head().ID()))
	base.set("event_sha256", newNullable(l.Head().SHA256))
	doc.set("format", newString(Format))
	doc.set("base", base)
	doc.set("artifacts", value{kind: '['})
	doc.set("index_append", newNullable(""))
	doc.set("proposals", list)
	return l.plan(&doc, project, now)
}

func parsePacket(data []byte) (value, error) {
	doc, err := parseInput(data)
	if _, refused := errors.AsType[*fault.Error](err); err != nil && !refused {
		err = fault.New(paste.BadJSON, "not JSON: %v", err).WithHint("Give one whole JSON value.")
	}
	return doc, err
}

func (l *Ledger) plan(packet *value, project Project, now time.Time) (*Plan, error) {
	if len(packet.list("proposals"))+len(packet.list("artifacts")) > maxItems {
		return nil, fault.New(fault.TooLarge, "the packet holds more than %d proposals and artifacts", maxItems).
			WithHint("Split the work into smaller packets.")
	}
	p := &planner{
		ledger: l, policy: project.Policy, shapes: project.Shapes, checkout: newCheckout(project.Files), now: now, packet: packet,
		faults: newFaults(), faulty: map[string]bool{}, created: map[string]bool{}, unverified: map[string]bool{},
		listings: map[string]map[string][]string{},
	}
	if applied := p.checkBase(); applied != nil {
		return nil, applied
	}
	if proposals := packet.get("proposals"); proposals.is('[') {
		resolveAliases(proposals.items, l.Head().Count, p.faults.below("/proposals"))
		checkValues(proposals, p.faults.below("/proposals"))
	}
	first := slices.Concat(*p.faults.list, p.shapes(packetFormat, appendCanonical(nil, packet)))
	p.faults = newFaults()
	p.stageArtifacts()
	p.stageIndex()
	p.propose()
	if len(first)+len(*p.faults.list) > 0 {
		return nil, &Refusal{p.merge(first, *p.faults.list)}
	}
	p.plan.Unverified = slices.Sorted(maps.Keys(p.unverified))
	return &p.plan, nil
}

// merge returns the faults in a packet's form followed by those that the rules found.
// The rules read a malformed or absent field as empty, so their faults about such a
// field are duplicates, and are left out.
func (p *planner) merge(form, rules []Fault) []Fault {
	if len(form) == 0 {
		return rules
	}
	const most = 1000 // since finding a pointer's value searches each object on the way
	reported := map[string]bool{}
	for _, f := range form {
		reported[f.Pointer] = true
	}
	all := form
	for _, f := range rules[:min(len(rules), most)] {
		duplicate := reported[f.Pointer] || p.packet.at(f.Pointer) == nil
		if strings.HasSuffix(f.Pointer, "/payload") { // the fault concerns the payload as a whole
			duplicate = f.Code == BadShape
		}
		if !duplicate {
			all = append(all, f)
		}
	}
	return all
}

// checkBase reports a base that is not the head. If that is because this very
// packet was applied, it returns the refusal that says only that.
func (p *planner) checkBase() error {
	base, head := p.packet.get("base"), p.ledger.Head()
	id, sum := base.str("event_id"), base.str("event_sha256")
	if !base.is('{') || id == head.ID() && sum == head.SHA256 {
		return nil
	}
	f := p.faults
	if n := p.ledger.number(id); id == "" && sum == "" || n > 0 && p.ledger.hashes[n-1] == sum {
		if p.wasApplied(n) {
			f.add("/base", AlreadyApplied, "this packet is already applied, as %s", span(n+1, n+len(p.packet.list("proposals"))))
			return &Refusal{*f.list}
		}
		f.add("/base", StaleBase, "the ledger has moved on by %s; if the packet still holds after that, its base is event_id %s, event_sha256 %s",
			span(n+1, head.Count), head.ID(), head.SHA256)
	} else if head.Count == 0 {
		f.add("/base", StaleBase, "the ledger has no events, so event_id and event_sha256 must both be null")
	} else {
		f.add("/base", StaleBase, "this is not an event of this ledger, whose head is event_id %s, event_sha256 %s", head.ID(), head.SHA256)
	}
	return nil
}

// span names a range of events, such as "E000003 to E000005".
func span(first, last int) string {
	if first == last {
		return eventID(first)
	}
	return eventID(first) + " to " + eventID(last)
}
