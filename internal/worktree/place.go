package worktree

import (
	"context"
	"errors"
	"path"
	"slices"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/patch"
)

// place returns the changes that p makes to the work tree at root, and the
// names of those that took a merge.
func place(ctx context.Context, root string, work reader, p *patch.Patch) (changes []patch.Change, merged []string, err error) {
	if err := p.Landable(); err != nil {
		return nil, nil, err
	}
	work.checkout.expectLinks(p)
	// Nearly always the files are the very ones that p was made from, and git is not needed.
	if p.Base != "" && p.MadeFrom(work.read) {
		changes, err = p.ApplyToBase(work.read)
		if err == nil && !slices.ContainsFunc(changes, movesBetweenFolders) && !slices.ContainsFunc(p.Names(), work.lacksFolderOf) {
			return changes, nil, nil
		}
	}
	if p.Base != "" {
		changes, merged, err = placeByBase(ctx, root, work, p)
		if !errors.Is(err, errNoBase) {
			return changes, merged, err
		}
	}
	changes, err = p.Apply(work.read)
	return changes, nil, err
}

// lacksFolderOf reports whether a name that has been read is in a folder that
// is not there, perhaps because it was renamed.
func (r reader) lacksFolderOf(name string) bool {
	dir := path.Dir(name)
	return dir != "." && !r.folders[dir]
}

// placeByBase merges p into the work tree, or returns [errNoBase].
func placeByBase(ctx context.Context, root string, work reader, p *patch.Patch) ([]patch.Change, []string, error) {
	r, err := openForBase(ctx, root)
	if err != nil {
		return nil, nil, err
	}
	defer r.close()
	v, err := r.versions(ctx, p.Base, p)
	if err != nil {
		return nil, nil, err
	}
	o := r.newOurSide(v, work)
	if err := o.add(ctx, p.Names()); err != nil {
		return nil, nil, err
	}
	o.dropOtherSpellings()
	if !slices.ContainsFunc(v.proposed, func(c patch.Change) bool { return c.New == nil || !same(o.files[c.Name], c.New) }) {
		return nil, nil, nil // Each file is as proposed. One that is gone may only have been renamed.
	}
	renames := o.mayMeetRenames()
	if !renames && !slices.ContainsFunc(p.Names(), o.changed) {
		changes, err := p.ApplyToBase(work.read)
		return changes, nil, err
	}
	result, err := o.mergeProposal(ctx, renames)
	if git.ExitCode(err) > 0 && r.partial() { // It lacks files that git needs to look for renames.
		return nil, nil, errNoBase
	}
	if result == nil || err != nil {
		return nil, nil, err
	}
	// Applying the result as a patch keeps each file's line endings, and refuses unsafe paths.
	changes, err := result.ApplyToBase(work.read)
	if err != nil {
		return nil, nil, err
	}
	return changes, o.merged(changes), o.checkShown(changes)
}

// merged names the files among changes that had also changed since the base.
func (o *ourSide) merged(changes []patch.Change) []string {
	var merged []string
	for _, c := range changes {
		if c.New != nil && (o.changed(c.Name) || c.Source != "" && o.changed(c.Source)) {
			merged = append(merged, patch.Label(c.Name))
		}
	}
	return merged
}

// mayMeetRenames reports whether a rename could decide the merge: a file or
// folder that the proposal needs is gone, or the proposal moves a file.
func (o *ourSide) mayMeetRenames() bool {
	return slices.ContainsFunc(o.v.proposed, func(c patch.Change) bool {
		for name := c.Name; o.work.lacksFolderOf(name); name = path.Dir(name) {
			if o.v.folders[path.Dir(name)] {
				return true
			}
		}
		return c.Old != nil && o.files[c.Name] == nil || movesBetweenFolders(c)
	})
}

// mergeProposal returns the patch from the work tree to its merge with the
// proposal, or nil if that changes nothing.
func (o *ourSide) mergeProposal(ctx context.Context, renames bool) (*patch.Patch, error) {
	if renames {
		if err := o.addIndex(ctx); err != nil {
			return nil, err
		}
	}
	for {
		result, conflicts, err := o.repo.merge(ctx, o.v, o.snapshot)
		if err != nil {
			return nil, err
		}
		// A rename may lead to a file that came from the index. Merge again with
		// the work tree's version, which may have edits that are not staged.
		unread := o.unread(result, conflicts)
		switch {
		case len(unread) > 0:
			if err := o.add(ctx, unread); err != nil {
				return nil, err
			}
		case len(conflicts) > 0:
			return nil, &ConflictError{conflicts}
		default:
			return result, nil
		}
	}
}

// unread returns the files that a merge reached and that only the index gave.
func (o *ourSide) unread(result *patch.Patch, conflicts []Conflict) []string {
	reached := map[string]bool{}
	if result != nil {
		for _, label := range result.Files() {
			reached[label] = true
		}
	}
	for _, c := range conflicts {
		reached[c.File] = true
	}
	var names []string
	for name, f := range o.stored {
		if _, read := o.files[name]; !read && f.mode != absent && reached[patch.Label(name)] {
			names = append(names, name)
		}
	}
	return names
}

// checkShown refuses a merge that does what the diff does not show. The base is
// the author's choice, so a diff could otherwise copy a file that only the base
// has, or remove a folder by making a file of its name.
func (o *ourSide) checkShown(changes []patch.Change) error {
	var drift []string
	written, removed := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		written[c.Name], removed[c.Name] = c.New != nil, c.New == nil
		if _, named := o.v.base[c.Name]; c.New == nil && !named {
			drift = append(drift, inTheWay(c.Name))
		}
	}
	for _, c := range o.v.proposed {
		if c.Source != "" && written[c.Name] && o.files[c.Name] == nil && o.changed(c.Source) && !removed[c.Source] {
			drift = append(drift, patch.Label(c.Name)+" (its source "+patch.Label(c.Source)+" has changed)")
		}
	}
	if len(drift) > 0 {
		return patch.Drift(drift)
	}
	return nil
}

func inTheWay(name string) string { return patch.Label(name) + " (is in the way of a new file)" }
