// Package audit judges a range of git history by a repository's policy.
//
// A commit passes if replaying sealed proposals on its parent gives exactly its
// tree, and [policy.Policy.Judge] finds that they lack nothing. Trailers only say
// which proposals to try. A proposal vouches for one commit in a history.
//
// The policy is that of the range's start. Only a commit on the first-parent line
// that passes can change it, so a side branch is judged by the policy that it is
// merged under, and not by the one that it was cut from.
package audit

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/policy"
)

// Repo is what an audit asks of git. Several goroutines call it at once.
type Repo interface {
	// Policy returns the policy's files in a commit, or the refusal of one that cannot be read.
	Policy(commit string) (PolicyFiles, error)
	// Blobs returns the contents of blobs, in order.
	Blobs(ids []string) ([][]byte, error)
	// Trees returns the objects of trees, in order.
	Trees(ids []string) ([][]byte, error)
	// Changes returns what a commit changes from one of its parents.
	Changes(commit, parent string) ([]Change, error)
	// Merge places p on a commit, or on nothing for "", as a landing does. The result is zero if p does not fit.
	Merge(onto string, p *patch.Patch) (Merged, error)
	// Remerge returns the tree that merging some commits gives, or "" if they conflict.
	Remerge(parents []string) (tree string, err error)
	// IsAncestor reports whether a commit is in the history of another, which may not be at hand.
	IsAncestor(commit, of string) (bool, error)
	// Earlier returns the history of start, oldest first, since a last commit that it has in common
	// with all the bases. That is all of it if one of them is "" or not at hand.
	Earlier(start string, bases map[string]bool) ([]*Commit, error)
}

// Merged is a commit with a patch placed on it.
type Merged struct {
	// Commit is one that has Tree, on which a further patch can be placed.
	Commit, Tree string
	Changes      []patch.Change
}

// A Range is the commits in the history of To that are not in that of From, and what judges them.
type Range struct {
	From, To string
	// Commits lists parents before their children.
	Commits []*Commit
	// Policy is that of From, and is read as it stands at Now.
	Policy   PolicyFiles
	Now      time.Time
	Evidence *Evidence
	Repo     Repo
}

type auditor struct {
	Range
	// rules are the policy in force, and texts its files.
	rules *policy.Policy
	texts PolicyFiles
	// anyFailed is set once a commit of the first-parent line has failed.
	anyFailed bool
	byID      map[string]*Commit
	// followsStart has From, and the commits of the range that have it in their history.
	followsStart map[string]bool
	matches      map[*Commit][]match
	malformed    map[*Commit]bool
	// moved has, by a commit's id, the files into which merges carry its edits. misplaced
	// has, by a merge's id, a file into which it may not carry them.
	moved     map[string][]string
	misplaced map[string]string
	usedBy    map[string]string    // a commit's id, by its proposal's digest
	judged    map[string][]*Commit // by tree
	reached   map[*Commit]bool
}

// Run returns a finding for each commit, oldest first, with a merge after the commits that it brings in.
func Run(r Range) ([]Finding, error) {
	a := &auditor{
		Range: r, byID: map[string]*Commit{}, followsStart: map[string]bool{r.From: true},
		moved: map[string][]string{}, misplaced: map[string]string{},
		usedBy: map[string]string{}, judged: map[string][]*Commit{}, reached: map[*Commit]bool{},
	}
	for _, c := range r.Commits {
		a.byID[c.ID] = c
		a.followsStart[c.ID] = slices.ContainsFunc(c.Parents, func(id string) bool { return a.followsStart[id] })
	}
	if len(r.Commits) > 0 && !slices.ContainsFunc(r.Commits, a.leavesRange) {
		return nil, fault.Invalid("Start at a commit of the branch that the others are for.", "%.12s and %.12s have no history in common", r.From, r.To)
	}
	if err := a.putInForce(r.Policy); err != nil {
		return nil, err
	}
	var reading errgroup.Group
	reading.Go(func() (err error) {
		a.malformed, err = a.findMalformed()
		return err
	})
	reading.Go(func() (err error) {
		a.matches, err = a.matchAll(r.Commits, r.Evidence)
		return err
	})
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	if err := a.noteEarlierUses(); err != nil {
		return nil, err
	}
	line := a.firstParentLine()
	if err := a.followRenames(line); err != nil {
		return nil, err
	}
	findings := make([]Finding, 0, len(r.Commits))
	for _, next := range line {
		found, err := a.advance(next)
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	if len(findings) != len(r.Commits) {
		return nil, fmt.Errorf("only %d of the range's %d commits are in the history of %.12s", len(findings), len(r.Commits), r.To)
	}
	return findings, nil
}

func (a *auditor) leavesRange(c *Commit) bool {
	return slices.ContainsFunc(c.Parents, func(id string) bool { return a.byID[id] == nil })
}

// An arrival is a commit of the first-parent line, with the commits that it merges, oldest first.
type arrival struct {
	commit *Commit
	side   []*Commit
}

// firstParentLine returns the range as it arrived on the line that leads to To, oldest first.
func (a *auditor) firstParentLine() (line []arrival) {
	for c := a.byID[a.To]; c != nil; c = a.byID[c.parent()] {
		line = append(line, arrival{commit: c})
	}
	slices.Reverse(line)
	for i := range line {
		reached := a.reach(nil, line[i].commit)
		line[i].side = reached[:len(reached)-1]
	}
	return line
}

// advance judges the next commit of the first-parent line, after any that it merges, and takes over its policy if all pass.
func (a *auditor) advance(next arrival) ([]Finding, error) {
	var findings []Finding
	for _, merged := range next.side {
		f, err := a.judge(merged, nil)
		if err != nil {
			return nil, err
		}
		findings = append(findings, f)
	}
	f, err := a.judge(next.commit, next.side)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(findings, func(f Finding) bool { return f.Status == Failed }); i >= 0 {
		f.need(NeedMerge, "it merges %.12s, which fails", findings[i].Commit)
	}
	if f.Status != Failed {
		err = a.takePolicy(next.commit, &f)
	}
	a.anyFailed = a.anyFailed || f.Status == Failed
	return append(findings, f), err
}

// reach appends c to list, after those in its history that have not been reached yet.
func (a *auditor) reach(list []*Commit, c *Commit) []*Commit {
	if c == nil || a.reached[c] {
		return list
	}
	a.reached[c] = true
	for _, parent := range c.Parents {
		list = a.reach(list, a.byID[parent])
	}
	return append(list, c)
}
