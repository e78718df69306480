package claims

import (
	"bytes"
	"path"
	"slices"

	"ledger-mcp/kernel/digest"
)

// wasApplied reports whether the events after the nth are this packet's, and
// its files are in the project. Another packet on the same base is merely stale.
func (p *planner) wasApplied(n int) bool {
	packet := p.packet.clone()
	proposals := packet.list("proposals")
	if len(proposals) == 0 || n+len(proposals) > p.ledger.Head().Count {
		return false
	}
	resolveAliases(proposals, n, newFaults())
	pinned := map[Pin]bool{}
	var decoder Decoder
	for i := range proposals {
		data, err := p.checkout.files.Read(eventPath(eventID(n+1+i)), MaxFileBytes)
		if err != nil {
			return false
		}
		e, err := decoder.Decode(n+1+i, data)
		if err != nil || e.Type != proposals[i].str("type") || e.Actor != proposals[i].str("actor") || !isRecordedAs(proposals[i].get("payload"), e.payload) {
			return false
		}
		e.payload.walk("", func(_ string, v *value) { pinned[pinOf(v)] = true })
	}
	for _, artifact := range packet.list("artifacts") {
		pin := Pin{path.Clean(artifact.str("path")), digest.Hex(artifact.str("content"))}
		if !pinned[pin] && p.checkout.drift(pin) != "" {
			return false
		}
	}
	if entry := packet.get("index_append"); entry.is('{') {
		line, _ := indexLine(entry.str("content"))
		index, err := p.checkout.files.Read(path.Clean(entry.str("path")), MaxFileBytes)
		return err == nil && bytes.Contains(index, []byte(line))
	}
	return true
}

// isRecordedAs reports whether recorded equals proposed, apart from the members that the ledger adds.
func isRecordedAs(proposed, recorded *value) bool {
	switch {
	case proposed == nil || !recorded.is(proposed.kind):
		return false
	case proposed.is('['):
		return slices.EqualFunc(proposed.items, recorded.items, func(a, b value) bool { return isRecordedAs(&a, &b) })
	case proposed.is('"') && proposed.name == "path":
		return path.Clean(proposed.text) == path.Clean(recorded.text)
	case proposed.is('0'):
		return plainNumber(proposed.text) == plainNumber(recorded.text)
	case !proposed.is('{'):
		return proposed.text == recorded.text
	}
	members := make(map[string]*value, len(proposed.items))
	for i := range proposed.items {
		members[proposed.items[i].name] = &proposed.items[i]
	}
	for i := range recorded.items {
		got := &recorded.items[i]
		if want := members[got.name]; want == nil && !isAdded(got) || want != nil && !isRecordedAs(want, got) {
			return false
		}
		delete(members, got.name)
	}
	return len(members) == 0
}

// isAdded reports whether the ledger could have added this member to a payload.
func isAdded(member *value) bool {
	switch member.name {
	case "sha256", "snapshot", "manifest_inputs", "manifest_outputs":
		return true
	}
	return member.name == "artifacts" && len(member.items) == 0
}
