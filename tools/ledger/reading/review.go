package reading

import (
	"context"
	"slices"

	"ledger-mcp/internal/check"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// ShowForReview returns what a person needs in order to review the proposal with an id, but for its diff, which [ShowChanges] has.
var ShowForReview = verb.ForPerson("proposal", showForReview)

// ForReview is a proposal as the web inbox shows it.
type ForReview struct {
	*Shown `json:",embed"`
	// Status is as [proposals.Status] gives it.
	Status string `json:"status"`
	// HeldBy has the failing files that keep it from landing, since each may be a rejection.
	HeldBy []proposals.FailedFile `json:"held_by"`
	// Rounds are its earlier revisions, itself and its later ones, oldest first.
	Rounds []Round `json:"rounds"`
	// Records are its landings and signoffs, and the dismissals that bear on it.
	Records []ShownRecord `json:"records"`
	// Checks has a row for each of the policy's.
	Checks []ShownCheck `json:"checks"`
	// Target is the branch that a policy lands on, and is empty with no policy.
	Target string `json:"target_branch,omitzero"`
	// Question is one that an agent has asked about it, and that is still open.
	Question string           `json:"question,omitzero"`
	You      proposals.Person `json:"you"`
}

// A Round is one revision of a change.
type Round struct {
	ID        string `json:"id"`
	CreatedAt string `json:"createdAt"`
	Status    string `json:"status"`
	// Reviewed is set if the person has reviewed it.
	Reviewed bool `json:"reviewed"`
}

// ShownCheck is one of the policy's checks, with the record of its latest run if it has one.
type ShownCheck struct {
	Name   string       `json:"name"`
	Passed bool         `json:"passed"`
	Record *ShownRecord `json:"record,omitzero"`
	// Output is the end of what a failed run wrote, if that was on this machine.
	Output string `json:"output,omitzero"`
}

func showForReview(ctx context.Context, c *verb.Call, id string) (*ForReview, error) {
	entry, report, err := c.Proposal(id)
	if err != nil {
		return nil, err
	}
	r := newReading(c, entry)
	defer r.close()
	shown := headingOf(entry, report)
	if err := r.addProposal(ctx, shown, report, ShowArgs{}); err != nil {
		return nil, err
	}
	shown.Diff = ""
	page := &ForReview{
		Shown: shown, Status: proposals.Status(r.change.Proposal, r.change.Rejections, len(r.heldBy) > 0),
		HeldBy: proposals.FailedFiles(r.heldBy), You: proposals.PersonOf(ctx, c),
	}
	page.addRounds(r.change)
	page.addRecords(r.change)
	// A policy that cannot be read is among the needs, and a journal that cannot is reported with the cards.
	if target, err := readiness.LikelyTarget(ctx, c); err == nil && target.Policy != nil {
		page.Target = target.Branch
		page.addChecks(c, target.Policy.Policy, r.change.Records)
	}
	asked, _ := proposals.Asked(ctx, c)
	page.Question = asked[entry.ID]
	return page, nil
}

// addRounds lists the revisions, and dates the reviews.
func (page *ForReview) addRounds(change *ledger.Change) {
	all := change.Earlier()
	slices.Reverse(all)
	for _, p := range append(all, change.Later()...) {
		page.Rounds = append(page.Rounds, Round{p.ID, p.CreatedAt, p.Status(), slices.ContainsFunc(p.Reviews, page.You.Wrote)})
	}
	written := map[string]string{}
	for _, p := range change.Graph.Proposals {
		for _, review := range p.Reviews {
			written[review.ID] = review.CreatedAt
		}
	}
	for _, reviews := range [][]ShownReview{page.Reviews, page.Earlier} {
		for i := range reviews {
			reviews[i].CreatedAt = written[reviews[i].ID]
		}
	}
}

// addRecords adds the proposal's landings and signoffs, and the dismissals of its rejections and its forerunners'.
func (page *ForReview) addRecords(change *ledger.Change) {
	for _, p := range append([]*rounds.Proposal{change.Proposal}, change.Forerunners...) {
		for _, record := range rounds.BestCopies(p.Records) {
			if record.Type == kernel.Dismissal || p == change.Proposal && (record.Type == kernel.Landing || record.Type == kernel.Signoff) {
				page.Records = append(page.Records, *recordOf(record))
			}
		}
	}
}

// addChecks says how each check stands, and what a failed one wrote.
func (page *ForReview) addChecks(c *verb.Call, p *policy.Policy, records []*kernel.Report) {
	for i, result := range readiness.LastResults(p, records) {
		row := ShownCheck{Name: result.Name, Passed: result.Passed}
		if result.Record != nil {
			row.Record = recordOf(result.Record)
		}
		if result.Record != nil && !result.Passed {
			row.Output = outputOf(c, p.Checks[i], result.Record)
		}
		page.Checks = append(page.Checks, row)
	}
}

// outputOf returns what a check wrote in the run that a record is of, or "" if this machine does not have that.
func outputOf(c *verb.Call, failed policy.Check, record *kernel.Report) string {
	project, err := c.Project()
	if err != nil {
		return ""
	}
	home, err := c.Home()
	if err != nil {
		return ""
	}
	run := policy.RunOf(record)
	if o, known := (check.Runner{Dir: check.DirIn(project.Dir(home))}).Last(run.Tree, failed); known && o.RecordStatus() == run.Status {
		return o.Output
	}
	return ""
}
