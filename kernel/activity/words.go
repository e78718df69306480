package activity

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/gate"
)

// Story is an event in plain words: Who did What.
type Story struct {
	Who  string `json:"who"`
	What string `json:"what"`
	// Question is the id of the question or approval that the event concerns, if any.
	Question string `json:"question,omitzero"`
	// Kind is that of the [Work] that the event records, if any.
	Kind string `json:"kind,omitzero"`
}

// facts are the fields of the various payloads that a story uses.
type facts struct {
	ID       string   `json:"id"`
	Approval string   `json:"approval"`
	Kind     string   `json:"kind"`
	Action   string   `json:"action"`
	Reason   string   `json:"reason"`
	To       string   `json:"to"`
	Assignee string   `json:"assignee"`
	Paths    []string `json:"paths"`
}

// Who returns the name to which the log credits an event. That is the process that wrote it,
// except where the process only carried a decision: a person's is credited to the person,
// and one that an agent or a program relayed never is.
func Who(e *chain.Event) string {
	_, channel := gate.Receipt(e)
	switch {
	case e.Type == "approval.signed": // by the member's key, whoever decided
		return string(e.Member)
	case channel == gate.Relayed && e.Agent == agent.Human: // the relaying agent's name was not recorded
		return "an agent"
	case channel != "" && channel != gate.Relayed && e.Type != "handoff.hydrated":
		return (&chain.Event{Member: e.Member, Agent: agent.Human}).Actor()
	}
	return e.Actor()
}

// Tell returns an event's story.
func Tell(e *chain.Event) Story {
	var f facts
	_ = json.Unmarshal(e.Payload, &f) // most payloads have few of these fields
	s := Story{Who: Who(e), Kind: f.Kind, What: cmp.Or(f.phrase(e), phrases[e.Type], strings.NewReplacer(".", " ", "_", " ").Replace(e.Type))}
	for _, id := range []string{f.ID, f.Approval} {
		if strings.HasPrefix(id, "ask-") && e.Type != Landed { // a landing concerns its proposal
			s.Question = id
		}
	}
	_, channel := gate.Receipt(e)
	s.What += channels[channel]
	return s
}

// RanChecks is the words for the end of a run of a proposal's checks.
const RanChecks = "ran the checks"

// phrase returns the words for an event whose meaning depends on its payload, or else "".
func (f facts) phrase(e *chain.Event) string {
	switch e.Type {
	case "question.asked":
		if f.Action != "" {
			return "asked for approval"
		}
	case "question.decided", "handoff.judged":
		decision, _ := gate.Receipt(e)
		return map[string]string{gate.Go: "said GO", gate.Deny: "said No"}[decision]
	case "handoff.viewed":
		if f.Action == "pass" {
			return "declined a handoff that stays open to others"
		}
	case Minted:
		if f.Kind == "checks" {
			return RanChecks
		}
		return "wrote a " + f.Kind
	case Imported:
		return "imported a " + f.Kind
	case "message.sent":
		return "wrote to " + f.To
	case "lock.acquired":
		return "locked " + strings.Join(f.Paths, ", ")
	case "lock.released":
		if f.Reason == "" {
			return "unlocked " + strings.Join(f.Paths, ", ")
		}
	case "task.updated":
		return map[string]string{
			"renew": "renewed its claim on a task", "release": "released a task", "cancel": "cancelled a task",
			"reassign": "gave a task to " + cmp.Or(f.Assignee, "any agent"),
		}[f.Action]
	}
	return ""
}

var channels = map[string]string{
	gate.Form: ", decided in a form", gate.Terminal: ", decided at a terminal", gate.Web: ", decided in the web inbox",
	gate.Relayed: ", relayed with no proof of a person",
}

// phrases has the words for each type of event. Any other is told by its type's name.
var phrases = map[string]string{
	"agent.registered": "joined the project", "agent.status_updated": "reported its presence", "agent.branch_assigned": "moved to another conversation",
	"profile.updated": "changed its profile", "branch.created": "forked the conversation",
	"session.started": "started work", "session.interrupted": "paused work", "session.resumed": "resumed work", "session.completed": "ended work",

	"question.asked": "asked", "question.expired": "found a question expired", "question.read": "read the answer",
	"approval.used": "used an approval", "approval.voided": "withdrew a request for approval", "approval.signed": "signed the step with the member's key",

	Landed: "landed a proposal", Ingested: "applied a write packet",

	"handoff.drafted": "drafted a handoff", "handoff.edited": "edited a handoff", "handoff.submitted": "asked to send a handoff",
	"handoff.approved": "approved a handoff", "handoff.refused": "refused a handoff", "handoff.sent": "sent a handoff",
	"handoff.stored": "stored a handoff's text", "handoff.delivered": "had a handoff delivered", "handoff.settled": "cleared a step from the outbox",
	"handoff.returned": "took back a handoff that could not be delivered", "handoff.shown": "asked to read a handoff", "handoff.viewed": "looked at a handoff",
	"handoff.accepted": "accepted a handoff", "handoff.hydrated": "read a handoff", "handoff.queried": "asked about a handoff",
	"handoff.replied": "replied to a handoff", "handoff.answered": "answered a handoff", "handoff.superseded": "replaced a handoff",
	"handoff.withdrawn": "recalled a handoff", "handoff.closed": "closed a handoff", "handoff.told": "learnt that a handoff was closed",
	"handoff.expired": "found a handoff expired", "handoff.lapsed": "found a draft expired",

	"message.acknowledged": "acknowledged messages", "message.corrected": "corrected a message", "message.redacted": "erased a message",
	"conversation.channel_joined": "joined a channel", "conversation.channel_left": "left a channel", "conversation.mode_updated": "changed who may speak",
	"conversation.manager_claimed": "began to manage the conversation", "conversation.floor_yielded": "gave the floor", "conversation.phase_updated": "named the phase",

	"task.created": "created a task", "task.claimed": "claimed a task", "task.completed": "completed a task", "progress.updated": "reported progress",
	"evidence.recorded": "reported a result", "dependency.declared": "made a task wait for another", "dependency.resolved": "ended a task's wait",
	"review.deferred": "kept a review for the hub", "review.reported": "told the hub of a review",
	"review.requested": "asked for a review", "review.submitted": "answered a request for review", "lock.released": "freed a lock",
	"workflow.created": "created a workflow", "workflow.paused": "paused a workflow", "workflow.resumed": "resumed a workflow",
	"workflow.stopped": "stopped a workflow", "workflow.completed": "completed a workflow", "workflow.step_started": "started a workflow's step",
	"workflow.step_completed": "completed a workflow's step", "workflow.step_reassigned": "reassigned a workflow's step",

	"kb.written": "wrote a note", "decision.logged": "noted a decision", "workspace.written": "wrote in its workspace",
	"rule.added": "wrote a rule", "rule.toggled": "turned a rule on or off", "rule.removed": "removed a rule",
	"vote.called": "called a vote", "vote.cast": "voted", "vote.resolved": "closed a vote",

	"wake.attached": "attached a window", "wake.sent": "was woken", "wake.paused": "paused waking", "wake.reset": "resumed waking",
	"wake.posted": "began to wait for a reply", "wake.collected": "got a reply",

	"hub.joined": "joined a hub", "hub.left": "left the hub", "hub.setting_changed": "changed a setting of the hub", "migration.completed": "moved the journal",
	"member.invited": "invited a member", "member.joined": "joined the hub", "member.revoked": "revoked a member",
	"member.key_rotated": "replaced their key", "member.token_rotated": "replaced their token",
	"project.joined": "brought a project to the hub", "project.alias_set": "gave a project another name",
}
