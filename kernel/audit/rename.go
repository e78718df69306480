package audit

import "slices"

// followRenames fills in a.moved and a.misplaced.
//
// A merge carries one side's edits of a file to the name that the other side has given it, so the rules
// for that name must hold for those edits. Git only guesses at renames, by content, so a commit must really
// have made the rename. Either that commit or the edits must arrive along with the merge, since only then are they judged.
// Until the first-parent line joins the range's start, all of it arrives together.
func (a *auditor) followRenames(line []arrival) error {
	arriving := map[string]bool{}
	for _, next := range line {
		for _, c := range append(slices.Clip(next.side), next.commit) {
			arriving[c.ID] = true
			if !c.isMerge() || c == next.commit && a.addsExactly(c, next.side) {
				continue
			}
			if err := a.followMerge(c, arriving); err != nil {
				return err
			}
		}
		if a.followsStart[next.commit.ID] {
			clear(arriving)
		}
	}
	return nil
}

// followMerge looks at a merge from each parent. From one whose edit was carried, the edited file is gone, and a new one is as in no parent.
func (a *auditor) followMerge(merge *Commit, arriving map[string]bool) error {
	diffs, blended, err := a.compareWithParents(merge)
	if err != nil {
		return err
	}
	for i, changes := range diffs {
		var carried []string
		gone := map[string]bool{}
		for _, change := range changes {
			gone[change.Name] = change.deletes()
			if change.adds() && blended[change.Name] {
				carried = append(carried, change.Name)
			}
		}
		if len(carried) == 0 {
			continue
		}
		sides, err := a.sidesOf(merge)
		if err != nil {
			return err
		}
		editsArrive := true
		for _, c := range sides[i] {
			if slices.ContainsFunc(append(c.files(), a.moved[c.ID]...), func(name string) bool { return gone[name] }) {
				editsArrive = editsArrive && arriving[c.ID]
				if arriving[c.ID] {
					a.moved[c.ID] = append(a.moved[c.ID], carried...)
				}
			}
		}
		renamedBy := renames(gone, slices.Concat(slices.Delete(sides, i, i+1)...))
		for _, name := range carried {
			if by := renamedBy[name]; by == "" || !arriving[by] && !editsArrive {
				a.misplaced[merge.ID] = name
			}
		}
	}
	return nil
}

// renames follows some files through commits, which are oldest first. It returns the names
// that they may have been given, each with the id of the commit that added it and deleted an earlier one.
func renames(files map[string]bool, commits []*Commit) map[string]string {
	renamedBy := map[string]string{}
	deletesOne := func(ch Change) bool { return ch.deletes() && (files[ch.Name] || renamedBy[ch.Name] != "") }
	for _, c := range commits {
		if c.isMerge() || !slices.ContainsFunc(c.Changes, deletesOne) {
			continue
		}
		for _, change := range c.Changes {
			if change.adds() {
				renamedBy[change.Name] = c.ID
			}
		}
	}
	return renamedBy
}
