package audit

import (
	"errors"
	"maps"
	"slices"

	"ledger-mcp/kernel/patch"
)

// A step is a proposal as it was replayed, and the files that it then changed.
type step struct {
	proposal *item
	files    []string
}

// A replay is a commit with the contents of the files that it changes, other than submodules. Nil is no file.
type replay struct {
	*Commit
	before, after map[string]*patch.File
}

// load reads what some commits change, in one go.
func load(repo Repo, commits []*Commit) ([]replay, error) {
	var ids []string
	contents := map[string]string{}
	for _, c := range commits {
		for _, change := range c.Changes {
			for _, id := range []string{change.Old.Blob, change.New.Blob} {
				if _, listed := contents[id]; !listed && id != "" && !change.isOfSubmodule() {
					ids, contents[id] = append(ids, id), ""
				}
			}
		}
	}
	blobs, err := repo.Blobs(ids)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		contents[id] = string(blobs[i])
	}
	file := func(v Version) *patch.File {
		if v.Blob == "" {
			return nil
		}
		return &patch.File{Data: contents[v.Blob], Mode: v.Mode}
	}
	replays := make([]replay, len(commits))
	for i, c := range commits {
		r := replay{c, map[string]*patch.File{}, map[string]*patch.File{}}
		for _, change := range c.Changes {
			if !change.isOfSubmodule() {
				r.before[change.Name], r.after[change.Name] = file(change.Old), file(change.New)
			}
		}
		replays[i] = r
	}
	return replays, nil
}

func (r replay) balance() (sum patch.Balance) {
	text := func(f *patch.File) string {
		if f == nil {
			return ""
		}
		return f.Data
	}
	for name, before := range r.before {
		sum += patch.BalanceOf(text(before), text(r.after[name]))
	}
	return sum
}

// madeBy replays proposals on the commit's parent, in each of the given orders,
// and returns the first that gives exactly the commit's tree. Git is asked only
// for what cannot be settled in memory, such as a three-way merge.
func (r replay) madeBy(repo Repo, orders ...[]*item) ([]step, error) {
	if r.changesSubmodule() {
		return nil, nil
	}
	for _, proposals := range orders {
		if steps := r.inMemory(proposals); steps != nil {
			return steps, nil
		}
	}
	for _, proposals := range orders {
		if steps, err := r.byMerging(repo, proposals); steps != nil || err != nil {
			return steps, err
		}
	}
	return nil, nil
}

// partlyMadeBy replays proposals on just the files that they name. If they give those as the
// commit has them, it also returns the commit's other files.
func (r replay) partlyMadeBy(proposals []*item) (steps []step, rest []string) {
	part := replay{r.Commit, map[string]*patch.File{}, map[string]*patch.File{}}
	for _, proposal := range proposals {
		for _, name := range proposal.patch.Names() {
			if before, loaded := r.before[name]; loaded {
				part.before[name], part.after[name] = before, r.after[name]
			}
		}
	}
	return part.inMemory(proposals), slices.DeleteFunc(r.files(), func(name string) bool {
		_, replayed := part.before[name]
		return replayed
	})
}

var errNotLoaded = errors.New("the commit does not change this file")

// inMemory applies each hunk at its line if the parent is its base, and otherwise
// at the one place where its context fits. What an index line says plays no part.
func (r replay) inMemory(proposals []*item) (steps []step) {
	files := maps.Clone(r.before)
	for i, proposal := range proposals {
		names := proposal.patch.Names()
		read := func(name string) (*patch.File, error) {
			file, loaded := files[name]
			if !loaded && slices.Contains(names, name) { // any other name is a folder above one of them
				return nil, errNotLoaded
			}
			return file, nil
		}
		apply := proposal.patch.ApplyToBase
		if i > 0 || proposal.patch.Base == "" || proposal.patch.Base != r.parent() {
			apply = proposal.patch.WithoutIndex().Apply
		}
		changes, err := apply(read)
		if err != nil {
			return nil
		}
		for _, change := range changes {
			files[change.Name] = change.New
		}
		steps = appendStep(steps, proposal, changes)
	}
	if !maps.EqualFunc(files, r.after, func(a, b *patch.File) bool { return a == b || a != nil && b != nil && *a == *b }) {
		return nil
	}
	return steps
}

// byMerging places the proposals as a landing does.
func (r replay) byMerging(repo Repo, proposals []*item) (steps []step, err error) {
	result := Merged{Commit: r.parent()}
	for _, proposal := range proposals {
		if result, err = repo.Merge(result.Commit, proposal.patch); err != nil || result.Tree == "" {
			return nil, err
		}
		steps = appendStep(steps, proposal, result.Changes)
	}
	if result.Tree != r.Tree {
		return nil, nil
	}
	return steps, nil
}

// appendStep leaves out a proposal whose change was there already, since it has no part in the commit.
func appendStep(steps []step, proposal *item, changes []patch.Change) []step {
	if len(changes) == 0 {
		return steps
	}
	s := step{proposal: proposal}
	for _, change := range changes {
		s.files = append(s.files, change.Name)
	}
	return append(steps, s)
}
