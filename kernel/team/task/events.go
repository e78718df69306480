package task

import (
	"slices"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// change is the payload of an event that concerns one task or workflow.
type change struct {
	ID       string     `json:"id"`
	Action   string     `json:"action,omitzero"`
	Reason   string     `json:"reason,omitzero"` // why a lease was taken from its holder
	Lease    team.Lease `json:"lease,omitzero"`
	Assignee string     `json:"assignee,omitzero"`
	Progress int        `json:"progress,omitzero"`
	Files    []Pin      `json:"files,omitzero"`
	Code     Code       `json:"code,omitzero"`
	// Other is a second thing that the event concerns: a dependency, a workflow, a proposal or a review.
	Other string `json:"other,omitzero"`
}

type batch struct {
	Name  string   `json:"name_digest"`
	Tasks []string `json:"tasks"`
}

func nameDigest(name string) string { return digest.Parts(name) }

// The actions of task_update, and reassign, which its assignee argument implies.
const (
	renew    = "renew"
	release  = "release"
	cancel   = "cancel"
	reassign = "reassign"
	pause    = "pause"
	resume   = "resume"
	stop     = "stop"
)

var (
	createdEvent = state.Type[plan]{Name: "task.created", Reduce: func(v state.View, e *chain.Event, p plan) {
		tasks.Put(v, state.Order(e.Seq), record{plan: p, Created: refOf(e)})
		index(v, e, "task", kind.ID(e.Seq), nil)
	}}
	claimedEvent = taskEvent("task.claimed", func(_ state.View, r *record, _ *chain.Event, p change) { r.Lease = p.Lease })
	updatedEvent = taskEvent("task.updated", func(v state.View, r *record, _ *chain.Event, p change) {
		r.Lease = p.Lease
		switch p.Action {
		case reassign:
			r.Assignee = p.Assignee
		case cancel:
			r.finish(v, Cancelled)
		}
	})
	progressEvent = taskEvent("progress.updated", func(_ state.View, r *record, e *chain.Event, p change) {
		r.Progress = p.Progress
		if e.BodyDigest != "" {
			r.Note = refOf(e)
		}
	})
	evidenceEvent = taskEvent("evidence.recorded", func(v state.View, r *record, e *chain.Event, p change) {
		r.Evidence, r.Files, r.Code = refOf(e), p.Files, p.Code
		index(v, e, "evidence", p.ID, p.Files)
	})
	reviewedEvent  = taskEvent("review.submitted", func(_ state.View, r *record, _ *chain.Event, p change) { r.Review = p.Other })
	completedEvent = taskEvent("task.completed", func(v state.View, r *record, _ *chain.Event, p change) {
		r.finish(v, Done)
		for key := range team.List(tasks, v, awaiting+p.ID, state.Range{}) {
			tasks.Update(v, key, func(dependent *record) {
				dependent.BlockedBy = slices.DeleteFunc(dependent.BlockedBy, func(id string) bool { return id == p.ID })
			})
		}
	})

	flowCreatedEvent = state.Type[batch]{Name: "workflow.created", Reduce: func(v state.View, e *chain.Event, p batch) {
		flows.Put(v, state.Order(e.Seq), flow{Created: refOf(e), Status: Active, Tasks: p.Tasks, Left: len(p.Tasks)})
		flowNames.Put(v, p.Name, flowKind.ID(e.Seq))
	}}
	flowPausedEvent  = flowEvent("workflow.paused", Paused)
	flowResumedEvent = flowEvent("workflow.resumed", Active)
	flowStoppedEvent = flowEvent("workflow.stopped", Stopped)

	// These have no reducer. They tell readers of the log what the events above caused.
	declaredEvent       = state.Type[change]{Name: "dependency.declared"}
	resolvedEvent       = state.Type[change]{Name: "dependency.resolved"}
	requestedEvent      = state.Type[change]{Name: "review.requested"}
	stepStartedEvent    = state.Type[change]{Name: "workflow.step_started"}
	stepCompletedEvent  = state.Type[change]{Name: "workflow.step_completed"}
	stepReassignedEvent = state.Type[change]{Name: "workflow.step_reassigned"}
	flowCompletedEvent  = state.Type[change]{Name: "workflow.completed"}
)

// Events returns the event types that this package emits.
func Events() []state.Reducer {
	return []state.Reducer{
		createdEvent, claimedEvent, updatedEvent, progressEvent, evidenceEvent, reviewedEvent, completedEvent, deferredEvent, reportedEvent,
		flowCreatedEvent, flowPausedEvent, flowResumedEvent, flowStoppedEvent,
		declaredEvent, resolvedEvent, requestedEvent, stepStartedEvent, stepCompletedEvent, stepReassignedEvent, flowCompletedEvent,
	}
}

func taskEvent(name string, apply func(state.View, *record, *chain.Event, change)) state.Type[change] {
	return state.Type[change]{Name: name, Reduce: func(v state.View, e *chain.Event, p change) {
		tasks.Update(v, kind.Key(p.ID), func(r *record) { apply(v, r, e, p) })
	}}
}

func flowEvent(name, status string) state.Type[change] {
	return state.Type[change]{Name: name, Reduce: func(v state.View, _ *chain.Event, p change) {
		flows.Update(v, flowKind.Key(p.ID), func(f *flow) {
			f.Status = status
			for _, id := range f.Tasks {
				tasks.Update(v, kind.Key(id), func(r *record) {
					r.Paused = status == Paused
					if status == Stopped && r.End == "" {
						r.End, r.Lease = Cancelled, team.Lease{}
						f.Left--
					}
				})
			}
		})
	}}
}

// finish marks r as done or cancelled, and completes its workflow if r was its last
// task. It is for reducers.
func (r *record) finish(v state.View, end string) {
	r.End, r.Lease = end, team.Lease{}
	if r.Workflow != "" {
		flows.Update(v, flowKind.Key(r.Workflow), func(f *flow) {
			f.Left--
			if f.Left == 0 {
				f.Status = Completed
			}
		})
	}
}

func index(v state.View, e *chain.Event, kind, id string, files []Pin) {
	if e.Body == nil {
		return
	}
	doc := search.Doc{Kind: kind, ID: id, From: e.Actor(), Source: e.Seq, At: e.At, Title: e.Body.Title, Text: e.Body.Text}
	for _, pin := range files {
		doc.Files = append(doc.Files, pin.Path)
	}
	v.Index(doc)
}

func emit(v state.View, event state.Type[change], p change) {
	event.Emit(v, p, state.About{Subject: p.ID})
}

// logStep logs an event about r under its workflow's id, if it has a workflow.
func (r record) logStep(v state.View, event state.Type[change]) {
	if r.Workflow != "" {
		emit(v, event, change{ID: r.Workflow, Other: r.id()})
	}
}

// logWorkflowEnd logs that r's workflow is completed, if r has just finished as its last task.
func (r record) logWorkflowEnd(v state.View) {
	if f, _ := flows.Get(v, flowKind.Key(r.Workflow)); f.Status == Completed {
		r.logStep(v, flowCompletedEvent)
	}
}
