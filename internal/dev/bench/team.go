package main

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel/team/talk"
)

// A chat is a conversation between ana and ben, in ours or in let-them-talk.
type chat struct {
	name string
	// send is ana's, and the others are ben's.
	send, search func(text string) reply
	// receive blocks for ana's next message, and done then takes it out of the inbox.
	receive func() reply
	done    func(reply)
}

// talkAllowance is how many messages one session of let-them-talk sends. It refuses a session's 31st in a minute.
const talkAllowance = 28

// searchLimit is how many hits each side of a search is asked for.
const searchLimit = 10

// sendRounds, with its warm-up, keeps a row within [talkAllowance].
const sendRounds = 25

func teamRows(s *scene) {
	texts := func(n int) []string {
		w := s.words("messages")
		return list(n, func() string { return w.text(25) + " " + w.title() })
	}
	type chats struct{ ours, theirs func() chat }
	holding := func(n int) chats {
		return chats{
			sync.OnceValue(func() chat { return s.ourChat(texts(n)) }),
			sync.OnceValue(func() chat { return s.talkChat(texts(n)) }),
		}
	}
	versus := func(rounds int, in chats, step func(chat, words) reply) func() score {
		on := func(c chat) side {
			w := s.words("chat")
			return timed(c.name, func() reply { return step(c, w) })
		}
		return func() score {
			return s.race(rounds, on(in.ours()), beside(s.talk, func() side { return on(in.theirs()) }))
		}
	}
	send := func(c chat, w words) reply { return c.send(w.text(30)) }
	n := s.size(5000, 20)
	long, said := holding(n), sync.OnceValue(func() []string { return texts(n) })

	s.row("`message_send` after 10 messages", ms, better(2), versus(sendRounds, holding(10), send))
	s.row("`message_send` after "+count(n)+" messages", ms, better(8), versus(sendRounds, long, send))
	searching := func(choose func(words, string) string) func() score {
		return versus(100, long, func(c chat, w words) reply { return c.search(choose(w, w.pick(said()...))) })
	}
	s.row("`search` for a rare name, "+count(n)+" messages", ms, better(5), searching(words.rare))
	s.row("`search` for a common word, "+count(n)+" messages", ms, better(5), searching(words.term))
	s.row("send in one process to wake in another", ms, better(2), versus(sendRounds, holding(0), func(c chat, w words) reply {
		text := w.text(30)
		woken := wake(c.receive, func() reply { return c.send(text) }).says(text)
		c.done(woken)
		return woken
	}))

	crowds := sync.OnceValue(s.createTasks)
	crowdRow := func(figure func(crowd) float64) func() score {
		return func() score {
			r := score{ours: figure(crowds()[0])}
			if len(crowds()) > 1 {
				r.peer, r.theirs = talkName, figure(crowds()[1])
			}
			return r
		}
	}
	s.row("8 processes creating tasks", perSecond, bound(500), crowdRow(crowd.rate))
	s.row("8 processes creating tasks, p99", ms, bound(100), crowdRow(crowd.p99))
}

func (s *scene) ourChat(texts []string) chat {
	p := rig.New(s)
	s.fill(p.Store(), s.words(), func(h history) bool {
		for _, text := range texts {
			teamDid(h, "ben", talk.Acknowledge, talk.ReadArgs{Ack: []string{h.message("ana", "ben", text)}})
		}
		return false
	})
	ana, ben := s.serve(p, "ana"), s.serve(p, "ben")
	return chat{
		send: func(text string) reply {
			return ana.call("message_send", rig.Args{"to": "ben", "text": text}).has("id")
		},
		search: func(term string) reply {
			return ben.call("search", rig.Args{"query": term, "limit": searchLimit}).has("hits.0.id")
		},
		receive: func() reply { return ben.call("message_inbox", rig.Args{"wait": 60}) },
		done: func(r reply) {
			ben.call("message_inbox", rig.Args{"ack": []string{r.Get("messages.0.id")}}).want("acked", "1")
		},
	}
}

const talkName = "let-them-talk"

func (s *scene) talker(p *rig.Project, name string) server {
	c := s.connect(command(p, s.talk))
	c.call("register", rig.Args{"name": name}).want("success", "true")
	return c
}

// talkChat builds the history as it would come about, from many short sessions of ana's.
func (s *scene) talkChat(texts []string) chat {
	p := rig.New(s)
	ben := s.talker(p, "ben")
	send := func(ana server, text string) reply {
		return ana.call("send_message", rig.Args{"to": "ben", "content": text}).has("messageId")
	}
	for session := range slices.Chunk(texts, talkAllowance) {
		ana := s.talker(p, "ana")
		for _, text := range session {
			send(ana, text)
		}
		s.must(ana.Close())
	}
	ana := s.talker(p, "ana")
	return chat{
		name: talkName,
		send: func(text string) reply { return send(ana, text) },
		search: func(term string) reply {
			return ben.call("search_messages", rig.Args{"query": term, "limit": searchLimit}).has("results.0.id")
		},
		receive: func() reply {
			for {
				// Its own notices come whatever is asked for.
				if r := ben.call("listen", rig.Args{"from": "ana"}); r.Get("message.from") != "__system__" {
					return r
				}
			}
		},
		done: func(reply) {},
	}
}

// A crowd is the calls that many callers made at once.
type crowd struct {
	took    []float64
	elapsed time.Duration
}

func (c crowd) rate() float64 { return float64(len(c.took)) / c.elapsed.Seconds() }
func (c crowd) p99() float64  { return quantile(c.took, 0.99) }

// createTasks has our eight processes and the peer's take turns at bursts of work. Ours come first in the result.
func (s *scene) createTasks() []crowd {
	const processes = 8
	bursts, each := s.size(4, 1), s.size(25, 2)
	here, there := rig.New(s), rig.New(s)
	creators := make([][]func() reply, 1+min(len(s.talk), 1))
	for i := range processes {
		name := fmt.Sprint("agent", i)
		draft := func(w words) rig.Args { return rig.Args{"title": w.title(), "description": w.text(40)} }
		c, w := s.serve(here, name), s.words("tasks", i)
		c.call("agent_set", nil) // as the peer's agents register
		creators[0] = append(creators[0], func() reply { return c.call("task_create", rig.Args{"tasks": []rig.Args{draft(w)}}).has("ids.0") })
		if len(creators) > 1 {
			c, w := s.talker(there, name), s.words("tasks", i)
			creators[1] = append(creators[1], func() reply { return c.call("create_task", draft(w)).has("task_id") })
		}
	}
	crowds := make([]crowd, len(creators))
	for range bursts {
		for who := range creators {
			took, began := make([][]float64, processes), time.Now()
			together(processes, func(i int) { took[i] = list(each, timed("", creators[who][i]).sample) })
			crowds[who].elapsed += time.Since(began)
			crowds[who].took = append(crowds[who].took, slices.Concat(took...)...)
		}
	}
	return crowds
}
