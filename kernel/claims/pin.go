package claims

import (
	"maps"
	"path"

	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/paths"
)

// complete fills in what the ledger adds to a proposal's payload, and checks
// the rules that depend on files. Replay cannot repeat those: files change.
func (p *planner) complete(eventType string, payload *value, f faults) {
	switch eventType {
	case "claim":
		p.pin(payload.get("statement_artifact"), f.below("/statement_artifact"))
	case "evidence":
		p.pinArtifacts(payload, f)
		if hasManifest(payload) && p.pin(payload.get("manifest"), f.below("/manifest")) {
			p.pinManifest(payload, f.below("/manifest"))
		}
		p.addSnapshot(payload, f)
	case "review":
		p.pin(payload.get("artifact"), f.below("/artifact"))
		if ev := p.ledger.evidence[payload.str("evidence")]; ev != nil && ev.active() && !p.faulty[ev.event] {
			if why := p.checkout.staleness(ev); why != "" {
				f.add("/evidence", StaleEvidence, "%s is stale, since %s; record fresh evidence and review that", ev.event, why)
			}
		}
	case "run-result":
		p.pinArtifacts(payload, f)
	case "route":
		for _, score := range [...]*value{payload.get("gain"), payload.get("cost")} {
			if score.is('0') { // To the schema 2.0 is an integer; to Python only 2 is.
				score.text = plainNumber(score.text)
			}
		}
	}
}

func (p *planner) addSnapshot(payload *value, f faults) {
	c := p.ledger.claims[payload.str("claim")]
	if c == nil {
		return
	}
	revisions, snapshot := c.snapshot(), value{kind: '{'}
	inherited := false
	for _, r := range revisions {
		number := newInt(r.number)
		number.name = r.claim.id
		snapshot.items = append(snapshot.items, number)
		inherited = inherited || p.faulty[r.claim.event]
	}
	payload.set("snapshot", snapshot)
	if why := p.checkout.staleStatement(revisions); why != "" && !inherited {
		f.add("/claim", StaleStatement, "%s; record a revision of that claim first", why)
	}
}

func (p *planner) pinArtifacts(payload *value, f faults) {
	if !payload.has("artifacts") {
		payload.set("artifacts", value{kind: '['})
	}
	pins := payload.list("artifacts")
	for i := range pins {
		p.pin(&pins[i], f.below(element("/artifacts", i)))
	}
}

// pin cleans a reference's path and fills in its hash, and reports whether it could.
func (p *planner) pin(ref *value, f faults) bool {
	if !ref.is('{') {
		return false
	}
	name := path.Clean(ref.str("path"))
	if !p.created[name] || name != ref.str("path") {
		var err error
		if name, err = paths.Clean(ref.str("path")); err != nil {
			f.add("/path", EscapingPath, "%v; pin a file of the project by its path from the root", err)
			return false
		}
		if parts := paths.Parts(name); len(parts) > 0 && parts[0] == Dir {
			f.add("/path", PinInLedger, "%.200q is part of the ledger itself; pin a file outside %s", name, Dir)
			return false
		}
	}
	sum, err := p.checkout.digest(name)
	switch {
	case err != nil:
		fileFault(f, "/path", PinMissing, name, err)
		return false
	case ref.has("sha256") && ref.str("sha256") != sum:
		f.add("/sha256", PinMismatch, "%.200q does not have this hash here; read the file again, and give a sha256 only if a tool reported it", name)
		return false
	case !ref.has("sha256") && !p.created[name]:
		p.unverified[name] = true
	}
	ref.set("path", newString(name))
	ref.set("sha256", newString(sum))
	return true
}

// pinManifest pins the inputs and outputs that a computation's manifest declares.
func (p *planner) pinManifest(payload *value, f faults) {
	name := payload.get("manifest").str("path")
	manifest, found := p.readManifest(name)
	if len(found) == 0 {
		inner := newFaults()
		checkManifest(&manifest, payload.str("claim"), inner)
		seen := map[string]bool{}
		payload.set("manifest_inputs", p.pinDeclared(&manifest, "input_artifacts", seen, inner))
		payload.set("manifest_outputs", p.pinDeclared(&manifest, "outputs", seen, inner))
		found = *inner.list
	}
	for _, bad := range found {
		if bad.Code == BadShape {
			bad.Code = BadManifest
		}
		f.add("", bad.Code, "%.200s#%s: %s", name, bad.Pointer, bad.Message)
	}
}

func (p *planner) readManifest(name string) (value, []Fault) {
	var manifest value
	data, err := p.checkout.read(name)
	if err == nil {
		data, err = paste.Text(data)
	}
	if err == nil {
		manifest, err = parseInput(data)
	}
	if err != nil {
		return value{}, []Fault{{Code: BadManifest, Message: err.Error()}}
	}
	return manifest, p.shapes(manifestFormat, data)
}

// checkManifest checks the rules that the manifest's schema cannot state.
func checkManifest(manifest *value, claimID string, f faults) {
	if manifest.str("claim_id") != claimID {
		f.add("/claim_id", BadManifest, "must be the evidence's claim, %.80q", claimID)
	}
	for i, input := range manifest.list("input_artifacts") {
		if input.str("sha256") != input.str("sha256_after") {
			f.add(element("/input_artifacts", i), BadManifest, "the input changed during the run")
		}
	}
	declared, results := map[string]bool{}, map[string]bool{}
	for _, name := range manifest.strs("declared_results") {
		declared[name] = true
	}
	for _, output := range manifest.list("outputs") {
		if output.str("kind") == "result" {
			results[output.str("path")] = true
		}
	}
	if manifest.has("declared_results") && !maps.Equal(declared, results) {
		f.add("/declared_results", BadManifest, "must list exactly the outputs of kind result")
	}
}

func (p *planner) pinDeclared(manifest *value, key string, seen map[string]bool, f faults) value {
	pins := value{kind: '['}
	for i, entry := range manifest.list(key) {
		pin, at := value{kind: '{'}, f.below(element("/"+key, i))
		pin.set("path", newString(entry.str("path")))
		pin.set("sha256", newString(entry.str("sha256")))
		if p.pin(&pin, at) && seen[pin.str("path")] {
			at.add("/path", BadManifest, "the manifest names this file twice")
		}
		seen[pin.str("path")] = true
		pins.items = append(pins.items, pin)
	}
	return pins
}
