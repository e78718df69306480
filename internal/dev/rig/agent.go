package rig

import (
	"maps"
	"strings"
)

// HandoffBody is in the body of every packet that [Handoff] makes, and in no title.
const HandoffBody = "quetzalcoatl"

// Handoff returns the arguments of handoff_send for a packet of a kind. Those in more replace the defaults.
func Handoff(kind, to string, more Args) Args {
	main := map[string]string{"ask": "question", "clarification": "question", "share": "finding", "reply": "answer"}[kind]
	args := Args{"type": kind, "title": "A " + kind, "summary": "In short", main: "It is " + HandoffBody, "wait": 0}
	if to != "" {
		args["to"] = to
	}
	maps.Copy(args, more)
	return args
}

// Agent is an agent's server together with the person who approves its handoffs.
type Agent struct {
	*Server
	Person *Project
}

// Agent starts an agent with all toolsets.
func (p *Project) Agent(client string) Agent {
	p.T.Helper()
	return Agent{p.ServeAll(client), p}
}

// Send drafts a handoff, has the person approve it, and returns its id.
func (a Agent) Send(args Args) string {
	a.T.Helper()
	sent := a.Call("handoff_send", args).Want("status", "pending_sender_approval")
	a.Person.AnswerAtTerminal(sent.Get("approval"), "go", "")
	return sent.Get("id")
}

// Open has the person let the agent read a handoff, unless the approval to send it did, and returns what the agent then gets.
func (a Agent) Open(id string) JSON {
	a.T.Helper()
	args := Args{"id": id, "wait": 0}
	opened := a.Call("handoff_open", args).OK()
	if opened.Get("context") != "" {
		return opened
	}
	a.Person.AnswerAtTerminal(opened.Get("approval"), "go", "")
	return a.Call("handoff_open", args).OK()
}

// EveryView returns all that the agent can read without a person, including a search for words.
func (a Agent) EveryView(words string) string {
	var all strings.Builder
	for _, filter := range []string{"open", "drafts", "sent", "closed", "all"} {
		all.Write(a.Call("handoff_inbox", Args{"filter": filter, "limit": 50}).Raw)
	}
	status := a.Call("status", nil)
	all.Write(status.Raw)
	for _, query := range []string{"", words} {
		all.Write(a.Call("search", Args{"query": query, "limit": 25}).Raw)
	}
	for _, q := range status.At("questions").Items() {
		all.Write(a.Call("ask", Args{"id": q.Get("id"), "wait": 0}).Raw)
	}
	all.WriteString(a.Person.Run("log", "--json", "--limit", "0", "--agent", status.Get("agent")).Stdout)
	return all.String()
}

// WantBlind fails the test if the agent can read or find any of the words.
func (a Agent) WantBlind(words ...string) {
	a.T.Helper()
	for _, word := range words {
		if seen := a.EveryView(word); strings.Contains(seen, word) {
			a.T.Fatalf("%q can be read:\n%s", word, seen)
		}
		if found := a.Call("search", Args{"query": word}); found.Get("ok") != "false" {
			found.WantLen("hits", 0)
		}
	}
}
