package main

import (
	"bytes"
	"os"
	"strings"
	"sync"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

func (v verb) label() string {
	tool, how, _ := strings.Cut(v.tool, ",")
	return strings.TrimSuffix("`"+tool+"`,"+how, ",")
}

// on is the side that takes the verb's step at a workplace.
func (v verb) on(name string, d *workplace) side {
	return timed(name, func() reply { return v.step(d) })
}

// flatRows compares every journal verb on a long history and on a short one.
func flatRows(s *scene) {
	few, many := s.size(1000, 50), s.size(1_000_000, 200)
	// short is a copy, since a row adds about as many events as it has.
	short := func() *rig.Project {
		p := rig.New(s)
		s.must(os.CopyFS(p.Store(), os.DirFS(s.store(few))))
		return p
	}
	long := sync.OnceValue(func() *workplace {
		p := rig.New(s)
		p.Env = []string{"LEDGER_MCP_STORE=" + s.store(many)}
		return s.workplace(p, 1)
	})
	row := func(work string, rounds int, as func(name string, d *workplace) side) {
		s.row(work+" at "+count(many)+" events", ms, within(2), func() score {
			d := long()
			d.w = s.words(work)
			return s.briefly(func() score { return s.race(rounds, as("", d), as(count(few), s.workplace(short(), 1))) })
		})
	}
	for _, v := range verbs {
		if v.flat {
			row(v.label(), 31, v.on)
		}
	}
	for _, c := range commands {
		if c.flat {
			row("CLI "+c.label(), 15, c.on)
		}
	}
	for _, r := range routes {
		if r.flat {
			row("web "+r.name, 15, r.on)
		}
	}
	s.row("peak memory of a server after every verb at "+count(many)+" events", mib, bound(50), func() score {
		d := s.workplace(long().Project, 1)
		for range s.size(10, 1) {
			for _, v := range verbs {
				if v.flat {
					v.step(d)
				}
			}
		}
		return score{ours: s.memory(d.ana.PID(), peakResident)}
	})
}

// tenfold is the row of some work at ten times the usual size, beside the usual size.
func (s *scene) tenfold(work string, rounds int, as func(name string, d *workplace) side) {
	s.row(work+", ten times the input", ms, linear, func() score {
		return s.briefly(func() score {
			large := as("", s.workplace(rig.New(s), 10))
			if s.quick {
				return s.race(rounds, large, side{})
			}
			return s.race(rounds, large, as("usual", s.workplace(rig.New(s), 1)))
		})
	})
}

func mcpRows(s *scene) {
	for _, v := range verbs {
		s.tenfold(v.label(), 21, v.on)
	}
}

func cliRows(s *scene) {
	for _, v := range verbs {
		s.tenfold("call "+v.label(), 9, func(name string, d *workplace) side {
			d.call = func(tool string, args rig.Args) reply {
				cmd := s.ours(d.Project, "call", "--agent", "ana", "--agent-approvals", tool, "-")
				cmd.Stdin = bytes.NewReader(probe.Encode(args))
				return s.exec(cmd).want("ok", "true")
			}
			return v.on(name, d)
		})
	}
	for _, c := range commands {
		s.tenfold(c.label(), 5, func(name string, d *workplace) side {
			d.withHistory()
			return c.on(name, d)
		})
	}
}

// withHistory gives a workplace's journal a past.
func (d *workplace) withHistory() {
	d.s.fill(d.Store(), d.w, func(h history) bool {
		h.episode()
		return h.tx.Head().Seq < int64(d.s.size(1000, 10)*d.scale)
	})
}

// A commandLine is a command that is no tool's, or not only that.
type commandLine struct {
	// words are its arguments; FILE stands for a new one.
	words, prints string
	flat          bool
}

var commands = []commandLine{
	{"status", "task.created", true},
	{"log", "message", true},
	{"log --type task --json", "task.created", true},
	{"team", "ben", true},
	{"export --json", `"ok"`, false},
	{"check", "events verify", false},
	{"rebuild", "Rebuilt", false},
	{"backup FILE", "Backed up", false},
}

func (c commandLine) label() string { return "`" + c.words + "`" }

func (c commandLine) on(name string, d *workplace) side {
	return timed(name, func() reply {
		d.send(d.w.text(30))
		d.createTasks()
		args := strings.Fields(strings.ReplaceAll(c.words, "FILE", unique()))
		return d.s.exec(d.s.ours(d.Project, append(args, "--agent", "ana")...)).says(c.prints)
	})
}
