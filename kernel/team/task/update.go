package task

import (
	"cmp"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
)

const maxNote = 1500

// UpdateArgs are the arguments of task_update.
type UpdateArgs struct {
	ID       string `json:"id"`
	Action   string `json:"action,omitzero"`
	Progress *int   `json:"progress,omitzero"`
	Note     string `json:"note,omitzero"`
	Assignee string `json:"assignee,omitzero"`
	TTL      string `json:"ttl,omitzero"`
	Branch   string `json:"branch,omitzero"`
}

// Updated is the task or the workflow as an update left it.
type Updated struct {
	Task     *Task     `json:"task,omitzero"`
	Workflow *Workflow `json:"workflow,omitzero"`
}

// Update changes a task, or pauses, resumes or stops a workflow.
func Update(tx *state.Tx, c team.Command[UpdateArgs]) (Updated, error) {
	args := c.Args
	v, err := team.Enter(tx, args.Branch)
	if err != nil {
		return Updated{}, err
	}
	if args.Action == pause || args.Action == resume || args.Action == stop {
		return updateWorkflow(tx, v, args)
	}
	r, err := find(v, args.ID)
	if err := cmp.Or(err, team.Optional("note", args.Note, maxNote)); err != nil {
		return Updated{}, err
	}
	action, err := args.action()
	if err := cmp.Or(err, r.checkAllowed(tx, action)); err != nil {
		return Updated{}, err
	}
	if args.Progress != nil || args.Note != "" {
		progress := cmp.Or(args.Progress, &r.Progress)
		progressEvent.Emit(v, change{ID: args.ID, Progress: *progress}, state.About{Subject: args.ID, Text: args.Note})
	}
	if err := r.applyAction(tx, v, action, c); err != nil {
		return Updated{}, err
	}
	r, err = find(v, args.ID)
	return Updated{Task: new(r.summary(tx, v))}, err
}

// ManageArgs cancel a task, or else give it to an assignee; with none, to any agent.
type ManageArgs struct {
	ID       string `json:"id"`
	Cancel   bool   `json:"cancel,omitzero"`
	Assignee string `json:"assignee,omitzero"`
	Branch   string `json:"branch,omitzero"`
}

// Manage is the part of [Update] that is for a person.
func Manage(tx *state.Tx, args ManageArgs) (Updated, error) {
	update := UpdateArgs{ID: args.ID, Assignee: cmp.Or(args.Assignee, agent.Any), Branch: args.Branch}
	if args.Cancel {
		update.Action, update.Assignee = cancel, args.Assignee
	}
	return Update(tx, team.Command[UpdateArgs]{Args: update})
}

// action returns what the arguments ask for. A holder's report with no action renews its lease.
func (args UpdateArgs) action() (string, error) {
	switch {
	case args.Assignee != "" && (args.Action == "" || args.Action == release) && args.TTL == "":
		return reassign, nil
	case args.Assignee != "" || args.TTL != "" && args.Action != "" && args.Action != renew:
		return "", fault.Invalid("Make a call for each change.", "assignee, ttl and action ask for different things")
	}
	return cmp.Or(args.Action, renew), nil
}

// checkAllowed refuses an action that the actor may not take on r. The holder may take
// any. Anyone may reassign or cancel a task that nobody holds; while it is held, so
// may its creator, a person or a hub's admin.
func (r record) checkAllowed(tx *state.Tx, action string) error {
	managing := action == reassign || action == cancel
	if r.End == "" && managing && (!r.Lease.Held(tx) || r.Created.By == tx.Actor.Name() || tx.Actor.Admin || team.IsPerson(tx.Actor.Name())) {
		return nil
	}
	return r.requireHolder(tx)
}

// applyAction renews, releases, reassigns or cancels r, and notifies a holder who loses it.
func (r record) applyAction(tx *state.Tx, v state.View, action string, c team.Command[UpdateArgs]) (err error) {
	p := change{ID: r.id(), Action: action}
	switch action {
	case renew:
		ttl, err := c.Duration("ttl", team.DefaultTTL, team.MaxTTL)
		if err != nil {
			return err
		}
		p.Lease = team.NewLease(tx, ttl)
		if c.Millis == 0 { // without a ttl, a renewal never shortens the lease
			p.Lease.Until = max(p.Lease.Until, r.Lease.Until)
		}
	case reassign:
		if p.Assignee, err = resolveAssignee(tx, c.Args.Assignee); err != nil {
			return err
		}
	}
	emit(v, updatedEvent, p)
	switch action {
	case reassign:
		r.logStep(v, stepReassignedEvent)
	case cancel:
		r.logWorkflowEnd(v)
	}
	if r.Lease.Live(tx) && !r.Lease.Mine(tx) {
		r.notifyLeaseLost(tx, v)
	}
	return nil
}

// notifyLeaseLost tells r's holder to stop working on it.
func (r record) notifyLeaseLost(tx *state.Tx, v state.View) {
	talk.Notify(tx, v, r.Lease.Holder, r.id(), r.id()+" is no longer yours: stop working on it.")
}

// updateWorkflow pauses, resumes or stops the workflow that args names by id or by name.
func updateWorkflow(tx *state.Tx, v state.View, args UpdateArgs) (Updated, error) {
	if args.Progress != nil || args.Assignee != "" || args.TTL != "" {
		return Updated{}, fault.Invalid("Make a call for each change.", "action: %s is for a workflow, which has no progress, assignee or ttl", args.Action)
	}
	id, f, err := findFlow(v, args.ID)
	if err := cmp.Or(err, team.Optional("note", args.Note, maxNote)); err != nil {
		return Updated{}, err
	}
	event, status := flowPausedEvent, Paused
	switch args.Action {
	case resume:
		event, status = flowResumedEvent, Active
	case stop:
		event, status = flowStoppedEvent, Stopped
	}
	if f.Status != status {
		if f.Status == Stopped || f.Status == Completed {
			return Updated{}, fault.New(Finished, "%s is %s", id, f.Status).WithHint("Create a new workflow.")
		}
		for _, task := range f.Tasks {
			if r, _ := find(v, task); status == Stopped && r.Lease.Live(tx) {
				r.notifyLeaseLost(tx, v)
			}
		}
		event.Emit(v, change{ID: id}, state.About{Subject: id, Text: args.Note})
		_, f, err = findFlow(v, id)
	}
	return Updated{Workflow: new(f.describe(v))}, err
}
