package skills

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
)

// A Step is what an install or a removal does to one copy.
type Step struct {
	Name   string         `json:"name"`
	Path   string         `json:"path"`
	Action clients.Action `json:"action"`
	// Omitted counts the upstream files of the skill that are not installed.
	Omitted int `json:"omitted,omitzero"`
	// Grants are the lines of its front matter that switch off a client's prompts.
	Grants []string `json:"grants,omitzero"`

	receipt Receipt
	changes []tree.Change
}

// A Consent asks a person whether an item may have its grants, and returns a refusal unless they agree.
type Consent func(name string, grants []string) error

// Install puts the named items, whole and as pinned, into the folders that the
// clients present have in scope. If any is refused, none is installed.
func (l Library) Install(ctx context.Context, refs []string, scope clients.Scope, dryRun bool, consent Consent) ([]Step, error) {
	items, err := l.download(ctx, refs)
	if err != nil {
		return nil, err
	}
	receipts, release, err := l.hold(ctx, !dryRun)
	if err != nil {
		return nil, err
	}
	defer release()
	var steps []Step
	for _, it := range items {
		own, err := l.planItem(it, scope, receipts)
		writes := slices.ContainsFunc(own, func(s Step) bool { return s.Action == clients.Added || s.Action == clients.Updated })
		if writes && !dryRun && it.Grants != nil {
			err = consent(it.Name, it.Grants)
		}
		if err != nil {
			return nil, err
		}
		steps = append(steps, own...)
	}
	if dryRun {
		return steps, nil
	}
	return steps, l.commit(steps, receipts)
}

// planItem returns the steps that remove our copies of an item that do harm, and write the others.
func (l Library) planItem(it verified, scope clients.Scope, receipts []Receipt) (steps []Step, err error) {
	if err := l.checkName(it.Item, receipts); err != nil {
		return nil, err
	}
	dirs, harmful, err := targets(it, scope, receipts)
	if err != nil {
		return nil, err
	}
	for _, r := range receipts {
		if r.Name == it.Name && r.Origin == it.Origin && slices.Contains(harmful, r.Dir) {
			step, err := plan(r, nil, receipts)
			if err != nil {
				return nil, err
			}
			steps = append(steps, step)
		}
	}
	for _, dir := range dirs {
		r := Receipt{Name: it.Name, Type: it.Type, Origin: it.Origin, Commit: it.commit, Project: scope.Project, Dir: dir}
		step, err := plan(r, it.Content.Files, receipts)
		if err != nil {
			return nil, err
		}
		step.Omitted, step.Grants = it.Omitted, it.Grants
		steps = append(steps, step)
	}
	return steps, nil
}

// Remove takes out the copies in scope of an item that we installed. Files that
// the person added to its folder stay.
func (l Library) Remove(ctx context.Context, ref string, scope clients.Scope) ([]Step, error) {
	receipts, release, err := l.hold(ctx, true)
	if err != nil {
		return nil, err
	}
	defer release()
	var steps []Step
	for _, r := range receipts {
		if r.Project == scope.Project && (ref == r.Name || ref == r.Origin+"/"+r.Name) {
			step, err := plan(r, nil, receipts)
			if err != nil {
				return nil, err
			}
			steps = append(steps, step)
		}
	}
	if steps == nil {
		return nil, fault.New(fault.NotFound, "ledger-mcp has not installed %q here", ref).
			WithHint("Use --project for a copy in the project, and not otherwise. A skill from elsewhere is yours to remove.")
	}
	return steps, l.commit(steps, receipts)
}

// plan returns the step that makes the copy r hold files, or removes it if there are none.
func plan(r Receipt, files map[string][]byte, receipts []Receipt) (Step, error) {
	step := Step{Name: r.Name, Path: r.Path(), Action: clients.Added}
	r.Files = map[string]string{}
	for name, data := range files {
		r.Files[name] = digest.Hex(data)
	}
	step.receipt = r
	var before Receipt
	if i := slices.IndexFunc(receipts, func(old Receipt) bool { return old.Path() == r.Path() }); i >= 0 {
		before, step.Action = receipts[i], clients.Updated
	}
	if before.Origin != "" && before.Origin != r.Origin {
		return step, fault.New(Exists, "%s is installed from %s", r.Path(), before.Origin).
			WithHint("Run `ledger-mcp skill remove %s` first.", r.Name)
	}
	onDisk, err := r.read()
	if err != nil {
		return step, err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.Files)), maps.Keys(r.Files))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		old, there := onDisk[name]
		data, wanted := files[name]
		switch {
		case !there && !wanted, matches(old, r.Files[name]):
		case there && !matches(old, before.Files[name]):
			return step, fault.New(Changed, "%s has been edited since it was installed", filepath.Join(r.Dir, name)).
				WithHint("Nothing was changed. Keep your version somewhere else, delete the file, and try again.")
		case wanted:
			step.changes = append(step.changes, tree.Change{Name: name, Old: old, New: &tree.File{Data: string(data), Mode: 0o644}})
		default:
			step.changes = append(step.changes, tree.Change{Name: name, Old: old})
		}
	}
	if files == nil {
		step.Action = clients.Removed
	} else if step.changes == nil {
		step.Action = clients.Unchanged
	}
	return step, nil
}

// commit takes all of the steps or none. A new copy's receipt is saved before
// its files and any other after, so that running a killed command again ends it.
func (l Library) commit(steps []Step, before []Receipt) error {
	during, after := slices.Clone(before), slices.Clone(before)
	for _, step := range steps {
		if step.Action == clients.Added {
			during = append(during, step.receipt)
		}
		after = slices.DeleteFunc(after, func(r Receipt) bool { return r.Path() == step.Path })
		if step.Action != clients.Removed {
			after = append(after, step.receipt)
		}
	}
	if err := l.saveReceipts(during); err != nil {
		return err
	}
	for i, step := range steps {
		if err := apply(step.receipt.Dir, step.changes); err != nil {
			for _, done := range steps[:i] {
				if undoErr := apply(done.receipt.Dir, inverse(done.changes)); undoErr != nil {
					return errors.Join(err, undoErr)
				}
			}
			return errors.Join(err, l.saveReceipts(before))
		}
	}
	return l.saveReceipts(after)
}

func apply(dir string, changes []tree.Change) error {
	if changes == nil {
		return nil
	}
	t, err := tree.Make(dir, 0o777)
	if err != nil {
		return err
	}
	defer t.Close()
	return t.Apply(changes)
}

func inverse(changes []tree.Change) []tree.Change {
	var back []tree.Change
	for _, c := range changes {
		back = append(back, tree.Change{Name: c.Name, Old: c.New, New: c.Old})
	}
	return back
}
