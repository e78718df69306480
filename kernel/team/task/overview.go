package task

import (
	"cmp"
	"slices"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// Stalled names the group of tasks that need a person's attention: those whose
// holder has lost its lease, and those that wait for a cancelled task.
const Stalled = "stalled"

// Detail is a task as a person follows it.
type Detail struct {
	Task
	// WaitsFor are the unfinished or cancelled tasks on which it depends.
	WaitsFor []Task `json:"waits_for,omitzero"`
	// DroppedBy is the holder whose lease ran out, or whose server has gone.
	DroppedBy string `json:"dropped_by,omitzero"`
	// Notes are its holders' notes, newest first. Only [Describe] fills them in.
	Notes []Note `json:"notes,omitzero"`
}

// Summary returns the task as a list shows it.
func (t Task) Summary() Task {
	t.DependsOn, t.BuildsOn, t.Description, t.Note, t.Evidence = nil, nil, "", nil, nil
	return t
}

// Group is a page of the tasks that have one status, or are [Stalled].
type Group struct {
	Name  string   `json:"name"`
	Count int      `json:"count"`
	Tasks []Detail `json:"tasks"` // without their descriptions
	Next  string   `json:"next,omitzero"`
}

// Groups returns the first page of each group that has tasks, the most urgent group
// first, so that many tasks of one status never hide those of another. With a name
// it returns that group alone, from the cursor on. Finished tasks come newest first.
func Groups(tx *state.Tx, v state.View, name string, p team.Paging) ([]Group, error) {
	names := []string{Stalled, Claimed, Blocked, Paused, Ready, Done, Cancelled}
	if name != "" && !slices.Contains(names, name) {
		return nil, fault.Invalid("Give a task's status, or stalled.", "no group of tasks is named %.80q", name)
	}
	counts := countGroups(tx, v)
	var groups []Group
	for _, group := range names {
		if group != cmp.Or(name, group) || counts[group] == 0 {
			continue
		}
		from, err := p.From(group == Done || group == Cancelled)
		if err != nil {
			return nil, err
		}
		page := team.Collect(candidates(v, group, from), p.Limit, func(r record) (Detail, int, bool) {
			if r.group(tx, v) != group {
				return Detail{}, 0, false
			}
			d := r.detail(tx, v)
			d.Description = ""
			return d, 0, true
		})
		groups = append(groups, Group{group, counts[group], page.Items, page.Next})
	}
	return groups, nil
}

// candidates yields the tasks that may be in a group.
func candidates(v state.View, group string, from state.Range) records {
	if group == Stalled {
		return merge(v, []string{Claimed, Blocked}, from)
	}
	return team.List(tasks, v, group, from)
}

// countGroups counts each group. To keep its cost flat, it looks for stalled tasks among the oldest few hundred candidates only.
func countGroups(tx *state.Tx, v state.View) map[string]int {
	counts := map[string]int{}
	for _, status := range []string{Claimed, Blocked, Paused, Ready, Done, Cancelled} {
		counts[status] = tasks.Count(v, status)
	}
	stalled := team.Collect(candidates(v, Stalled, state.Range{}), team.MaxLimit, func(r record) (string, int, bool) {
		return r.storedStatus(), 0, r.group(tx, v) == Stalled
	})
	for _, status := range stalled.Items {
		counts[status]--
		counts[Stalled]++
	}
	return counts
}

func (r record) group(tx *state.Tx, v state.View) string {
	stored := r.storedStatus()
	isCancelled := func(id string) bool {
		dependency, _ := find(v, id)
		return dependency.End == Cancelled
	}
	if stored == Claimed && !r.Lease.Held(tx) || stored == Blocked && slices.ContainsFunc(r.BlockedBy, isCancelled) {
		return Stalled
	}
	return stored
}

func (r record) detail(tx *state.Tx, v state.View) Detail {
	d := Detail{Task: r.whole(tx, v)}
	if !r.Lease.Held(tx) {
		d.DroppedBy = r.Lease.Holder
	}
	for _, id := range r.BlockedBy {
		if dependency, err := find(v, id); err == nil && r.End == "" {
			d.WaitsFor = append(d.WaitsFor, dependency.summary(tx, v))
		}
	}
	return d
}

// Describe returns one task whole, with its last hundred notes.
func Describe(tx *state.Tx, v state.View, id string) (Detail, error) {
	r, err := find(v, id)
	if err != nil {
		return Detail{}, err
	}
	d := r.detail(tx, v)
	if d.Note == nil {
		return d, nil
	}
	// The latest note may have been written on the branch that this one was forked from.
	d.Notes = []Note{*d.Note}
	earlier, err := state.Log(tx, state.Filter{Type: progressEvent.Name, Correlation: id, Branch: v.Branch, Before: r.Note.Seq, Newest: true, Bodies: true, Limit: 99})
	for _, e := range earlier {
		if e.Body != nil {
			d.Notes = append(d.Notes, Note{e.Actor(), e.At, e.Body.Text})
		}
	}
	return d, err
}
