package main

import (
	"bufio"
	"bytes"
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// A reply is the JSON that a call gave, and how long it took to arrive. Checks come after the clock stops.
type reply struct {
	rig.JSON
	took time.Duration
}

// want fails the row unless each path has the value that follows it.
func (r reply) want(pathsAndValues ...string) reply {
	r.Want(pathsAndValues...)
	return r
}

// lacks fails the row if any of the paths has a value.
func (r reply) lacks(paths ...string) reply {
	r.WantNo(paths...)
	return r
}

// has fails the row unless each path has a value.
func (r reply) has(paths ...string) reply {
	for _, path := range paths {
		if r.Get(path) == "" {
			r.T.Fatalf("no %s in:\n%s", path, r.Raw)
		}
	}
	return r
}

// says fails the row unless the reply holds the text.
func (r reply) says(text string) reply {
	rig.Contains(r.T, string(r.Raw), text)
	return r
}

// command prepares a program, given as its first words and the rest, to run in a project.
func command(p *rig.Project, program []string, args ...string) *exec.Cmd {
	return p.Program(program[0], slices.Concat(program[1:], args)...)
}

func (s *scene) ours(p *rig.Project, args ...string) *exec.Cmd { return p.Program(s.binary, args...) }

// exec runs a command, which must succeed, from its spawn to its exit.
func (s *scene) exec(cmd *exec.Cmd) reply {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	err := cmd.Run()
	took := time.Since(began)
	if err != nil {
		s.Fatalf("%.200s: %v\n%.800s%s", cmd, err, &stderr, &stdout)
	}
	return reply{rig.JSON{T: s, Raw: stdout.Bytes()}, took}
}

// daemon starts a command that serves until the scene ends, and returns the first line that it prints.
func (s *scene) daemon(cmd *exec.Cmd) string {
	out, err := cmd.StdoutPipe()
	s.must(err)
	s.start(cmd)
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		s.Fatalf("%s did not start: %v", cmd, err)
	}
	return strings.TrimSpace(line)
}

func (s *scene) start(cmd *exec.Cmd) {
	s.must(cmd.Start())
	s.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

// A server is an MCP server process, ours or a peer's. It ends with the scene.
type server struct {
	*probe.Client
	s *scene
}

// connect speaks the older protocol, which every peer knows.
func (s *scene) connect(cmd *exec.Cmd) server {
	ctx, cancel := context.WithTimeout(s.ctx, rig.Patience)
	defer cancel()
	client, err := probe.Start(ctx, cmd, probe.Options{Name: "bench", Protocol: probe.Legacy})
	s.must(err)
	s.Cleanup(client.Kill)
	return server{client, s}
}

// serve starts our server for an agent, who has every tool and may relay approvals.
func (s *scene) serve(p *rig.Project, agent string) server {
	return s.connect(s.ours(p, "serve", "--agent", agent, "--toolsets", "all", "--agent-approvals"))
}

// A caller runs a tool, which must succeed.
type caller func(tool string, args rig.Args) reply

func (c server) call(tool string, args rig.Args) reply {
	ctx, cancel := context.WithTimeout(c.s.ctx, rig.Patience)
	defer cancel()
	encoded, began := probe.Encode(args), time.Now()
	result, err := c.Call(ctx, tool, encoded)
	took := time.Since(began)
	c.s.must(err)
	if result.IsError || len(result.Content) == 0 {
		c.s.Fatalf("%s failed: %v", tool, result.Content)
	}
	return reply{rig.JSON{T: c.s, Raw: []byte(result.Content[0].Text)}, took}
}

// wake times from the start of act until wait, which was blocked, has its reply.
func wake(wait, act func() reply) reply {
	const settle = 30 * time.Millisecond
	var woken reply
	var at time.Time
	done := spawn(func() { woken = wait(); at = time.Now() })
	time.Sleep(settle)
	began := time.Now()
	act()
	done()
	if at.Before(began) {
		woken.T.Fatalf("the wait did not block:\n%s", woken.Raw)
	}
	woken.took = at.Sub(began)
	return woken
}
