// Package task holds the rules for tasks, workflows and review requests.
//
// A task is blocked until all that it depends on is done, then ready. A claim
// leases it to one process, and only that process can complete it, before the
// lease runs out. Expiry needs no event: a claimed task whose lease is past is
// ready again, and so is one whose server has gone. A workflow is a named batch
// of tasks, which can be paused, resumed or stopped as one.
package task

import (
	"cmp"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// A task's statuses.
const (
	Ready     = "ready"
	Blocked   = "blocked"
	Claimed   = "claimed"
	Paused    = "paused"
	Done      = "done"
	Cancelled = "cancelled"
)

// A workflow's statuses, beside [Paused].
const (
	Active    = "active"
	Completed = "completed"
	Stopped   = "stopped"
)

// Codes of this package's refusals.
const (
	Cycle          = "dependency-cycle"
	AlreadyClaimed = "already-claimed"
	IsBlocked      = "task-blocked"
	Finished       = "task-finished"
	NoneReady      = "no-ready-task"
	NotAssignee    = "not-assignee"
	NotHolder      = "not-holder"
	LeaseExpired   = "lease-expired"
	WorkflowPaused = "workflow-paused"
	NeedsReview    = "review-required"
)

const (
	kind     team.Kind = "task"
	flowKind team.Kind = "flow"
)

// Pin is a file as it was when a task was completed.
type Pin struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// plan is what a task is created with.
type plan struct {
	Assignee  string   `json:"assignee,omitzero"`
	Workflow  string   `json:"workflow,omitzero"`
	Proposal  string   `json:"proposal,omitzero"`
	DependsOn []string `json:"depends_on,omitzero"`
	BlockedBy []string `json:"blocked_by,omitzero"`
}

// eventRef points to an event whose body holds one of a task's texts.
type eventRef struct {
	Seq int64      `json:"seq"`
	By  string     `json:"by"`
	At  chain.Time `json:"at"`
}

func refOf(e *chain.Event) eventRef { return eventRef{e.Seq, e.Actor(), e.At} }

type record struct {
	plan
	Created  eventRef   `json:"created"`
	Lease    team.Lease `json:"lease,omitzero"`
	Paused   bool       `json:"paused,omitzero"`
	End      string     `json:"end,omitzero"` // Done or Cancelled
	Progress int        `json:"progress,omitzero"`
	Note     eventRef   `json:"note,omitzero"`
	Evidence eventRef   `json:"evidence,omitzero"`
	Files    []Pin      `json:"files,omitzero"`
	Code     Code       `json:"code,omitzero"`
	Review   string     `json:"review,omitzero"`
}

func (r record) id() string { return kind.ID(r.Created.Seq) }

// storedStatus returns r's status without regard to the expiry of its lease.
func (r record) storedStatus() string {
	switch {
	case r.End != "":
		return r.End
	case r.Lease.Holder != "":
		return Claimed
	case r.Paused:
		return Paused
	case len(r.BlockedBy) > 0:
		return Blocked
	}
	return Ready
}

// status returns r's status now: a task whose lease no longer holds it is not claimed.
func (r record) status(tx *state.Tx) string {
	if !r.Lease.Held(tx) {
		r.Lease = team.Lease{}
	}
	return r.storedStatus()
}

// Beside a list for each status, these are the lists of unfinished tasks. The
// first three have the assignee's name, which is empty for a task that is anyone's.
const (
	queueOf     = "queue/"    // ready, by age
	expiringOf  = "lapsing/"  // ready once the lease runs out, by expiry
	servedOf    = "served/"   // ready once the holder's server has gone, by session
	heldBy      = "held/"     // by expiry
	awaiting    = "awaiting/" // blocked by that task
	reviewingOf = "review/"   // asking for a review of that proposal
)

var tasks = state.Table[record]{Name: "tasks", Lists: func(r record) []state.Place {
	places := []state.Place{{List: r.storedStatus()}}
	if r.End != "" {
		return places
	}
	switch r.storedStatus() {
	case Ready:
		places = append(places, state.Place{List: queueOf + r.Assignee})
	case Claimed:
		places = append(places, state.Place{List: heldBy + r.Lease.Holder, Order: string(r.Lease.Until)})
		if !r.Paused {
			places = append(places, state.Place{List: expiringOf + r.Assignee, Order: string(r.Lease.Until)})
		}
		if !r.Paused && r.Lease.Server != "" {
			places = append(places, state.Place{List: servedOf + r.Assignee, Order: r.Lease.Server})
		}
	}
	for _, id := range r.BlockedBy {
		places = append(places, state.Place{List: awaiting + id})
	}
	if r.Proposal != "" {
		places = append(places, state.Place{List: reviewingOf + r.Proposal})
	}
	return places
}}

type flow struct {
	Created eventRef `json:"created"`
	Status  string   `json:"status"`
	Tasks   []string `json:"tasks"`
	Left    int      `json:"left"` // tasks that are neither done nor cancelled
}

var (
	flows = state.Table[flow]{Name: "workflows"}
	// flowNames holds the id of the last workflow of a name, by the name's digest.
	flowNames = state.Table[string]{Name: "workflow-names"}
)

func find(v state.View, id string) (record, error) {
	r, found := tasks.Get(v, kind.Key(id))
	if !found {
		return r, team.NotFound(v, "task", id, "task_list shows the tasks.")
	}
	return r, nil
}

// findFlow returns the workflow with an id, or else the latest one with that name.
func findFlow(v state.View, name string) (id string, f flow, err error) {
	id = name
	if flowKind.Seq(id) == 0 {
		named, _ := flowNames.Get(v, nameDigest(name))
		id = cmp.Or(named, id)
	}
	f, found := flows.Get(v, flowKind.Key(id))
	if !found {
		err = team.NotFound(v, "workflow", name, "task_list shows each task's workflow.")
	}
	return id, f, err
}
