package task

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

const maxBatch, maxDependencies = 100, 100

// Draft is a task to be created. A dependency is a task's id, or the title or
// position, from 0, of another draft of the batch.
type Draft struct {
	Title       string   `json:"title"`
	Description string   `json:"description,omitzero"`
	Assignee    string   `json:"assignee,omitzero"`
	DependsOn   []string `json:"depends_on,omitzero"`
	Proposal    string   `json:"proposal,omitzero"`
}

// CreateArgs are the arguments of task_create.
type CreateArgs struct {
	Tasks    []Draft `json:"tasks"`
	Workflow string  `json:"workflow,omitzero"`
	Branch   string  `json:"branch,omitzero"`
}

// Created names the new tasks, in the order of their drafts.
type Created struct {
	IDs      []string `json:"ids"`
	Workflow string   `json:"workflow,omitzero"`
}

// Create makes all the tasks of a batch, or none.
func Create(tx *state.Tx, c team.Command[CreateArgs]) (Created, error) {
	drafts := c.Args.Tasks
	if len(drafts) == 0 || len(drafts) > maxBatch {
		return Created{}, fault.Invalid("Split a larger batch, and depend on tasks by id.", "tasks: give 1 to %d", maxBatch)
	}
	v, err := team.Enter(tx, c.Args.Branch)
	if err := cmp.Or(err, team.Optional("workflow", c.Args.Workflow, team.MaxTitle)); err != nil {
		return Created{}, err
	}
	var created Created
	first := team.NextSeq(tx)
	if c.Args.Workflow != "" {
		created.Workflow, first = flowKind.ID(first), first+1
	}
	for i := range drafts {
		created.IDs = append(created.IDs, kind.ID(first+int64(i)))
	}
	plans := make([]plan, len(drafts))
	for i := range drafts {
		if plans[i], err = created.plan(tx, v, drafts, i); err != nil {
			return Created{}, fmt.Errorf("tasks/%d: %w", i, err)
		}
	}
	if cycle := findCycle(created.IDs, plans); cycle != nil {
		return Created{}, fault.New(Cycle, "these tasks wait for each other: %s", strings.Join(cycle, " -> ")).
			WithHint("Drop one of those dependencies. Positions count from 0.")
	}
	if created.Workflow != "" {
		flowCreatedEvent.Emit(v, batch{nameDigest(c.Args.Workflow), created.IDs}, state.About{Subject: created.Workflow, Title: c.Args.Workflow})
	}
	for i, p := range plans {
		createdEvent.Emit(v, p, state.About{Subject: created.IDs[i], Title: drafts[i].Title, Text: drafts[i].Description})
	}
	for i, p := range plans {
		for _, dependency := range p.DependsOn {
			emit(v, declaredEvent, change{ID: created.IDs[i], Other: dependency})
		}
		if p.Proposal != "" {
			emit(v, requestedEvent, change{ID: created.IDs[i], Other: p.Proposal})
		}
	}
	return created, nil
}

// plan validates the draft at position i, and resolves its assignee and its dependencies.
func (c Created) plan(tx *state.Tx, v state.View, drafts []Draft, i int) (plan, error) {
	d := drafts[i]
	assignee, err := resolveAssignee(tx, d.Assignee)
	err = cmp.Or(team.Required("title", d.Title, team.MaxTitle), team.Optional("description", d.Description, team.MaxText), err)
	if d.Proposal != "" {
		err = cmp.Or(err, team.CheckName("proposal", d.Proposal))
	}
	if len(d.DependsOn) > maxDependencies {
		err = fault.New(fault.TooLarge, "depends_on has over %d tasks", maxDependencies).WithHint("Depend on a task that depends on the rest.")
	}
	if err != nil {
		return plan{}, err
	}
	p := plan{Assignee: assignee, Workflow: c.Workflow, Proposal: d.Proposal}
	for _, reference := range d.DependsOn {
		id, done, err := c.dependency(v, drafts, reference)
		if err != nil {
			return plan{}, err
		}
		if slices.Contains(p.DependsOn, id) {
			continue
		}
		p.DependsOn = append(p.DependsOn, id)
		if !done {
			p.BlockedBy = append(p.BlockedBy, id)
		}
	}
	return p, nil
}

// resolveAssignee returns an assignee's full name, or "" for a task that anyone may claim.
func resolveAssignee(tx *state.Tx, name string) (string, error) {
	if name == "" || name == agent.Any {
		return "", nil
	}
	return team.Resolve(tx, name)
}

// dependency returns the task that a reference names, and whether it is done.
func (c Created) dependency(v state.View, drafts []Draft, reference string) (id string, done bool, err error) {
	var matches []string
	for i, d := range drafts {
		if d.Title == reference || strconv.Itoa(i) == reference {
			matches = append(matches, c.IDs[i])
		}
	}
	r, exists := tasks.Get(v, kind.Key(reference))
	if exists {
		matches = append(matches, reference)
	}
	switch {
	case len(matches) == 0:
		return "", false, team.NotFound(v, "task", reference, "In depends_on give a task's id, or the title or position (from 0) of one in this batch.")
	case len(matches) > 1:
		return "", false, fault.Invalid("Give the tasks distinct titles.", "depends_on: %.80q could mean more than one task", reference)
	case r.End == Cancelled:
		return "", false, fault.New(Finished, "%s was cancelled, so it will never be done", reference).WithHint("Leave it out of depends_on.")
	}
	return matches[0], r.End == Done, nil
}

// findCycle returns the positions of a cycle. An older task cannot depend on a new one, so only the batch can hold one.
func findCycle(ids []string, plans []plan) []string {
	cleared := make([]bool, len(ids))
	var visit func(i int, trail []string) []string
	visit = func(i int, trail []string) []string {
		if i < 0 || cleared[i] {
			return nil
		}
		name := "tasks/" + strconv.Itoa(i)
		if start := slices.Index(trail, name); start >= 0 {
			return append(trail[start:], name)
		}
		for _, id := range plans[i].DependsOn {
			if cycle := visit(slices.Index(ids, id), append(trail, name)); cycle != nil {
				return cycle
			}
		}
		cleared[i] = true
		return nil
	}
	for i := range ids {
		if cycle := visit(i, nil); cycle != nil {
			return cycle
		}
	}
	return nil
}
