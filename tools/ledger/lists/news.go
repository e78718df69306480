package lists

import (
	"context"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/kernel/wake"
	"ledger-mcp/tools/ledger/proposals"
)

// mostNews is how many proposals of each kind are looked at for a wake, newest first.
const mostNews = 20

// News returns what in the ledger may wake the caller: unread verdicts on its proposals, revisions
// of those that it rejected, and under [wake.All] new proposals. Only what a trusted key signed counts.
func News(ctx context.Context, c *verb.Call, mode wake.Mode) (items []wake.Item, _ error) {
	l, err := c.Ledger()
	if err != nil {
		return nil, err
	}
	err = l.Peek(func(v *ledger.View) error {
		mine := sortGroups(ctx, c, v.Groups())
		newest := func(groups []ledger.Group) (proposals []*rounds.Proposal) {
			for _, id := range v.Newest(groups, nil, mostNews) {
				if p, _ := v.Proposal(id); p != nil {
					proposals = append(proposals, p)
				}
			}
			return proposals
		}
		items = nil
		for _, p := range newest(slices.DeleteFunc(mine.unread, func(g ledger.Group) bool { return g.Note != kernel.Trusted })) {
			for _, review := range v.UnreadVerdicts(p) {
				if review.Signer.Status == kernel.Trusted {
					items = append(items, verdictNews(p, review))
				}
			}
		}
		toReview := mine.revisions
		if mode == wake.All {
			toReview = mine.toReview
		}
		for _, p := range newest(toReview) {
			if p.Signer.Status == kernel.Trusted {
				items = append(items, reviewNews(p, proposals.AuthorLabel(ctx, c)))
			}
		}
		return nil
	})
	return items, err
}

// newsOf returns an item about a proposal, which says which revision of which change that is.
func newsOf(kind wake.Kind, p *rounds.Proposal) wake.Item {
	item := wake.Item{Kind: kind, ID: p.ID, Change: p.ID}
	for _, earlier := range p.Earlier() {
		item.Change, item.Revision = earlier.ID, item.Revision+1
	}
	return item
}

// verdictNews is for a proposal's author. A rejection calls for the next revision, and an approval or a signoff for none.
func verdictNews(p *rounds.Proposal, review *kernel.Report) wake.Item {
	item := newsOf(wake.Verdict, p)
	item.Cause, item.Work = review.ID, p.ID
	item.Revision++
	if review.Verdict != kernel.Reject {
		item.Revision = 0
	}
	return item
}

// reviewNews is for a reviewer. A proposal is a reply to its latest rejection of an earlier revision, if it has one.
func reviewNews(p *rounds.Proposal, reviewer string) wake.Item {
	item := newsOf(wake.Proposal, p)
	for _, earlier := range p.Earlier() {
		for _, review := range slices.Backward(earlier.Reviews) {
			if review.From == reviewer && review.Verdict == kernel.Reject {
				item.Kind, item.Work = wake.Revision, review.ID
				return item
			}
		}
	}
	return item
}
