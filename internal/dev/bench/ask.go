package main

import (
	"time"

	"ledger-mcp/internal/dev/rig"
)

func askRows(s *scene) {
	s.row("a synced write over stdio", ms, bound(1.7), func() score {
		c, w := s.serve(rig.New(s), "ana"), s.words("ask")
		return s.race(300, timed("", func() reply { return c.ask(w, 1) }), side{})
	})
	s.row("answer in one process to wake in another", ms, bound(3.5), func() score {
		p, w := rig.New(s), s.words("ask")
		asker, relay := s.serve(p, "ana"), s.serve(p, "ben")
		return s.race(100, timed("", func() reply {
			id := asker.ask(w, 1).Get("id")
			return wake(
				func() reply { return asker.call("ask", rig.Args{"id": id, "wait": 60}) },
				func() reply { return relay.approve(id) },
			).want("status", "go")
		}), side{})
	})
	// The bound is one tick of the system's count.
	s.row("idle CPU with a blocked wait", ofACore, bound(0.1), func() score {
		c, span := s.serve(rig.New(s), "ana"), time.Duration(s.size(10_000, 50))*time.Millisecond
		id := c.ask(s.words("ask"), 1).Get("id")
		done := spawn(func() { c.call("ask", rig.Args{"id": id, "wait": 60}).want("status", "go") })
		time.Sleep(span / 10)
		before := s.cpu(c.PID())
		time.Sleep(span)
		used := s.cpu(c.PID()) - before
		c.approve(id)
		done()
		return score{ours: float64(used) / float64(span)}
	})
}

// question is marked, since the same open question again would write nothing.
func (w words) question(scale int) rig.Args {
	return rig.Args{"question": w.text(12*scale) + " " + unique(), "context": w.text(40 * scale), "timeout": "24h", "wait": 0}
}

func (c server) ask(w words, scale int) reply {
	return c.call("ask", w.question(scale)).want("status", "pending")
}

// approve relays a person's go.
func (c server) approve(id string) reply {
	return c.call("answer", rig.Args{"id": id, "decision": "go"}).want("status", "go")
}
