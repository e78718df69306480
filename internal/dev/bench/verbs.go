package main

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"ledger-mcp/internal/dev/rig"
)

// A verb is an everyday call of a tool. Its step makes whatever calls must come first, and returns the one that counts.
type verb struct {
	tool string
	// flat is set if its cost may not grow with the journal.
	flat bool
	step func(*workplace) reply
}

// A workplace is where ana calls verbs, with ben as her teammate.
type workplace struct {
	*rig.Project
	s         *scene
	w         words
	scale     int // of each input: 1 is the usual size
	ana, ben  server
	call      caller // as ana
	claims    func() *claimsLedger
	skills    func() []string
	ledger    func() string
	mirror    func() string
	hasPolicy sync.Once
}

func (s *scene) workplace(p *rig.Project, scale int) *workplace {
	d := &workplace{Project: p, s: s, w: s.words("workplace", scale), scale: scale, ana: s.serve(p, "ana"), ben: s.serve(p, "ben")}
	d.call = d.ana.call
	d.ana.call("status", nil)
	d.ben.call("status", nil)
	d.claims = sync.OnceValue(func() *claimsLedger { return s.fillClaims(p, s.size(100, 2)*scale) })
	d.skills = sync.OnceValue(func() []string { return s.fillSkills(p, s.size(100, 1)*scale) })
	d.ledger = sync.OnceValue(func() string { return s.fillLedger(s.TempDir(), s.size(100, 2)*scale, s.key(p)) })
	d.mirror = sync.OnceValue(func() string {
		dir := filepath.Join(s.TempDir(), "mirror.git")
		p.Git("init", "-q", "--bare", dir)
		s.exec(s.ours(p, "remote", "add", "mirror", dir))
		return dir
	})
	return d
}

// text is about n words at the usual size.
func (d *workplace) text(n int) string { return d.w.text(n * d.scale) }

// unique returns a name that not even a kept journal has.
func unique() string { return "n" + strings.ToLower(rand.Text()[:12]) }

// page is how many rows a list is asked for.
func (d *workplace) page() int { return 3 * d.scale }

// stock makes sure that a list has a page to show.
func (d *workplace) stock(add func() reply) { list(d.page(), add) }

var verbs = []verb{
	{"status", true, func(d *workplace) reply { return d.call("status", nil).want("agent", "ana").lacks("problems") }},
	{"search", true, func(d *workplace) reply {
		text := d.w.text(30)
		d.send(text)
		query := strings.Join(list(2*d.scale, func() string { return d.w.term(text) }), " ")
		return d.call("search", rig.Args{"query": query, "limit": d.page()}).has("hits.0.id")
	}},

	{"ledger_propose", false, func(d *workplace) reply { return d.propose(d.call) }},
	{"ledger_review", false, func(d *workplace) reply {
		findings := list(2*d.scale, func() string { return d.w.text(12) })
		return d.call("ledger_review", rig.Args{"target": d.propose(d.ben.call).Get("id"), "verdict": "approved", "findings": findings}).has("id")
	}},
	{"ledger_verify", false, func(d *workplace) reply { return d.pasted("ledger_verify", usualDiff).want("signer.status", "trusted") }},
	{"ledger_import", false, func(d *workplace) reply { return d.pasted("ledger_import", usualDiff) }},
	{"ledger_show", false, func(d *workplace) reply { return d.pasted("ledger_show", usualDiff).says("diff --git") }},
	// Ten usual diffs would not fit in a result.
	{"ledger_apply", false, func(d *workplace) reply { return d.pasted("ledger_apply", usualDiff/2).has("diff") }},
	{"ledger_withdraw", false, func(d *workplace) reply {
		return d.call("ledger_withdraw", rig.Args{"id": d.propose(d.call).Get("id")}).want("state", "withdrawn")
	}},
	{"ledger_checkout", false, func(d *workplace) reply {
		edit := d.w.change(usualDiff * d.scale)
		id := d.s.approve(d.ben, d.Project, d.w, edit)
		edit.prepare(d.Project)
		d.Commit()
		r := d.call("ledger_checkout", rig.Args{"id": id}).has("path")
		rig.Must(d.T, os.RemoveAll(filepath.Dir(r.Get("path")))) // or a run of many would reach the limit on their number
		return r
	}},
	{"ledger_check", false, (*workplace).check},
	{"ledger_land", false, func(d *workplace) reply {
		edit := d.w.change(usualDiff * d.scale)
		id := d.s.approve(d.ben, d.Project, d.w, edit)
		return edit.lands(d.Project, func() reply { return d.call("ledger_land", rig.Args{"id": id, "wait": 0}) })
	}},
	{"ledger_list", false, func(d *workplace) reply {
		return d.call("ledger_list", rig.Args{"dirs": []string{d.ledger()}}).want("allOk", "true").has("entries.0.id")
	}},
	{"ledger_sync", false, func(d *workplace) reply {
		mirror, id := d.mirror(), d.propose(d.ben.call).Get("id")
		r := d.call("ledger_sync", nil)
		rig.Contains(d.T, d.Git("--git-dir", mirror, "log", "--all", "-1", "--name-only"), id)
		return r
	}},

	{"ask", true, func(d *workplace) reply { return d.call("ask", d.w.question(d.scale)).want("status", "pending") }},
	{"answer", true, func(d *workplace) reply {
		return d.call("answer", rig.Args{"id": d.ben.ask(d.w, d.scale).Get("id"), "decision": "go", "note": d.text(8)}).want("status", "go")
	}},

	{"handoff_send", true, func(d *workplace) reply { return d.draft(d.call, "ben") }},
	{"handoff_inbox", true, func(d *workplace) reply {
		d.stock(d.handedOver)
		// A long history has thousands of notices, and a short one hardly any. A call that
		// shows some also marks them as seen, which is a synced write, so it does not count.
		for {
			if r := d.call("handoff_inbox", rig.Args{"limit": d.page()}).has("packets.2.title"); r.Get("notices") == "" {
				return r
			}
		}
	}},
	{"handoff_open", true, func(d *workplace) reply {
		open := rig.Args{"id": d.handedOver().Get("id"), "wait": 0}
		d.ben.approve(d.call("handoff_open", open).Get("approval"))
		return d.call("handoff_open", open).want("status", "hydrated").has("context")
	}},
	{"handoff_close", true, func(d *workplace) reply {
		return d.call("handoff_close", rig.Args{"id": d.handedOver().Get("id"), "outcome": "archived", "reason": d.text(5)}).want("status", "archived")
	}},

	{"packet_base", false, func(d *workplace) reply { d.claims(); return d.call("packet_base", nil).has("claims.0") }},
	{"packet_ingest", false, func(d *workplace) reply { return d.claims().ingest(d.call, d.scale) }},
	{"claim_record", false, func(d *workplace) reply {
		d.claims()
		return d.call("claim_record", rig.Args{"proposals": d.w.claim(unique(), "README.md", "C0")}).has("events.1")
	}},
	{"claim_status", false, func(d *workplace) reply { d.claims(); return d.call("claim_status", nil).has("claims.0.id") }},

	{"agent_set", true, func(d *workplace) reply { return d.call("agent_set", rig.Args{"profile": d.text(5)}).has("profile") }},
	{"message_send", true, func(d *workplace) reply { return d.send(d.text(30)) }},
	{"message_inbox", true, func(d *workplace) reply {
		var ids []string
		d.stock(func() reply {
			r := d.ben.call("message_send", rig.Args{"to": "ana", "text": d.w.text(30)})
			ids = append(ids, r.Get("id"))
			return r
		})
		return d.call("message_inbox", rig.Args{"ack": ids[:d.scale], "limit": 2 * d.scale}).want("acked", strconv.Itoa(d.scale)).has("messages.1.text")
	}},
	{"message_amend", true, func(d *workplace) reply {
		return d.call("message_amend", rig.Args{"id": d.send(d.text(30)).Get("id"), "text": d.text(30)}).has("id")
	}},
	{"message_amend, redacting", true, func(d *workplace) reply {
		return d.call("message_amend", rig.Args{"id": d.send(d.text(30)).Get("id"), "redact": true}).want("redacted", "true")
	}},
	{"channel_set", true, func(d *workplace) reply {
		name := "#" + unique()
		defer d.call("channel_set", rig.Args{"leave": name})
		return d.call("channel_set", rig.Args{"join": name}).says(name)
	}},
	{"task_create", true, (*workplace).createTasks},
	{"task_claim", true, func(d *workplace) reply { d.createTasks(); return d.call("task_claim", nil).want("holder", "ana") }},
	{"task_update", true, func(d *workplace) reply {
		return d.call("task_update", rig.Args{"id": d.claimed(), "progress": 50, "note": d.text(15)}).want("task.progress", "50")
	}},
	{"task_complete", true, func(d *workplace) reply {
		return d.call("task_complete", rig.Args{"id": d.claimed(), "summary": d.text(20), "verification": d.text(8), "files": []string{"README.md"}}).
			want("status", "done")
	}},
	{"task_list", true, func(d *workplace) reply {
		d.stock(d.createTasks)
		return d.call("task_list", rig.Args{"status": "ready", "limit": d.page()}).has("tasks.2.id")
	}},
	{"lock_acquire", true, func(d *workplace) reply { defer d.call("lock_release", nil); return d.lock() }},
	{"lock_release", true, func(d *workplace) reply { d.lock(); return d.call("lock_release", nil).has("released.0") }},
	{"note_write", true, (*workplace).writeNote},
	{"note_read", true, func(d *workplace) reply {
		return d.call("note_read", rig.Args{"id": d.writeNote().Get("id")}).has("notes.0.text")
	}},
	{"vote_call", true, (*workplace).callVote},
	{"vote_cast", true, func(d *workplace) reply {
		return d.call("vote_cast", rig.Args{"id": d.callVote().Get("id"), "choice": "yes"}).want("winner", "yes")
	}},
	{"branch_fork", false, func(d *workplace) reply {
		d.send(d.text(30))
		return d.call("branch_fork", rig.Args{"name": unique()}).has("at")
	}},

	{"skill_search", false, func(d *workplace) reply {
		return d.call("skill_search", rig.Args{"query": d.w.term(d.w.pick(d.skills()...))}).has("hits.0.name")
	}},
	{"recall", true, func(d *workplace) reply {
		d.writeNote()
		return d.call("recall", rig.Args{"what": "wip"}).says("note")
	}},
}

func (d *workplace) propose(call caller) reply {
	e := d.w.proposal(d.w.change(usualDiff * d.scale))
	return call("ledger_propose", rig.Args{"to": e.To, "title": e.Title, "rationale": e.Rationale, "diff": e.SuggestedDiff}).has("id")
}

// pasted calls a tool on an entry that the project has not seen.
func (d *workplace) pasted(tool string, size int) reply {
	e, encoded := d.s.seal(d.w.proposal(d.w.change(size*d.scale)), d.s.key(d.Project))
	return d.call(tool, rig.Args{"text": string(encoded)}).says(e.ID)
}

func (d *workplace) send(text string) reply {
	return d.call("message_send", rig.Args{"to": "ben", "text": text}).has("id")
}

func (d *workplace) createTasks() reply {
	tasks := list(d.scale, func() rig.Args { return rig.Args{"title": d.w.title(), "description": d.w.text(40)} })
	return d.call("task_create", rig.Args{"tasks": tasks}).has("ids." + strconv.Itoa(d.scale-1))
}

func (d *workplace) claimed() string {
	return d.call("task_claim", rig.Args{"id": d.createTasks().Get("ids.0")}).Get("id")
}

func (d *workplace) lock() reply {
	return d.call("lock_acquire", rig.Args{"paths": list(2*d.scale, d.w.path)}).want("holder", "ana")
}

func (d *workplace) writeNote() reply {
	return d.call("note_write", rig.Args{"kind": "kb", "name": unique(), "text": d.text(80)}).want("version", "1")
}

func (d *workplace) callVote() reply {
	return d.call("vote_call", rig.Args{"question": d.text(5), "options": []string{"yes", "no"}, "voters": []string{"ana"}}).has("id")
}
