package task

import (
	"iter"
	"strings"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// Task is a task as it stands. A list leaves out the last five fields.
type Task struct {
	ID        string     `json:"id"`
	Title     string     `json:"title"`
	Status    string     `json:"status"`
	CreatedBy string     `json:"created_by"`
	CreatedAt chain.Time `json:"created_at"`
	Assignee  string     `json:"assignee,omitzero"`
	Holder    string     `json:"holder,omitzero"`
	Until     chain.Time `json:"expires_at,omitzero"`
	Progress  int        `json:"progress,omitzero"`
	Workflow  string     `json:"workflow,omitzero"`
	BlockedBy []string   `json:"blocked_by,omitempty"`
	Proposal  string     `json:"proposal,omitzero"`
	Review    string     `json:"review,omitzero"`

	DependsOn   []string     `json:"depends_on,omitzero"`
	BuildsOn    []Foundation `json:"builds_on,omitzero"` // until it is finished
	Description string       `json:"description,omitzero"`
	Note        *Note        `json:"note,omitzero"`
	Evidence    *Evidence    `json:"evidence,omitzero"`
}

// Note is the latest note on a task's progress.
type Note struct {
	By   string     `json:"by"`
	At   chain.Time `json:"at"`
	Text string     `json:"text"`
}

// Evidence is what a task was completed with.
type Evidence struct {
	By           string     `json:"by"`
	At           chain.Time `json:"at"`
	Summary      string     `json:"summary"`
	Verification string     `json:"verification"`
	Files        []Pin      `json:"files"`
	Code
}

// Workflow is a named batch of tasks.
type Workflow struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Status    string `json:"status"`
	CreatedBy string `json:"created_by"`
	Tasks     int    `json:"tasks"`
	Left      int    `json:"left"`
}

func (r record) summary(tx *state.Tx, v state.View) Task {
	t := Task{
		ID: r.id(), Title: v.Title(r.Created.Seq), Status: r.status(tx), CreatedBy: r.Created.By, CreatedAt: r.Created.At,
		Assignee: r.Assignee, Progress: r.Progress, Workflow: r.Workflow, BlockedBy: r.BlockedBy, Proposal: r.Proposal, Review: r.Review,
	}
	if t.Status == Claimed {
		t.Holder, t.Until = r.Lease.Holder, r.Lease.End(tx)
	}
	return t
}

func (r record) whole(tx *state.Tx, v state.View) Task {
	t := r.summary(tx, v)
	_, t.Description = team.Texts(v, r.Created.Seq)
	t.DependsOn = r.DependsOn
	if r.End == "" {
		t.BuildsOn = r.foundations(v)
	}
	if r.Note.Seq != 0 {
		t.Note = &Note{By: r.Note.By, At: r.Note.At}
		_, t.Note.Text = team.Texts(v, r.Note.Seq)
	}
	if r.Evidence.Seq != 0 {
		t.Evidence = &Evidence{By: r.Evidence.By, At: r.Evidence.At, Files: r.Files, Code: r.Code}
		t.Evidence.Summary, t.Evidence.Verification = team.Texts(v, r.Evidence.Seq)
	}
	return t
}

func (f flow) describe(v state.View) Workflow {
	return Workflow{flowKind.ID(f.Created.Seq), v.Title(f.Created.Seq), f.Status, f.Created.By, len(f.Tasks), f.Left}
}

// ListArgs are the arguments of task_list.
type ListArgs struct {
	ID       string `json:"id,omitzero"`
	Status   string `json:"status,omitzero"`
	Assignee string `json:"assignee,omitzero"`
	Workflow string `json:"workflow,omitzero"`
	Branch   string `json:"branch,omitzero"`
	team.Paging
}

// Listing is a page of tasks, with their workflow if they were chosen by one.
type Listing struct {
	Tasks    team.Page[Task] `json:"tasks"`
	Workflow *Workflow       `json:"workflow,omitzero"`
}

// List returns one whole task, or a page of summaries: the unfinished tasks by age, then the others.
func List(tx *state.Tx, c team.Command[ListArgs]) (listing Listing, err error) {
	args := c.Args
	v, err := team.Open(tx, args.Branch)
	if err != nil {
		return listing, err
	}
	if args.ID != "" {
		r, err := find(v, args.ID)
		return Listing{Tasks: team.Page[Task]{Items: []Task{r.whole(tx, v)}}}, err
	}
	if args.Assignee, err = resolveAssignee(tx, args.Assignee); err != nil {
		return listing, err
	}
	cursor, inFinished := strings.CutPrefix(args.Cursor, finishedMark)
	from, err := team.Paging{Cursor: cursor}.From(false)
	if err != nil {
		return listing, err
	}
	source := byStatus(v, args.Status, from, inFinished)
	if args.Workflow != "" {
		_, f, err := findFlow(v, args.Workflow)
		if err != nil {
			return listing, err
		}
		source, listing.Workflow = f.steps(v, from), new(f.describe(v))
	}
	listing.Tasks = team.Collect(source, args.Limit, func(r record) (Task, int, bool) {
		status := r.status(tx)
		byAssignee := args.Assignee == "" || r.Assignee == args.Assignee || r.Evidence.By == args.Assignee || status == Claimed && r.Lease.Holder == args.Assignee
		if !byAssignee || args.Status != "" && args.Status != status {
			return Task{}, 0, false
		}
		return r.summary(tx, v), 0, true
	})
	return listing, nil
}

type records = iter.Seq2[string, record]

// finishedMark begins a cursor that is past the unfinished tasks.
const finishedMark = "f"

// byStatus yields the tasks that may have a status, or with none all tasks.
func byStatus(v state.View, status string, from state.Range, inFinished bool) records {
	unfinished, finished := []string{Ready, Claimed, Blocked, Paused}, []string{Done, Cancelled}
	switch status {
	case Ready, Paused:
		unfinished, finished = []string{status, Claimed}, nil // a lease may have run out
	case Claimed, Blocked:
		unfinished, finished = []string{status}, nil
	case Done, Cancelled:
		unfinished, finished = nil, []string{status}
	}
	return func(yield func(string, record) bool) {
		if !inFinished {
			for key, r := range merge(v, unfinished, from) {
				if !yield(key, r) {
					return
				}
			}
			from = state.Range{}
		}
		for key, r := range merge(v, finished, from) {
			if !yield(finishedMark+key, r) {
				return
			}
		}
	}
}

// merge yields the tasks of several lists by age.
func merge(v state.View, lists []string, from state.Range) records {
	var sources []records
	for _, list := range lists {
		sources = append(sources, team.List(tasks, v, list, from))
	}
	return team.Merge(from, sources...)
}

func (f flow) steps(v state.View, from state.Range) records {
	return func(yield func(string, record) bool) {
		for _, id := range f.Tasks {
			if key := kind.Key(id); key > from.After {
				if r, found := tasks.Get(v, key); found && !yield(key, r) {
					return
				}
			}
		}
	}
}

// All returns a page of a branch's whole tasks, by age.
func All(tx *state.Tx, v state.View, p team.Paging) team.Page[Task] {
	return team.Collect(tasks.All(v, state.Range{After: p.Cursor}), p.Limit, func(r record) (Task, int, bool) {
		t := r.whole(tx, v)
		return t, len(t.Description), true
	})
}

// Workflows returns a page of a branch's workflows, by age.
func Workflows(_ *state.Tx, v state.View, p team.Paging) team.Page[Workflow] {
	return team.Collect(flows.All(v, state.Range{After: p.Cursor}), p.Limit, func(f flow) (Workflow, int, bool) { return f.describe(v), 0, true })
}

// Mine returns up to limit of the tasks that the actor's name holds, or that are ready
// and assigned to it or its client, and whether there are more.
func Mine(tx *state.Tx, v state.View, limit int) (mine []Task, more bool) {
	found, _ := state.Page(tasks.List(v, heldBy+tx.Actor.Name(), team.Unexpired(tx)), limit+1)
	for _, assignee := range tx.Actor.Addresses() {
		for r := range readyFor(tx, v, assignee) {
			if len(found) > limit {
				break
			}
			if r.Lease.Holder != tx.Actor.Name() || !r.Lease.Live(tx) { // or it is among those held
				found = append(found, r)
			}
		}
	}
	for _, r := range found[:min(len(found), limit)] {
		mine = append(mine, r.summary(tx, v))
	}
	return mine, len(found) > limit
}

// Assigned counts the ready tasks that are assigned to the actor or its client,
// including those whose lease has lapsed.
func Assigned(tx *state.Tx, v state.View) (n int) {
	for _, assignee := range tx.Actor.Addresses() {
		n += tasks.Count(v, queueOf+assignee)
		for range lapsed(tx, v, assignee) {
			n++
		}
	}
	return n
}

// FirstAssigned returns the ids of up to limit of the tasks that [Assigned] counts.
func FirstAssigned(tx *state.Tx, v state.View, limit int) (ids []string) {
	for _, assignee := range tx.Actor.Addresses() {
		for _, r := range state.First(readyFor(tx, v, assignee), limit-len(ids)) {
			ids = append(ids, r.id())
		}
	}
	return ids
}

// Unfinished counts a branch's tasks that are neither done nor cancelled.
func Unfinished(v state.View) (n int) {
	for _, status := range []string{Ready, Claimed, Blocked, Paused} {
		n += tasks.Count(v, status)
	}
	return n
}
