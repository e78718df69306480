package audit

import (
	"maps"
	"slices"
)

// judgeMerge passes a merge whose tree is what merging its parents gives.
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
		case a.misplaced[c.ID] != "":
			f.need(NeedMerge, "it takes %q for a renamed file, and so gives it edits that nobody reviewed there; land the change on the target instead", a.misplaced[c.ID])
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

// decidedBy returns the files that a merge does not just take from the one side
// that changed them: those that are as in no parent, and those in which it overrides a side's change.
func (a *auditor) decidedBy(merge *Commit) ([]string, error) {
	diffs, decided, err := a.compareWithParents(merge)
	if err != nil {
		return nil, err
	}
	sides, err := a.sidesOf(merge)
	if err != nil {
		return nil, err
	}
	for i, side := range sides {
		changed := map[string]bool{}
		for _, c := range side {
			for _, change := range c.Changes {
				changed[change.Name] = true
			}
		}
		for _, change := range diffs[i] {
			if changed[change.Name] {
				decided[change.Name] = true
			}
		}
	}
	return slices.Collect(maps.Keys(decided)), nil
}

// sidesOf returns, for each parent of a merge, the commits in its history that not all the parents have, oldest first.
func (a *auditor) sidesOf(merge *Commit) (sides [][]*Commit, _ error) {
	parents, sidesWith := map[string]bool{}, map[string]int{}
	for _, parent := range merge.Parents {
		parents[parent] = true
	}
	for _, parent := range merge.Parents {
		side, err := a.Repo.Earlier(parent, parents)
		if err != nil {
			return nil, err
		}
		for _, c := range side {
			sidesWith[c.ID]++
		}
		sides = append(sides, side)
	}
	for i, side := range sides { // Branches that have merged each other have several last commits in common.
		sides[i] = slices.DeleteFunc(side, func(c *Commit) bool { return sidesWith[c.ID] == len(sides) })
	}
	return sides, nil
}

// compareWithParents returns what a merge changes from each of its parents, and the files in which it differs from all of them.
func (a *auditor) compareWithParents(merge *Commit) (diffs [][]Change, blended map[string]bool, _ error) {
	diffs = [][]Change{merge.Changes}
	for _, parent := range merge.Parents[1:] {
		changes, err := a.Repo.Changes(merge.ID, parent)
		if err != nil {
			return nil, nil, err
		}
		diffs = append(diffs, changes)
	}
	counts, blended := map[string]int{}, map[string]bool{}
	for _, change := range slices.Concat(diffs...) {
		counts[change.Name]++
		if counts[change.Name] == len(diffs) {
			blended[change.Name] = true
		}
	}
	return diffs, blended, nil
}
