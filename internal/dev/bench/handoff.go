package main

import (
	"net"
	"strconv"
	"sync"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel/handoff"
)

// An inbox is a recipient with many open packets.
type inbox struct {
	list   func() reply
	search func(term string) reply
}

func handoffRows(s *scene) {
	usual := s.size(2000, 5)
	for _, n := range []int{usual, 10 * usual} {
		packets := sync.OnceValue(func() []handoff.Content {
			w := s.words("handoffs")
			return list(n, func() handoff.Content { return w.share("ben", 1) })
		})
		ours := sync.OnceValue(func() inbox { return s.ourInbox(packets()) })
		theirs := sync.OnceValue(func() inbox { return s.relayInbox(packets()) })
		versus := func(rounds int, measure gauge, step func(inbox, words) reply) func() score {
			on := func(name string, in inbox) side {
				w := s.words("handoff queries")
				return measure(name, func() reply { return step(in, w) })
			}
			return func() score {
				return s.race(rounds, on("", ours()), beside(s.relay, func() side { return on("handoff-relay", theirs()) }))
			}
		}
		listing := func(in inbox, _ words) reply { return in.list() }
		searching := func(choose func(words, string) string) func(inbox, words) reply {
			return func(in inbox, w words) reply {
				// The title is all that a recipient may find before their person agrees.
				return in.search(choose(w, packets()[w.IntN(n)].Title))
			}
		}
		open := ", " + count(n) + " open"
		s.row("`handoff_inbox`"+open, ms, better(50), versus(11, timed, listing))
		s.row("`handoff_inbox`"+open+", size of the reply", kb, bound(20), versus(1, sized, listing))
		s.row("`search` for a rare name"+open, ms, better(5), versus(100, timed, searching(words.rare)))
		s.row("`search` for a common word"+open, ms, better(5), versus(100, timed, searching(words.term)))
		s.row("`search`"+open+", size of the reply", kb, bound(20), versus(5, sized, searching(words.term)))
	}
}

func (w words) share(to string, scale int) handoff.Content {
	return handoff.Content{
		Type: handoff.Share, To: to, Title: w.title(), Summary: w.text(30), Finding: w.text(50 * scale), Hypothesis: w.text(15),
		Files: list(w.around(3), w.path), Tried: list(w.around(2*scale), func() string { return w.text(12) }),
		Evidence: list(scale, func() handoff.Evidence {
			return handoff.Evidence{Kind: "log_excerpt", Label: w.name(), Source: "go test", Excerpt: w.code(w.around(8))}
		}),
	}
}

func evidenceArgs(c handoff.Content) (all []rig.Args) {
	for _, e := range c.Evidence {
		all = append(all, rig.Args{"kind": e.Kind, "label": e.Label, "source": e.Source, "excerpt": e.Excerpt})
	}
	return all
}

func (s *scene) ourInbox(packets []handoff.Content) inbox {
	p, sent := rig.New(s), 0
	s.fill(p.Store(), s.words(), func(h history) bool {
		h.handoff("ana", packets[sent])
		sent++
		return sent < len(packets)
	})
	c := s.serve(p, "ben")
	return inbox{
		func() reply {
			return c.call("handoff_inbox", nil).want("total", strconv.Itoa(sent)).has("packets.0.title")
		},
		func(term string) reply {
			return c.call("search", rig.Args{"query": term, "limit": searchLimit}).has("hits.0.id")
		},
	}
}

// relayInbox sends the packets through handoff-relay's server, on loopback. The
// recipient then reads its database with no server between, as ours does.
func (s *scene) relayInbox(packets []handoff.Content) inbox {
	p := rig.New(s)
	relay := func(args ...string) reply { return s.exec(command(p, s.relay, args...)) }
	admin := relay("workspace", "create", "--db", "relay.db", "--name", "bench", "--handle", "ben", "--display-name", "Ben", "--json")
	token, workspace := admin.Get("admin.token"), admin.Get("workspace.id")
	invite := relay("member", "invite", "--db", "relay.db", "--token", token, "--workspace", workspace, "--handle", "ana", "--json")

	address := rig.FreeAddress(s)
	host, port, _ := net.SplitHostPort(address)
	s.start(command(p, s.relay, "server", "start", "--db", "relay.db", "--host", host, "--port", port))
	rig.Eventually(s, "handoff-relay listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	relay("join", invite.Get("invite.token"), "--server-url", "http://"+address, "--display-name", "Ana", "--no-mcp-install")
	relay("watch", "--stop") // which joining started
	sender := s.connect(command(p, s.relay, "server", "mcp", "--profile", "default", "--agent-approvals"))
	for _, c := range packets {
		draft := sender.call("relay_share", rig.Args{
			"to": c.To, "title": c.Title, "summary": c.Summary, "finding": c.Finding, "currentHypothesis": c.Hypothesis,
			"filesOrSymbols": c.Files, "whatWasTried": c.Tried, "evidence": evidenceArgs(c),
		})
		sender.call("relay_send_approved", rig.Args{"packetId": draft.Get("id")}).want("packet.status", "delivered")
	}

	c := s.connect(command(p, s.relay, "server", "mcp", "--db", "relay.db", "--explicit-auth"))
	return inbox{
		func() reply {
			return c.call("relay_inbox", rig.Args{"authToken": token, "workspaceId": workspace}).says(packets[len(packets)-1].Title)
		},
		func(term string) reply {
			return c.call("relay_search", rig.Args{"authToken": token, "workspaceId": workspace, "query": term, "limit": searchLimit}).has("0.packet_id")
		},
	}
}

// handoff drafts, approves and delivers a packet.
func (h history) handoff(from string, content handoff.Content) string {
	content.Complete()
	id := did(h, from, handoff.Compose, handoff.Composition{Packet: handoff.Packet{Content: content, Project: handoff.Checkout{Name: "project"}}})
	h.must(handoff.Decided(h.tx, h.decide(did(h, from, handoff.ReadDraft, id).Approval.ID), "home"))
	item := did(h, from, handoff.NextInOutbox, 0)
	did(h, from, handoff.Deliver, handoff.Delivery{Body: item.Body, Digest: item.Digest, Consent: item.Consent})
	did(h, from, handoff.Settle, handoff.Outcome{OutboxItem: *item})
	return id
}

func (d *workplace) draft(call caller, to string) reply {
	c := d.w.share(to, d.scale)
	return call("handoff_send", rig.Args{
		"type": c.Type, "to": c.To, "title": c.Title, "summary": c.Summary, "finding": c.Finding, "current_hypothesis": c.Hypothesis,
		"files_or_symbols": c.Files, "what_was_tried": c.Tried, "evidence": evidenceArgs(c), "wait": 0,
	}).want("status", "pending_sender_approval")
}

// handedOver delivers a packet from ben to ana.
func (d *workplace) handedOver() reply {
	draft := d.draft(d.ben.call, "ana")
	d.ben.approve(draft.Get("approval"))
	return draft
}
