package handoff_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// Each text that an agent writes is a new marker. The model follows only what
// people approved, by digest, and no other agent may ever see a marker without both.
func TestNoBodyCrossesWithoutBothApprovals(t *testing.T) {
	t.Parallel()
	for seed := range uint64(rig.Rounds(1, 3)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p := rig.New(t)
			w := &world{
				T: t, random: rand.New(rand.NewPCG(seed, 5)), names: []string{"claude-code", "codex", "cursor"}, ends: map[string]rig.Agent{},
				people: p.Serve("vscode", "--agent-approvals"), author: map[string]string{}, marker: map[string]string{}, approved: map[string]bool{},
			}
			for _, name := range w.names {
				w.ends[name] = p.Agent(name)
			}
			for range 500 {
				w.move()
			}
			if w.crossed < 10 {
				t.Fatalf("only %d bodies crossed, which shows too little", w.crossed)
			}
			p.Run("check").Want(0)
		})
	}
}

type world struct {
	*testing.T
	random   *rand.Rand
	names    []string
	ends     map[string]rig.Agent
	people   *rig.Server
	packets  [][3]string       // id, sender, addressee
	gates    []string          // approvals, decided or not
	author   map[string]string // by marker
	marker   map[string]string // by digest
	approved map[string]bool   // marker, and the agent that a person let send or read it
	crossed  int
}

var markers = regexp.MustCompile(`marker\d+x`)

// recent favours what happened lately, which is what can still move.
func recent[T any](w *world, items []T) (item T) {
	if len(items) > 0 {
		item = items[max(len(items)-1-w.random.IntN(3), 0)]
	}
	return item
}

func (w *world) move() {
	name, to := w.names[w.random.IntN(3)], []string{"claude-code", "codex", "cursor", "any"}[w.random.IntN(4)]
	target := recent(w, w.packets)
	if party := target[1+w.random.IntN(2)]; w.random.IntN(4) > 0 && party != "" && party != "any" {
		name = party
	}
	text := fmt.Sprintf("marker%dx", len(w.author))
	switch n := w.random.IntN(20); {
	case n < 1:
		w.send(name, text, rig.Handoff([]string{"ask", "share"}[w.random.IntN(2)], to, nil))
	case n < 3:
		w.send(name, text, rig.Handoff([]string{"reply", "clarification"}[w.random.IntN(2)], "", rig.Args{"parent": target[0]}))
	case n < 4:
		w.send(name, text, rig.Args{"id": target[0], "wait": 0})
	case n < 11:
		decision := []string{"go", "deny"}[w.random.IntN(10)/9]
		q := w.people.Call("answer", rig.Args{"id": recent(w, w.gates), "decision": decision})
		if q.Get("ok") == "true" && q.Get("status") == "go" {
			w.approved[w.marker[q.Get("digest")]+q.Get("action")+q.Get("askedBy")] = true
		}
	case n < 18:
		opened := w.ends[name].Call("handoff_open", rig.Args{"id": target[0], "wait": 0})
		w.sees(name, opened.String())
		if opened.Get("ok") == "true" && opened.Get("context") == "" {
			w.gates = append(w.gates, opened.Get("approval"))
		} else if opened.Get("context") != "" {
			w.crossed++
		}
	case n < 19:
		outcome := []string{"declined", "archived", "resolved", "unresolved", "recalled"}[w.random.IntN(5)]
		w.sees(name, w.ends[name].Call("handoff_close", rig.Args{"id": target[0], "outcome": outcome}).String())
	default:
		w.sees(name, w.ends[name].EveryView(fmt.Sprintf("marker%dx", len(w.author)-1)))
	}
}

func (w *world) send(name, text string, args rig.Args) {
	w.author[text], args["summary"] = name, text
	sent := w.ends[name].Call("handoff_send", args)
	w.sees(name, sent.String())
	if sent.Get("ok") == "true" {
		w.marker[sent.Get("digest")] = text
		w.packets, w.gates = append(w.packets, [3]string{sent.Get("id"), name, sent.Get("to")}), append(w.gates, sent.Get("approval"))
	}
}

func (w *world) sees(name, text string) {
	for _, marker := range markers.FindAllString(text, -1) {
		author := w.author[marker]
		if author != name && (!w.approved[marker+"handoff_send"+author] || !w.approved[marker+"handoff_open"+name]) {
			w.Fatalf("%s read %s of %s without both approvals:\n%s", name, marker, author, text)
		}
	}
}
