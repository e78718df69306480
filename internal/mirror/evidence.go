package mirror

import (
	"context"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// findCommitted works out which private proposals are the evidence of a commit, and so due to the policy's mirror.
//
// One that was minted under that mirror is due once it has landed, while a branch has its commit or the target
// has its change, so that an undone commit stays private. One from before is due only if its commit is on the
// target, and its receipt then says so, since it must still go to no other mirror and keep its revisions private.
func (p *plan) findCommitted(ctx context.Context, repo Repo) error {
	var older []string
	for _, row := range p.own {
		route, proposal := p.routes[row.ID], p.inbox.Graph().Find(row.ID)
		if proposal == nil || proposal.Landing == nil || !p.awaitsCommit(row.ID) {
			continue
		}
		commits := commitsOf(proposal)
		underMirror, asCommit := route == ledger.OnCommit, len(commits) > 0
		if underMirror && slices.Contains(row.Dirs, p.ledger.MirrorDir(repo.mirrorName())) {
			p.committed[row.ID] = true
			continue
		}
		if !asCommit && (!underMirror || !proposal.MayLand()) {
			continue
		}
		entry, report := p.ledger.Open(row)
		if entry == nil {
			return report.Err()
		}
		var due bool
		var err error
		if underMirror && asCommit {
			due, err = repo.IsOnABranch(ctx, entry, commits)
		}
		if !due && err == nil {
			due, err = repo.TargetHas(ctx, entry)
		}
		switch {
		case err == nil && due:
			p.committed[row.ID] = true
			if !underMirror {
				older, p.routes[row.ID] = append(older, row.ID), ledger.OnCommit
			}
		case err != nil || asCommit:
			p.offTarget = append(p.offTarget, row)
		}
	}
	return p.ledger.Reroute(ledger.OnCommit, older...)
}

// awaitsCommit reports whether an entry is private, and no person has said that it must stay so even as evidence.
func (p plan) awaitsCommit(id string) bool {
	route := p.routes[id]
	return route == ledger.OnCommit || route == ledger.InDoubt || route == ledger.Stays && !p.overruled[id]
}

// commitsOf returns those that trusted records say a proposal has landed as.
func commitsOf(proposal *rounds.Proposal) (commits []string) {
	for _, r := range proposal.Records {
		if r.Type != kernel.Landing || r.Signer.Status != kernel.Trusted {
			continue
		}
		if commit := r.Details.Map()[kernel.DetailCommit]; commit != "" {
			commits = append(commits, commit)
		}
	}
	return commits
}

// dueAsEvidence is [plan.due] for the policy's mirror. That also gets each committed proposal, and the rejections before it.
func (p plan) dueAsEvidence(there []sighting) (due, kept []ledger.Row) {
	sent := map[string]bool{}
	for _, f := range there {
		sent[f.Digest] = true
	}
	isUnsentLanding := func(r *kernel.Report) bool { return r.Type == kernel.Landing && !sent[r.Digest] }
	held, released, history := p.heldBack(sent), map[string]bool{}, map[string]bool{} // by id
	for _, row := range p.own {
		switch route, proposal := p.routes[row.ID], p.inbox.Graph().Find(row.ID); {
		case proposal == nil, held[row.ID]:
		case route == ledger.OwnRemote && len(commitsOf(proposal)) == 0:
			released[row.ID] = true
		case route == ledger.Leaves && len(commitsOf(proposal)) > 0:
			released[row.ID] = true // The audit needs it, even if it revises a proposal of another mirror.
		case route == ledger.OwnRemote, p.committed[row.ID]:
			released[row.ID] = true
			if !sent[row.Digest] || slices.ContainsFunc(proposal.Records, isUnsentLanding) {
				p.addHistory(history, row)
			}
		}
	}
	// These go first, so that they are there once the landing's record is.
	for _, row := range slices.Concat(p.own, p.records) {
		if history[row.ID] && !sent[row.Digest] {
			due = append(due, row)
		}
	}
	usual, doubtful := p.due(there, released)
	due = append(due, slices.DeleteFunc(usual, func(row ledger.Row) bool { return history[row.ID] })...)
	return due, slices.DeleteFunc(slices.Concat(p.offTarget, doubtful), func(row ledger.Row) bool { return sent[row.Digest] })
}

// heldBack returns the ids of the unsent proposals for teammates that must not go yet: each is
// withdrawn, or has a standing rejection that would stay here, so that they could land it over that.
func (p plan) heldBack(sent map[string]bool) map[string]bool {
	held, rejections := map[string]bool{}, map[string][]*kernel.Report{}
	for _, row := range p.own {
		if p.routes[row.ID] != ledger.OwnRemote || row.Kind != kernel.Proposal || sent[row.Digest] {
			continue
		}
		if change := p.changeOf(row); change != nil && len(commitsOf(change.Proposal)) == 0 {
			held[row.ID], rejections[row.ID] = change.Withdrawal != nil, change.Rejections
		}
	}
	staysHere := func(r *kernel.Report) bool { return !sent[r.Digest] && (p.awaitsCommit(r.Target) || held[r.Target]) }
	for grown := true; grown; {
		grown = false
		for id, standing := range rejections {
			if !held[id] && slices.ContainsFunc(standing, staysHere) {
				held[id], grown = true, true
			}
		}
	}
	return held
}

// changeOf returns nil for a proposal that cannot be read. Sending it fails on the same, and says why.
func (p plan) changeOf(proposal ledger.Row) *ledger.Change {
	entry, report := p.ledger.Open(proposal)
	if entry == nil {
		return nil
	}
	change, _ := p.inbox.Change(entry, report)
	return change
}

// addHistory adds to ids the rejections of a proposal's forerunners, with their
// reviewers' later reviews and their dismissals. The forerunners themselves stay.
func (p plan) addHistory(ids map[string]bool, proposal ledger.Row) {
	change := p.changeOf(proposal)
	if change == nil {
		return
	}
	var reviews, records []*kernel.Report
	for _, earlier := range change.Forerunners {
		if p.awaitsCommit(earlier.ID) {
			reviews, records = append(reviews, earlier.Reviews...), append(records, earlier.Records...)
		}
	}
	for _, rejection := range reviews {
		if rejection.Verdict != kernel.Reject {
			continue
		}
		ids[rejection.ID] = true
		for _, review := range reviews {
			ids[review.ID] = ids[review.ID] || review.From == rejection.From && review.After(rejection.Header)
		}
		for _, record := range records {
			ids[record.ID] = ids[record.ID] || record.Type == kernel.Dismissal && record.Details.Map()[kernel.DetailReview] == rejection.Digest
		}
	}
}
