package lists

import (
	"cmp"
	"context"
	"slices"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/rounds"
)

// Overview is the web inbox's list of proposals.
type Overview struct {
	Proposals []OverviewRow  `json:"proposals"` // newest first
	Tally     map[string]int `json:"tally"`     // of them all, by resolution while open, and then by state
	Signers   map[string]int `json:"signers"`   // of all entries, by status
	Failures  []FailedFile   `json:"failures"`
	Failed    int            `json:"failed"`
}

// OverviewRow is a proposal and where it stands.
type OverviewRow struct {
	kernel.Standing
	State     rounds.State  `json:"state"`
	From      string        `json:"from"`
	To        string        `json:"to"`
	CreatedAt string        `json:"createdAt"`
	Signer    kernel.Signer `json:"signer"`
}

// FailedFile is a file of the inbox that does not verify.
type FailedFile struct {
	kernel.Failure
	File string `json:"file"`
}

// ShowOverview returns the newest proposals, with tallies of all.
var ShowOverview = verb.ForPerson("proposals", overview)

func overview(_ context.Context, c *verb.Call, _ verb.None) (*Overview, error) {
	const mostRows, mostFailures = 200, 10
	inbox, err := c.Inbox()
	if err != nil {
		return nil, err
	}
	list, listed := &Overview{Tally: map[string]int{}, Signers: map[string]int{}}, map[string]bool{}
	for _, row := range inbox.Rows {
		list.Signers[row.Signer.Status]++
		if standing, found := inbox.Resolution.Find(row.ID); found && row.OK() && !listed[row.ID] {
			listed[row.ID], standing.Title = true, frame.Clip(standing.Title, 300)
			p := inbox.Graph().Find(row.ID)
			list.Tally[p.Status()]++
			list.Proposals = append(list.Proposals, OverviewRow{standing, p.State(), row.From, row.To, row.CreatedAt, row.Signer})
		}
	}
	slices.SortStableFunc(list.Proposals, func(a, b OverviewRow) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	list.Proposals = list.Proposals[:min(len(list.Proposals), mostRows)]
	for _, row := range inbox.Failures() {
		list.Failed++
		if list.Failed <= mostFailures {
			list.Failures = append(list.Failures, FailedFile{*row.Failure, row.Path()})
		}
	}
	return list, nil
}
