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

	"ledger-mcp/kernel"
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
	// Merge places p on a commit, or on nothing for "", as a landing does. The result is zero if p does not fit.
	Merge(onto string, p *patch.Patch) (Merged, error)
	// Remerge returns the tree that merging some commits gives, or "" if they conflict.
	Remerge(parents []string) (tree string, err error)
	// IsAncestor reports whether a commit is in the history of another, which may not be at hand.
	IsAncestor(commit, of string) (bool, error)
	// Earlier returns the history of start, oldest first. It may leave
	// out what is in the history of all the bases, any of which may be "" or not at hand.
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
	byID  map[string]*Commit
	// followsStart has From, and the commits of the range that have it in their history.
	followsStart map[string]bool
	matches      map[*Commit][]match
	usedBy       map[string]string // a commit's id, by its proposal's digest
	reached      map[*Commit]bool
}

// Run returns a finding for each commit, oldest first, with a merge after the commits that it brings in.
func Run(r Range) ([]Finding, error) {
	a := &auditor{
		Range: r, byID: map[string]*Commit{}, followsStart: map[string]bool{r.From: true},
		usedBy: map[string]string{}, reached: map[*Commit]bool{},
	}
	for _, c := range r.Commits {
		a.byID[c.ID] = c
		a.followsStart[c.ID] = slices.ContainsFunc(c.Parents, func(id string) bool { return a.followsStart[id] })
	}
	if len(r.Commits) > 0 && !slices.ContainsFunc(r.Commits, a.leavesRange) {
		return nil, fault.Invalid("Start at a commit of the branch that the others are for.", "%.12s and %.12s have no history in common", r.From, r.To)
	}
	err := a.putInForce(r.Policy)
	if err != nil {
		return nil, err
	}
	if a.matches, err = a.matchAll(r.Commits, nil); err != nil {
		return nil, err
	}
	if err := a.noteEarlierUses(); err != nil {
		return nil, err
	}
	var line []*Commit
	for c := a.byID[r.To]; c != nil; c = a.byID[c.parent()] {
		line = append(line, c)
	}
	findings := make([]Finding, 0, len(r.Commits))
	for _, c := range slices.Backward(line) {
		found, err := a.advance(c)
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

// advance judges the next commit of the first-parent line, after any that it merges, and takes over its policy if all pass.
func (a *auditor) advance(c *Commit) ([]Finding, error) {
	side := a.reach(nil, c)
	side = side[:len(side)-1]
	var findings []Finding
	moved := a.movedByMerge(c, side)
	for _, merged := range side {
		f, err := a.judge(merged, nil, moved)
		if err != nil {
			return nil, err
		}
		findings = append(findings, f)
	}
	f, err := a.judge(c, side, nil)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(findings, func(f Finding) bool { return f.Status == Failed }); i >= 0 {
		f.need(NeedMerge, "it merges %.12s, which fails", findings[i].Commit)
	}
	if f.Status != Failed {
		err = a.takePolicy(c, &f)
	}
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

// judge judges one commit by the rules in force, as if it also changed the files in moved.
func (a *auditor) judge(c *Commit, side []*Commit, moved []string) (f Finding, err error) {
	files := append(c.files(), moved...)
	switch {
	case c.repeatsAFile():
		f.need(NeedContent, "its tree is malformed: it lists a file twice, or out of order")
	case c.isMerge():
		f, err = a.judgeMerge(c, side)
	case len(c.Changes) == 0:
		f.Status = Empty
	case len(a.matches[c]) > 0:
		f = a.judgeBest(c, moved)
		// Anyone can propose the change that a bot has committed.
		if f.Status == Failed && len(c.named) == 0 && a.rules.Frees(files) {
			f.passUnreviewed()
		}
	case a.rules.Frees(files):
		f.passUnreviewed()
		f.warn("the policy frees its files: nobody reviewed it, and no check ran")
	default:
		a.explainMismatch(c, &f)
	}
	f.Commit, f.Subject = c.ID, c.subject
	if f.Status == Failed {
		a.exempt(c, files, &f)
	}
	return f, err
}

// judgeBest judges each way in which proposals make c, and returns the one that lacks least.
func (a *auditor) judgeBest(c *Commit, moved []string) Finding {
	var best Finding
	for i, m := range a.matches[c] {
		f := Finding{Status: Passed}
		for _, s := range m {
			proposal := s.proposal.report()
			e := policy.Evidence{Proposal: *proposal, ChangeID: a.Evidence.changeID, Files: slices.Concat(s.files, moved), Tree: c.Tree, Committed: true}
			for _, it := range a.Evidence.bearingOn(s.proposal) {
				e.Reports = append(e.Reports, it.report())
			}
			f.add(proposal, a.rules.Judge(e), a.Evidence)
			if other := a.usedBy[proposal.Digest]; other != "" {
				f.need(NeedUnused, "%s has already made the commit %.12s; propose the change again", proposal.ID, other)
			}
		}
		if i == 0 || len(f.Missing) <= len(best.Missing) {
			best = f
		}
	}
	a.use(c, a.matches[c])
	return best
}

// explainMismatch says why no proposal makes c.
func (a *auditor) explainMismatch(c *Commit, f *Finding) {
	for _, digest := range c.named {
		if a.Evidence.proposal(digest) == nil {
			f.need(policy.NeedProposal, "the evidence has no whole copy of %s, which it names; whoever landed it runs `ledger-mcp sync`", kernel.IDOf(digest))
		}
	}
	switch {
	case c.changesSubmodule():
		f.need(NeedContent, "it changes a submodule, which no proposal can; that takes an exempt signer, or a rule that frees the path")
	case len(c.named) == 0:
		f.need(policy.NeedProposal, "no proposal makes this change")
	case len(c.named) > 1 && f.Status != Failed:
		f.need(NeedContent, "its change is not what the %d proposals that it names make together", len(c.named))
	case f.Status != Failed:
		f.need(NeedContent, "its change is not the one that %s seals", kernel.IDOf(c.named[0]))
	}
}

// exempt passes a failed commit that an exempt signer signed. That never stands
// in for a signoff, since an agent can sign with any key that needs no touch.
func (a *auditor) exempt(c *Commit, files []string, f *Finding) {
	switch name := a.rules.ExemptName(c.signer()); {
	case name == "":
	case a.rules.Requires(files).Signoff:
		f.need(policy.NeedSignoff, "%s signed it and is exempt, but these files need a proposal with a signoff", name)
	default:
		f.passUnreviewed()
		f.Exempt = name
	}
}
