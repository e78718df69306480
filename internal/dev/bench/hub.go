package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/hub"
	"ledger-mcp/internal/probe"
	"ledger-mcp/kernel/member"
)

func hubRows(s *scene) {
	members := s.size(200, 3)
	for _, engine := range []string{"SQLite", "PostgreSQL"} {
		start := func(n int) (*exec.Cmd, []teammate) {
			if engine == "SQLite" {
				return s.startHub(n)
			} else if !s.postgres {
				s.Skip("needs -postgres")
			}
			return s.startHub(n, "--database", rig.StartPostgres(s).URL)
		}
		load := sync.OnceValue(func() hubLoad { return s.loadHub(start(members)) })
		row := func(what string, u unit, g goal, figure func(hubLoad) float64) {
			s.row(fmt.Sprintf("%s, %d waiting members, %s", engine, members, what), u, g, func() score { return score{ours: figure(load())} })
		}
		// The last writes end after the last are due, so a hub that keeps up comes in just under the offered rate.
		row(fmt.Sprint("synced writes of ", hubRate, " offered"), perSecond, bound(0.99*hubRate), func(l hubLoad) float64 { return l.writes.rate() })
		row("p99 of a write", ms, bound(100), func(l hubLoad) float64 { return l.writes.p99() })
		row("p99 from send to wake", ms, bound(100), func(l hubLoad) float64 { return quantile(l.wakes, 0.99) })
		row("peak memory of the hub", mib, bound(100), func(l hubLoad) float64 { return s.memory(l.pid, peakResident) })

		ceiling := sync.OnceValue(func() crowd {
			defer s.unwind(len(s.cleanups))
			_, writers := start(s.size(32, 2))
			return s.saturateHub(writers)
		})
		s.row(engine+", ceiling, synced writes", perSecond, goal{}, func() score { return score{ours: ceiling().rate()} })
		s.row(engine+", ceiling, p99 of a write", ms, goal{}, func() score { return score{ours: ceiling().p99()} })
	}
}

// hubRate is the synced writes a second: half are messages, and half their acknowledgements.
const hubRate = 300

type hubLoad struct {
	writes crowd
	wakes  []float64
	pid    int
}

// A teammate is a member's connection to the hub, as their server would hold it.
type teammate struct {
	*hub.Client
	s           *scene
	name, token string
	caller      member.Caller
}

// join invites a member and has them join, from a home of their own, with the real commands.
func (s *scene) join(admin *rig.Project, name string) teammate {
	printed := strings.Fields(string(s.exec(s.ours(admin, "hub", "invite", name)).Raw))
	p := &rig.Project{T: s, Dir: admin.Dir, Home: s.TempDir()}
	// A hub admits only a few newcomers a second from one address, and asks the others to wait.
	rig.Eventually(s, name+" has joined", func() bool {
		out, err := s.ours(p, "hub", "join", printed[len(printed)-1]).CombinedOutput()
		if err != nil {
			rig.Contains(s, string(out), hub.Busy)
			time.Sleep(time.Second)
		}
		return err == nil
	})
	profiles, err := hub.Profiles(homeDir(p))
	s.must(err)
	caller := member.Caller{Agent: "codex", Session: "ses-" + name, Clone: member.Clone{Name: "project"}}
	m := teammate{hub.NewClient(profiles[0].Address), s, name + "/" + caller.Agent, profiles[0].Token, caller}
	s.Cleanup(m.Close)
	_, err = m.Call(s.ctx, m.token, "agent.enroll", hub.Request{Caller: caller, Command: probe.Encode(rig.Args{})})
	s.must(err)
	return m
}

func (m teammate) run(ctx context.Context, op string, wait time.Duration, args rig.Args) reply {
	began := time.Now()
	r, err := m.Call(ctx, m.token, op, hub.Request{Caller: m.caller, WaitMillis: wait.Milliseconds(), Command: probe.Encode(rig.Args{"args": args})})
	m.s.must(err)
	return reply{rig.JSON{T: m.s, Raw: r.Result}, time.Since(began)}
}

// startHub starts a hub on loopback, and has n members join it.
func (s *scene) startHub(n int, flags ...string) (*exec.Cmd, []teammate) {
	admin := rig.New(s)
	cmd := s.ours(admin, append([]string{"hub", "start", "--name", "admin", "--listen", "127.0.0.1:0"}, flags...)...)
	s.daemon(cmd)
	members := make([]teammate, n)
	for i := range members {
		members[i] = s.join(admin, fmt.Sprint("member", i))
	}
	return cmd, members
}

// loadHub sends messages on a fixed schedule to members who wait for them. A
// send's time runs from when it was due, so a hub that falls behind cannot hide it.
func (s *scene) loadHub(cmd *exec.Cmd, members []teammate) hubLoad {
	const interval = 2 * time.Second / hubRate
	n, w := len(members), s.words("hub")
	// Each member is sent as many messages, by others.
	each, order := s.size(12, 2), w.Perm(n)
	texts := list(n*each, func() string { return w.text(30) })
	sends, acks, wakes := make([]float64, len(texts)), make([]float64, len(texts)), make([]float64, len(texts))
	ctx, cancel := context.WithTimeout(s.ctx, rig.Patience)
	defer cancel()
	began := time.Now().Add(time.Duration(s.size(1000, 50)) * time.Millisecond)
	due := func(i int) time.Time { return began.Add(time.Duration(i) * interval) }
	sent := spawn(func() {
		together(len(texts), func(i int) {
			time.Sleep(time.Until(due(i)))
			from, to := members[order[(i+1+i/n%(n-1))%n]], members[order[i%n]]
			from.run(ctx, "message_send", 0, rig.Args{"to": to.name, "text": fmt.Sprintf("%d %s", i, texts[i])}).has("id")
			sends[i] = float64(time.Since(due(i)))
		})
	})
	together(n, func(m int) {
		for range each {
			message, i := members[m].run(ctx, "message_inbox", rig.Patience, rig.Args{"limit": 1}).At("items.0"), 0
			_, err := fmt.Sscan(message.Get("text"), &i)
			s.must(err)
			wakes[i] = float64(time.Since(due(i)))
			rig.Contains(s, message.Get("text"), texts[i])
			id := message.Get("id")
			acks[i] = float64(members[m].run(ctx, "message_inbox.ack", 0, rig.Args{"ack": []string{id}}).want("0", id).took)
		}
	})
	elapsed := time.Since(began)
	sent()
	return hubLoad{crowd{slices.Concat(sends, acks), elapsed}, wakes, cmd.Process.Pid}
}

// saturateHub finds, in short trials, how many writes in flight get the most done. It then
// measures a longer run with that many, since the best of several trials is partly luck.
func (s *scene) saturateHub(members []teammate) crowd {
	trial := time.Duration(s.size(2000, 50)) * time.Millisecond
	best, most := 1, 0.0
	for inFlight := 1; inFlight <= len(members); inFlight *= 2 {
		if rate := s.writeFlatOut(members, inFlight, trial).rate(); rate > most {
			best, most = inFlight, rate
		}
	}
	return s.writeFlatOut(members, best, 5*trial)
}

// writeFlatOut keeps that many writes in flight for a time: a message, then its acknowledgement.
// The members take turns, so that the limit on one member's requests plays no part.
func (s *scene) writeFlatOut(members []teammate, inFlight int, lasts time.Duration) crowd {
	took, began := make([][]float64, inFlight), time.Now()
	together(inFlight, func(i int) {
		w := s.words("hub ceiling", inFlight, lasts, i)
		for turn := i; took[i] == nil || time.Since(began) < lasts; turn++ {
			from, to := members[turn%len(members)], members[(turn+1)%len(members)]
			sent := from.run(s.ctx, "message_send", 0, rig.Args{"to": to.name, "text": w.text(30)}).has("id")
			id := sent.Get("id")
			acked := to.run(s.ctx, "message_inbox.ack", 0, rig.Args{"ack": []string{id}}).want("0", id)
			took[i] = append(took[i], float64(sent.took), float64(acked.took))
		}
	})
	return crowd{slices.Concat(took...), time.Since(began)}
}
