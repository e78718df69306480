package main

import (
	"bytes"
	"os/exec"
	"strings"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/probe"
)

// hook prepares the hook that install writes, with an event of Claude Code's as its input.
func (s *scene) hook(p *rig.Project, agent, event string, flags ...string) *exec.Cmd {
	cmd := s.ours(p, append([]string{"hook", "claude", "--installed", "--agent", agent}, flags...)...)
	cmd.Stdin = bytes.NewReader(probe.Encode(rig.Args{
		"hook_event_name": event, "session_id": agent, "prompt": "Go on", "tool_name": "Edit", "tool_input": rig.Args{"file_path": p.Path("README.md")},
		"transcript_path": p.Path(agent + ".jsonl"), "last_assistant_message": s.words("hook").text(80),
	}))
	return cmd
}

// hookRows times the hooks and the waiter in a large ledger.
func hookRows(s *scene, entries string, project func() *indexed) {
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"} {
		s.row("`hook` at `"+event+"` beside the program's start, "+entries, ms, within(1), func() score {
			p := project().Project
			return s.race(40, timed("", func() reply { return s.exec(s.hook(p, "codex", event)) }),
				side{"spawn to `tools/list`", func() float64 {
					c, took := s.listTools(s.ours(p, "serve"))
					defer c.Kill()
					return float64(took)
				}})
		})
	}
	// await starts a waiter for a new proposal's author, and returns it with the step that wakes it.
	await := func(x *indexed) (waiter *exec.Cmd, reject func() reply) {
		id := x.writer.call("ledger_propose", rig.Args{"to": "codex", "title": unique(), "rationale": "R"}).Get("id")
		s.exec(s.hook(x.Project, "ana", "UserPromptSubmit"))
		var said strings.Builder
		waiter = s.hook(x.Project, "ana", "Stop", "--wait")
		waiter.Stderr = &said
		s.start(waiter)
		time.Sleep(time.Duration(s.size(300, 0)) * time.Millisecond)
		return waiter, func() reply {
			began := time.Now()
			x.reader.call("ledger_review", rig.Args{"target": id, "verdict": "rejected"})
			_ = waiter.Wait() // it exits with 2
			woken := reply{rig.JSON{T: s, Raw: []byte(said.String())}, time.Since(began)}
			x.writer.call("ledger_show", rig.Args{"id": id})
			return woken.says(id)
		}
	}
	s.row("a verdict, from its call to the end of the woken hook, "+entries, ms, bound(50), func() score {
		return s.race(20, timed("", func() reply {
			_, reject := await(project())
			return reject()
		}), side{})
	})
	// The bound is one tick of the system's count.
	s.row("idle CPU of a waiting hook, "+entries, ofACore, bound(0.1), func() score {
		waiter, reject := await(project())
		span, before := time.Duration(s.size(10_000, 50))*time.Millisecond, s.cpu(waiter.Process.Pid)
		time.Sleep(span)
		used := s.cpu(waiter.Process.Pid) - before
		reject()
		return score{ours: float64(used) / float64(span)}
	})
}
