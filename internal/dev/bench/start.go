package main

import (
	"os/exec"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

func startRows(s *scene) {
	// against measures a server that has just listed its tools, given how long that took.
	against := func(name string, peer []string, rounds int, measure func(server, time.Duration) float64) func() score {
		starting := func(name string, program ...string) side {
			p := rig.New(s)
			return side{name, func() float64 {
				c, took := s.listTools(command(p, program))
				defer c.Kill()
				return measure(c, took)
			}}
		}
		return func() score {
			return s.race(rounds, starting("", s.binary, "serve"), beside(peer, func() side { return starting(name, peer...) }))
		}
	}
	elapsed := func(_ server, took time.Duration) float64 { return float64(took) }
	memory := func(c server, _ time.Duration) float64 { return s.memory(c.PID(), resident) }

	s.row("spawn to `tools/list`", ms, better(3.5), against("cw", s.cwMCP, 40, elapsed))
	s.row("resident memory", mib, better(2), against("cw", s.cwMCP, 5, memory))
}

func (s *scene) listTools(cmd *exec.Cmd) (server, time.Duration) {
	began := time.Now()
	c := s.connect(cmd)
	tools, err := c.Request(s.ctx, "tools/list", probe.Object{})
	took := time.Since(began)
	s.must(err)
	reply{JSON: rig.JSON{T: s, Raw: tools}}.says(`ledger_verify"`)
	return c, took
}
