package tools

import (
	"cmp"
	"slices"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/frame"
)

// proposalList is the web inbox's list of proposals.
type proposalList struct {
	Proposals []proposalRow  `json:"proposals"` // newest first
	Tally     map[string]int `json:"tally"`     // of them all, by resolution
	Signers   map[string]int `json:"signers"`   // of all entries, by status
	Failures  []failedFile   `json:"failures"`
	Failed    int            `json:"failed"`
}

type proposalRow struct {
	kernel.Standing
	From      string        `json:"from"`
	To        string        `json:"to"`
	CreatedAt string        `json:"createdAt"`
	Signer    kernel.Signer `json:"signer"`
}

type failedFile struct {
	kernel.Failure
	File string `json:"file"`
}

func (s *Session) proposalsView() (*proposalList, error) {
	const mostRows, mostFailures = 200, 10
	inbox, err := s.verifiedInbox()
	if err != nil {
		return nil, err
	}
	list, listed := &proposalList{Tally: map[string]int{}, Signers: map[string]int{}}, map[string]bool{}
	for _, row := range inbox.Rows {
		list.Signers[row.Signer.Status]++
		if standing, found := inbox.Resolution.Find(row.ID); found && row.OK() && !listed[row.ID] {
			listed[row.ID], standing.Title = true, frame.Clip(standing.Title, 300)
			list.Tally[string(standing.Resolution)]++
			list.Proposals = append(list.Proposals, proposalRow{standing, row.From, row.To, row.CreatedAt, row.Signer})
		}
	}
	slices.SortStableFunc(list.Proposals, func(a, b proposalRow) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	list.Proposals = list.Proposals[:min(len(list.Proposals), mostRows)]
	for _, row := range inbox.Failures() {
		if list.Failed++; list.Failed <= mostFailures {
			list.Failures = append(list.Failures, failedFile{*row.Failure, row.Path()})
		}
	}
	return list, nil
}
