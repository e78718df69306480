package team

import (
	"context"
	"slices"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/task"
)

var (
	createTasks  = toolOp("task_create", verb.Creates(task.Create))
	claimTask    = toolOp("task_claim", verb.Creates(task.Claim))
	updateTask   = toolOp("task_update", verb.Writes(task.Update))
	completeTask = toolOp("task_complete", verb.Creates(task.Complete))
	listTasks    = toolOp("task_list", verb.Reads(task.List))
)

func taskCreate(ctx context.Context, c *verb.Call, args task.CreateArgs) (*task.Created, error) {
	for _, draft := range args.Tasks {
		if draft.Proposal == "" {
			continue
		}
		if _, _, err := c.Proposal(draft.Proposal); err != nil {
			return nil, err
		}
	}
	return relay(createTasks)(ctx, c, args)
}

// Task is a task as a result shows it.
type Task struct {
	task.Task
	Excerpt
}

// task frames t's texts, and takes its description from a cursor on.
func (p presenter) task(t task.Task, cursor string) (shown Task, err error) {
	shown.Task = t
	shown.Title, shown.Description = p.quote(t.CreatedBy, t.Title), ""
	if n := t.Note; n != nil {
		n.Text = p.quote(n.By, n.Text)
	}
	if e := t.Evidence; e != nil {
		e.Summary, e.Verification = p.quote(e.By, e.Summary), p.quote(e.By, e.Verification)
	}
	shown.Description, shown.TextCursor, err = excerpt(p, t.CreatedBy, t.Description, cursor, shown)
	return shown, err
}

func (p presenter) taskSummary(t task.Task) Task {
	shown, _ := p.task(t, "") // only a cursor can be refused
	return shown
}

func (p presenter) workflow(w *task.Workflow) *task.Workflow {
	if w != nil {
		w.Name = p.quote(w.CreatedBy, w.Name)
	}
	return w
}

// TaskClaimArgs are the arguments of task_claim.
type TaskClaimArgs struct {
	task.ClaimArgs
	Wait *float64 `json:"wait"`
}

// Claimed is the result of task_claim. With a refusal, it names who holds the task.
type Claimed struct {
	ID     string     `json:"id,omitzero"`
	Holder string     `json:"holder,omitzero"`
	Until  chain.Time `json:"expires_at,omitzero"`
	Task   *Task      `json:"task,omitzero"`
	Note   string     `json:"note,omitzero"`
}

func taskClaim(ctx context.Context, c *verb.Call, args TaskClaimArgs) (*Claimed, error) {
	command, err := withDuration(args.ClaimArgs, "ttl", args.TTL)
	if err != nil {
		return nil, err
	}
	reportReviews(ctx, c, 0)
	outcome, err := claimTask.Wait(ctx, c, command, verb.Seconds(args.Wait, 0))
	if err != nil {
		return nil, err
	}
	claimed := &Claimed{ID: outcome.ID, Holder: outcome.Holder, Until: outcome.Until}
	if outcome.Refusal != nil {
		return claimed, outcome.Refusal
	}
	// The lease is taken, so a failure here must not look like a refusal: task_list has the texts too.
	if found, err := taskList(ctx, c, task.ListArgs{ID: outcome.ID, Branch: outcome.Branch}); err == nil {
		claimed.Task = &found.Tasks[0]
		if len(claimed.Task.BuildsOn) > 0 {
			claimed.Note = "Your work tree may lack the code in builds_on. Read a proposal with ledger_show, which says whether it has landed; " +
				"merge a commit with git. If it was made on another machine, first ledger_sync or git fetch."
		}
	}
	return claimed, nil
}

func taskUpdate(ctx context.Context, c *verb.Call, args task.UpdateArgs) (*task.Updated, error) {
	command, err := withDuration(args, "ttl", args.TTL)
	if err != nil {
		return nil, err
	}
	updated, err := updateTask.Run(ctx, c, command)
	p := presenterFor(c)
	updated.Workflow = p.workflow(updated.Workflow)
	if updated.Task != nil {
		updated.Task = new(p.taskSummary(*updated.Task).Task)
	}
	return verb.Succeeded(updated, err)
}

func taskComplete(ctx context.Context, c *verb.Call, args task.CompleteArgs) (*task.Completion, error) {
	if len(args.Files) > task.MaxFiles {
		return nil, fault.Invalid("Name those that matter most.", "files: give at most %d", task.MaxFiles)
	}
	var err error
	if args.Code, err = findCode(ctx, c, args.Code); err != nil {
		return nil, err
	}
	reportReviews(ctx, c, 0)
	command := task.CompleteCommand{Args: args}
	for _, file := range args.Files {
		name, err := c.ProjectPath("files", file)
		if err != nil {
			return nil, err
		}
		content, err := c.ReadProjectFile("files", name)
		if err != nil {
			return nil, err
		}
		if pin := (task.Pin{Path: name, SHA256: digest.Hex(content)}); !slices.Contains(command.Pins, pin) {
			command.Pins = append(command.Pins, pin)
		}
	}
	// The pins stand for the names as they were typed, which may tell of this machine's folders.
	command.Args.Files = nil
	return verb.Succeeded(completeTask.Run(ctx, c, command))
}

// findCode checks that the code exists, and returns its whole ids: a name such as HEAD means another commit to others.
func findCode(ctx context.Context, c *verb.Call, code task.Code) (task.Code, error) {
	if code.Proposal != "" {
		_, report, err := c.Proposal(code.Proposal)
		if err != nil {
			return code, err
		}
		code.Proposal = report.ID
	}
	if code.Commit == "" {
		return code, nil
	}
	project, err := c.Project()
	if err == nil {
		code.Commit, err = git.Command{Dir: project.Root}.Resolve(ctx, code.Commit)
	}
	return code, err
}

// Tasks is the result of task_list.
type Tasks struct {
	Tasks    []Task         `json:"tasks"`
	Workflow *task.Workflow `json:"workflow,omitzero"`
	Next     string         `json:"next_cursor,omitzero"`
}

func taskList(ctx context.Context, c *verb.Call, args task.ListArgs) (*Tasks, error) {
	reportReviews(ctx, c, 0)
	listing, err := listTasks.Run(ctx, c, team.Command[task.ListArgs]{Args: args})
	if err != nil {
		return nil, err
	}
	p := presenterFor(c)
	if args.ID != "" && len(listing.Tasks.Items) == 1 {
		t, err := p.task(listing.Tasks.Items[0], args.Cursor)
		return verb.Succeeded(Tasks{Tasks: []Task{t}, Next: t.TextCursor}, err)
	}
	result := &Tasks{Workflow: p.workflow(listing.Workflow)}
	result.Tasks, result.Next = presented(p, listing.Tasks, p.taskSummary)
	return result, nil
}
