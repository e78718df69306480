package mirror

import (
	"slices"
	"time"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// dueAsEvidence is [plan.due] for the policy's mirror. That also gets each committed
// proposal that was minted under the policy, and the rejections before it.
// A committed one from before the policy is kept, for a person to decide.
func (p plan) dueAsEvidence(there []sighting, repo Repo) (due, kept []ledger.Row) {
	sent := map[string]bool{}
	for _, f := range there {
		sent[f.Digest] = true
	}
	released, history := map[string]bool{}, map[string]bool{} // by id
	for _, row := range p.own {
		proposal := p.inbox.Graph().Find(row.ID)
		if proposal == nil {
			continue
		}
		landing := commitRecord(proposal)
		switch route := p.routes[row.ID]; {
		case route == ledger.OwnRemote:
			released[row.ID] = true
		case landing == nil:
		case route == ledger.Leaves: // The audit needs it, even if it revises a proposal of another mirror.
			released[row.ID] = true
		case route == ledger.OnCommit:
			released[row.ID] = true
			if !sent[landing.Digest] || !sent[row.Digest] {
				p.addHistory(history, row)
			}
		case route == ledger.Stays && !p.overruled[row.ID] && !sent[row.Digest] && madeSince(landing, repo.AllowedAt):
			kept = append(kept, row)
		}
	}
	// These go first, so that they are there once the landing's record is.
	for _, row := range slices.Concat(p.own, p.records) {
		if history[row.ID] && !sent[row.Digest] {
			due = append(due, row)
		}
	}
	usual, doubtful := p.due(there, released)
	return append(due, slices.DeleteFunc(usual, func(row ledger.Row) bool { return history[row.ID] })...), append(kept, doubtful...)
}

func madeSince(r *kernel.Report, t time.Time) bool {
	made, err := time.Parse(time.RFC3339, r.CreatedAt)
	return err == nil && !made.Before(t)
}

// commitRecord returns the first trusted record that p has landed as a commit, or nil.
func commitRecord(p *rounds.Proposal) *kernel.Report {
	for _, record := range p.Records {
		if record.Type == kernel.Landing && record.Signer.Status == kernel.Trusted && record.Details.Map()[kernel.DetailCommit] != "" {
			return record
		}
	}
	return nil
}

// addHistory adds to ids the rejections of a proposal's forerunners, with their
// reviewers' later reviews and their dismissals. The forerunners themselves stay.
func (p plan) addHistory(ids map[string]bool, proposal ledger.Row) {
	entry, report := p.ledger.Open(proposal)
	if entry == nil {
		return // Sending the proposal fails on the same, and says why.
	}
	change, err := p.inbox.Change(entry, report)
	if err != nil {
		return
	}
	var reviews, records []*kernel.Report
	for _, earlier := range change.Forerunners {
		if p.routes[earlier.ID] == ledger.OnCommit {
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
