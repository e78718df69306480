package demo

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/probe"
)

const (
	file   = "retry.go"
	before = "package shop\n\nconst maxRetries = 1\n"
	after  = "package shop\n\nconst maxRetries = 3\n"
)

// result has the fields that the story reads, of any tool's result.
type result struct {
	raw    string
	OK     bool           `json:"ok"`
	Code   string         `json:"code"`
	ID     string         `json:"id"`
	Status string         `json:"status"`
	Choice string         `json:"choice"`
	Commit string         `json:"commit"`
	Base   jsontext.Value `json:"base"`
}

func (r result) has(text string) bool { return strings.Contains(r.raw, text) }

func (s *stage) play() {
	alice, origin := s.openShop()
	claude := alice.start("claude-code", "Claude")
	approved := review(claude, alice.start("codex", "Codex"))
	land(claude, approved)
	bob := s.audit(origin)
	codex := bob.start("codex", "Codex")
	ask(codex)
	next := bob.start("cursor", "Cursor")
	handOff(codex, next)
	ingest(next)
}

func ask(a *agent) {
	a.chapter("4. A person decides",
		"An agent asks and works on. The demo plays Bob at the client's form.")
	options := []string{"today", "after the sale"}
	question := a.call("ask", args{"question": "When should the retry fix ship?", "options": options, "wait": 0})
	a.tell(a.title, "ask", question.Status == "pending", "%s is pending", question.ID)
	own := a.try("answer", args{"id": question.ID, "decision": "go", "choice": options[0]})
	a.tell(a.title, "answer", own.Code == "human-required", "refused (%s): it cannot answer for Bob", own.Code)
	a.answer = map[string]string{"decision": "go", "choice": options[1]}
	decided := a.call("ask", args{"id": question.ID})
	a.quote(a.shown)
	a.tell(a.name, "in the form", decided.Status == "go" && decided.Choice == options[1], "go, %q", decided.Choice)
}

func handOff(from, to *agent) {
	const finding = "Retries have no backoff, so all three hit the same outage."
	from.chapter("5. Work is handed off, with one approval",
		"Codex is running out of context. It packs what it found for the next agent.")
	from.answer = map[string]string{"decision": "go"}
	packet := from.call("handoff_send", args{
		"type": "share", "to": "cursor", "title": "Retries need backoff", "summary": "The retry fix has landed.", "finding": finding,
		"evidence":             []args{{"kind": "file_excerpt", "label": "the bound", "source": file + ":3-3"}},
		"suggested_next_steps": []string{"Wait between attempts."},
	})
	from.tell(from.title, "handoff_send", packet.Status == "delivered" && strings.Contains(from.shown, finding), "Bob reads it, says go: %s is delivered", packet.ID)
	inbox := to.call("handoff_inbox", args{})
	to.tell(to.title, "handoff_inbox", inbox.has(packet.ID) && !inbox.has(finding), "sees the title, and nothing of the body")
	to.write(file, strings.Replace(after, "\n\n", "\n\n// maxRetries bounds checkout.\n", 1))
	opened := to.call("handoff_open", args{"id": packet.ID})
	to.tell(to.title, "handoff_open", opened.has(finding) && opened.has("<untrusted"), "Bob's go covered both of his agents: it comes marked as untrusted")
	to.quote(finding)
	to.tell(to.title, "its evidence", opened.has(`"moved"`), "the cited line is unchanged, but has moved")
}

func ingest(a *agent) {
	const note = "# Retries\n\nThe loop stops at maxRetries.\n"
	a.chapter("6. A chat that cannot write sends a packet",
		"Bob pastes its reply. Its note and its claim land whole, or not at all.")
	a.run("claim", "init", "--artifact-root", "notes")
	packet := probe.Encode(args{
		"format": "mathbox-deferred-v1", "base": a.call("packet_base", args{}).Base, "index_append": nil,
		"artifacts": []args{{"path": "notes/retries.md", "content": note}},
		"proposals": []args{
			{"type": "claim", "actor": "chat", "payload": args{
				"id": "RETRIES", "statement": "Checkout tries at most three times.", "regime": "default settings",
				"level": "invariant", "hypotheses": []string{}, "dependencies": []string{},
			}},
			{"type": "evidence", "actor": "chat", "payload": args{
				"claim": "RETRIES", "kind": "proof", "summary": "Read the bound.", "artifacts": []args{{"path": "notes/retries.md"}, {"path": file}},
			}},
		},
	})
	a.call("packet_ingest", args{"text": "Here is what I found.\n\n```json\n" + string(packet) + "\n```\n"})
	proved := a.call("claim_status", args{}).has(`"status":"proof-recorded"`)
	a.tell(a.title, "packet_ingest", proved && a.holds("notes/retries.md", note), "notes/retries.md, and a claim pinned to %s", file)
	a.quote("Checkout tries at most three times.")
	a.write(file, strings.Replace(after, "3", "10", 1))
	stale := a.call("claim_status", args{}).has(`"status":"stale"`)
	a.tell(a.title, "claim_status", stale, "the bound goes up to 10, so the claim is now stale")
	a.tell(a.name, "check", strings.Contains(a.run("check"), "events verify"), "his hash-chained journal of all this verifies")
}
