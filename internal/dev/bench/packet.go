package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/mathbox"
	"ledger-mcp/internal/probe"
	"ledger-mcp/kernel/claims"
)

func packetRows(s *scene) {
	n := s.size(10_000, 40)
	filled := func(events int) func() *claimsLedger {
		return sync.OnceValue(func() *claimsLedger { return s.fillClaims(rig.New(s), events) })
	}
	large, small := filled(n), filled(n/10)
	for _, v := range []struct {
		tool string
		step func(*claimsLedger) reply
	}{
		{"packet_ingest", func(l *claimsLedger) reply { return l.ingest(l.c.call, 1) }},
		{"claim_status", func(l *claimsLedger) reply { return l.c.call("claim_status", nil).has("claims.0.id") }},
	} {
		on := func(l *claimsLedger) side { return timed(count(l.events), func() reply { return v.step(l) }) }
		work := fmt.Sprintf("`%s` on %s events", v.tool, count(n))
		s.row(work, ms, within(3), func() score { return s.race(11, on(large()), side{"read and hash", large().floor}) })
		s.row(work+", growth", ms, linear, func() score { return s.race(11, on(large()), on(small())) })
	}
}

// A claimsLedger is a project whose policy lets packets write to notes/.
type claimsLedger struct {
	*rig.Project
	c      server
	w      words
	events int
}

const notesIndex = "notes/index.md"

// claim returns two proposals: a claim, and evidence that pins a file.
func (w words) claim(id, file string, dependencies ...string) []rig.Args {
	return []rig.Args{
		{"type": "claim", "actor": "chat", "payload": rig.Args{
			"id": id, "statement": w.text(25), "regime": w.text(4), "level": "invariant", "hypotheses": []string{w.text(8)}, "dependencies": dependencies,
		}},
		{"type": "evidence", "actor": "chat", "payload": rig.Args{
			"claim": id, "kind": "proof", "summary": w.text(25), "artifacts": []rig.Args{{"path": file}},
		}},
	}
}

// fillClaims has the real rules plan the events, and writes them without a sync for each.
func (s *scene) fillClaims(p *rig.Project, events int) *claimsLedger {
	w := s.words("claims", events)
	p.Write(notesIndex, "# Notes\n")
	_, err := mathbox.Init(p.Dir, claims.Policy{ArtifactRoots: []string{"notes"}, IndexFiles: []string{notesIndex}})
	s.must(err)
	files := list(1+events/100, w.path)
	for _, file := range files {
		p.Write(file, w.code(w.around(80)))
	}
	var proposals []rig.Args
	for i := range events / 2 {
		var dependencies []string
		if i%5 > 0 {
			dependencies = []string{"C" + strconv.Itoa(i-1-w.IntN(i%5))}
		}
		proposals = append(proposals, w.claim("C"+strconv.Itoa(i), w.pick(files...), dependencies...)...)
	}
	box, err := mathbox.Open(s.ctx, p.Dir, func(mathbox.Receipt) error { return nil })
	s.must(err)
	defer box.Close()
	plan, err := box.Apply(mathbox.Request{Proposals: probe.Encode(proposals), DryRun: true}, time.Now())
	s.must(err)
	for _, e := range plan.Events {
		p.Write(e.File.Path, e.File.Content)
	}
	return &claimsLedger{p, s.serve(p, "ana"), w, events}
}

// ingest applies a packet of scale documents, each with a claim, and an index line.
func (l *claimsLedger) ingest(call caller, scale int) reply {
	var artifacts, proposals []rig.Args
	var file string
	for range scale {
		id := fmt.Sprint("N", l.w.Uint64())
		file = "notes/" + strings.ToLower(id) + ".md"
		artifacts = append(artifacts, rig.Args{"path": file, "content": l.w.text(300) + "\n"})
		proposals = append(proposals, l.w.claim(id, file, "C0")...)
	}
	base, line := l.c.call("packet_base", nil), fmt.Sprintf("- [%s](%s)\n", l.w.title(), file)
	index := l.Read(notesIndex)
	tail := index[strings.LastIndexByte(index[:len(index)-1], '\n')+1:]
	r := call("packet_ingest", rig.Args{"packet": rig.Args{
		"format": "mathbox-deferred-v1", "base": base.At("base").Raw, "artifacts": artifacts, "proposals": proposals,
		"index_append": rig.Args{"path": notesIndex, "expected_tail": tail, "content": line},
	}})
	rig.Contains(l.T, l.Read(notesIndex), line)
	return r.has("events.1")
}

// floor times the least that any reader of the ledger does.
func (l *claimsLedger) floor() float64 {
	began, dir := time.Now(), l.Path(claims.EventsDir)
	entries, err := os.ReadDir(dir)
	rig.Must(l.T, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		rig.Must(l.T, err)
		sha256.Sum256(data)
	}
	return float64(time.Since(began))
}
