package worktree

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"ledger-mcp/kernel/patch"
)

// Project is a work tree on which patches land.
type Project struct {
	Root  string
	Store string // holds each landing's receipt until the journal has it
	Home  string // guarded, like Store, should it lie inside Root
}

// Plan works out what landing p would do now, or why it could not. It writes
// nothing, so it refuses if a landing that was cut short is in the way.
func (w Project) Plan(ctx context.Context, p *patch.Patch) (Plan, error) {
	t, err := w.lockToRead(ctx)
	if err != nil {
		return Plan{}, err
	}
	defer t.close()
	cut, err := t.interrupted()
	if err != nil {
		return Plan{}, err
	}
	plan, err := w.plan(ctx, t.files, p)
	if cut != nil && !cut.Whole {
		if cut.touches(slices.Concat(p.Files(), plan.Files())) {
			return Plan{}, cut.Err()
		}
	}
	return plan, err
}

// Land writes all of p or none of it. Landings on one work tree take turns,
// across processes, and each first recovers one that was cut short. Within its
// turn, and just before writing, Land calls allow, whose error stops it; allow
// must not wait for a person. Once p has landed, its receipt is among [Project.Receipts].
func (w Project) Land(ctx context.Context, p *patch.Patch, allow func(Plan) (Receipt, error)) (Plan, error) {
	t, err := w.lockToWrite(ctx)
	if err != nil {
		return Plan{}, err
	}
	defer t.close()
	plan, err := w.plan(ctx, t.files, p)
	if err != nil || len(plan.Changes) == 0 {
		return plan, err
	}
	receipt, err := allow(plan)
	if err != nil {
		return plan, err
	}
	receipt.Key = newReceiptKey()
	note, err := json.Marshal(receipt)
	if err != nil {
		return plan, err
	}
	undo := t.undo()
	undo.Marks = w.marksIfGitWorks
	return plan, undo.Apply(ctx, plan.writes, note)
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}
