package audit

import (
	"maps"
	"slices"
)

// judgeMerge passes a merge whose tree is what merging its parents gives. Side
// has the commits that it brings in, oldest first, if those are known.
func (a *auditor) judgeMerge(c *Commit, side []*Commit) (Finding, error) {
	f := Finding{Status: Merge}
	if !a.addsExactly(c, side) {
		switch tree, err := a.Repo.Remerge(c.Parents); {
		case err != nil:
			return f, err
		case tree == "":
			f.need(NeedMerge, "its parents conflict, and nobody reviewed how that was resolved; land the change on the target instead")
		case tree != c.Tree:
			f.need(NeedMerge, "it has an edit of its own: its tree is not what merging its parents gives")
		}
	}
	isParents := func(id string) bool { return a.byID[id] != nil && a.byID[id].Tree == c.Tree }
	if f.Status == Merge && len(a.rules.Checks) > 0 && len(c.Changes) > 0 && !slices.ContainsFunc(c.Parents, isParents) {
		f.warn("no check ran on the merged tree")
	}
	return f, nil
}

// addsExactly settles the usual merge without git: side is a straight line, cut
// from the history of the first parent, and the merge changes just the files
// that side does, from and to the same versions.
func (a *auditor) addsExactly(merge *Commit, side []*Commit) bool {
	if len(merge.Parents) != 2 || len(side) == 0 || !a.followsStart[merge.parent()] || slices.ContainsFunc(side, (*Commit).isMerge) {
		return false
	}
	net := map[string]Change{}
	for _, c := range side {
		for _, change := range c.Changes {
			if earlier, again := net[change.Name]; again {
				change.Old = earlier.Old
			}
			net[change.Name] = change
		}
	}
	maps.DeleteFunc(net, func(_ string, change Change) bool { return change.Old == change.New })
	return len(net) == len(merge.Changes) && !slices.ContainsFunc(merge.Changes, func(change Change) bool { return net[change.Name] != change })
}

// movedByMerge returns the files that a merge changes and its side never named,
// as when the target has renamed one. The rules for those hold for the side too.
func (a *auditor) movedByMerge(merge *Commit, side []*Commit) []string {
	if len(side) == 0 || !a.followsStart[merge.parent()] {
		return nil
	}
	named := map[string]bool{}
	for _, c := range side {
		for _, change := range c.Changes {
			named[change.Name] = named[change.Name] || !c.isMerge()
		}
	}
	return slices.DeleteFunc(merge.files(), func(name string) bool { return named[name] })
}
