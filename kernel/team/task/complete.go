package task

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paths"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
	"ledger-mcp/kernel/team/talk"
)

// Limits on evidence, which keep a whole task within one result.
const (
	maxStatement = 2500
	// MaxFiles is the most files that a completion pins.
	MaxFiles     = 40
	maxFileNames = 3000
	// shownUnblocked bounds the ids that a completion returns.
	shownUnblocked = 200
)

// CompleteArgs are the arguments of task_complete.
type CompleteArgs struct {
	ID           string   `json:"id"`
	Summary      string   `json:"summary"`
	Verification string   `json:"verification"`
	Files        []string `json:"files,omitzero"`
	Branch       string   `json:"branch,omitzero"`
	Code
}

// CompleteCommand is a completion, with its files pinned.
type CompleteCommand struct {
	Args CompleteArgs `json:"args"`
	Pins []Pin        `json:"pins"`
}

// Completion is a task that is done, and those that are ready because of it.
type Completion struct {
	ID            string   `json:"id"`
	Status        string   `json:"status"`
	Files         []Pin    `json:"files"`
	Unblocked     []string `json:"unblocked"`
	MoreUnblocked int      `json:"more_unblocked,omitzero"`
	Code
}

// Complete records the holder's evidence and finishes the task.
func Complete(tx *state.Tx, c CompleteCommand) (Completion, error) {
	args := c.Args
	v, err := team.Enter(tx, args.Branch)
	err = cmp.Or(err, team.Required("summary", args.Summary, maxStatement), team.Required("verification", args.Verification, maxStatement), checkPins(c.Pins), checkCode(args.Code))
	if err != nil {
		return Completion{}, err
	}
	r, err := find(v, args.ID)
	if err != nil {
		return Completion{}, err
	}
	if r.Proposal != "" && r.End == "" {
		return Completion{}, fault.New(NeedsReview, "%s asks for a review of %s", args.ID, r.Proposal).WithHint("Call ledger_review, which completes it.")
	}
	if err := r.requireHolder(tx); err != nil {
		return Completion{}, err
	}
	evidenceEvent.Emit(v, change{ID: args.ID, Files: c.Pins, Code: args.Code}, state.About{Subject: args.ID, Title: args.Summary, Text: args.Verification})
	unblocked := r.complete(tx, v)
	shown := min(len(unblocked), shownUnblocked)
	return Completion{ID: args.ID, Status: Done, Files: c.Pins, Unblocked: unblocked[:shown], MoreUnblocked: len(unblocked) - shown, Code: args.Code}, nil
}

func checkPins(pins []Pin) error {
	if len(pins) > MaxFiles {
		return fault.New(fault.TooLarge, "files: over %d", MaxFiles).WithHint("Name those that matter most.")
	}
	var names strings.Builder
	for _, pin := range pins {
		if err := paths.Check(pin.Path); err != nil {
			return err
		}
		if sum, err := hex.DecodeString(pin.SHA256); err != nil || len(sum) != sha256.Size {
			return fault.Invalid("Complete the task through ledger-mcp, which pins the files.", "files: %.200q has no SHA-256", pin.Path)
		}
		names.WriteString(pin.Path)
	}
	return team.Optional("the list of files", names.String(), maxFileNames)
}

// complete finishes r, and tells the assignees of the tasks that this makes ready.
func (r record) complete(tx *state.Tx, v state.View) (unblocked []string) {
	var dependents []record
	for _, dependent := range team.List(tasks, v, awaiting+r.id(), state.Range{}) {
		dependents = append(dependents, dependent)
	}
	emit(v, completedEvent, change{ID: r.id()})
	r.logStep(v, stepCompletedEvent)
	r.logWorkflowEnd(v)
	for _, d := range dependents {
		emit(v, resolvedEvent, change{ID: d.id(), Other: r.id()})
		if len(d.BlockedBy) == 1 && !d.Paused {
			unblocked = append(unblocked, d.id())
			talk.NotifyAssignee(tx, v, d.Assignee, d.id(), r.id()+" is done, so "+d.id()+" is ready for task_claim.")
		}
	}
	return unblocked
}

// Review is a review that the actor has minted.
type Review struct {
	Proposal string `json:"proposal"`
	ID       string `json:"id"`
}

// Requests returns the review requests on the actor's branch that its review would
// complete: those that it holds or could claim, except those that it created
// itself for others.
func Requests(tx *state.Tx, review Review) ([]string, error) {
	var ids []string
	for _, r := range team.List(tasks, tx.Branch(team.Current(tx)), reviewingOf+review.Proposal, state.Range{}) {
		askedOfOthers := r.Assignee != tx.Actor.Name() && r.Created.By == tx.Actor.Name()
		if r.requireHolder(tx) == nil || r.claimRefusal(tx) == nil && !askedOfOthers {
			ids = append(ids, r.id())
		}
	}
	return ids, nil
}

// Answer completes the [Requests] that a review answers, and tells those who made them.
func Answer(tx *state.Tx, review Review) ([]string, error) {
	if err := cmp.Or(team.CheckName("proposal", review.Proposal), team.CheckName("review", review.ID)); err != nil {
		return nil, err
	}
	ids, err := Requests(tx, review)
	v := tx.Branch(team.Current(tx))
	for _, id := range ids {
		team.Begin(tx, v)
		r, _ := find(v, id)
		emit(v, reviewedEvent, change{ID: id, Other: review.ID})
		r.complete(tx, v)
		talk.Notify(tx, v, r.Created.By, id, id+" is done: "+review.ID+" reviews "+review.Proposal+". Read it with ledger_show.")
	}
	return ids, err
}
