package ledger

import (
	"cmp"
	"context"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
)

// Proposal is a proposal that waits for review.
type Proposal struct {
	ID        string `json:"id"`
	From      string `json:"from"`
	To        string `json:"to"`
	Title     string `json:"title"`
	CreatedAt string `json:"createdAt"`
	Signer    string `json:"signer"`
}

// pendingProposals returns the verified proposals that no review has decided, oldest first.
func pendingProposals(c *verb.Call) ([]Proposal, error) {
	inbox, err := c.Inbox()
	if err != nil {
		return nil, err
	}
	var pending []Proposal
	for _, row := range (ListArgs{Resolution: kernel.Pending}).matching(inbox, false) {
		if row.OK() {
			pending = append(pending, Proposal{row.ID, row.From, row.To, row.Title, row.CreatedAt, row.Signer.Status})
		}
	}
	slices.SortFunc(pending, func(a, b Proposal) int { return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	if failures := slices.DeleteFunc(inbox.Failures(), ledger.Row.IsStray); len(failures) > 0 {
		err = errUnverified(failures)
	}
	return slices.Compact(pending), err
}

// ListPending returns the proposals that wait for review. With them may come a refusal for files that fail to verify.
var ListPending = verb.ForPerson("pending proposals", func(_ context.Context, c *verb.Call, _ verb.None) (*[]Proposal, error) {
	pending, err := pendingProposals(c)
	return &pending, err
})

// Brief is the family's part of status.
type Brief struct {
	Proposals     []Proposal `json:"proposals,omitempty"` // pending, oldest first
	MoreProposals int        `json:"more_proposals,omitzero"`
}

// Read gives an agent the proposals addressed to it, and a person all that others wrote.
func (b *Brief) Read(ctx context.Context, c *verb.Call) error {
	pending, err := pendingProposals(c)
	for _, p := range pending {
		if p.From == author(ctx, c) || c.Audience == verb.Agent && !isForMe(ctx, c, p.To) {
			continue
		}
		if len(b.Proposals) == verb.BriefRows/2 {
			b.MoreProposals++
			continue
		}
		p.Title, p.From, p.To, p.CreatedAt = authored(c, p.From, p.Title), label(c, p.From), label(c, p.To), label(c, p.CreatedAt)
		b.Proposals = append(b.Proposals, p)
	}
	return err
}

// Lists returns the lists that status may shorten.
func (b *Brief) Lists() []verb.List {
	return []verb.List{verb.ListOf(&b.Proposals, func() { b.MoreProposals++ })}
}
