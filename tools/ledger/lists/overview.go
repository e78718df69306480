package lists

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/proposals"
)

// ShowOverview returns the proposals that pass a filter and a search, those that need the person first.
var ShowOverview = verb.ForPerson("proposals", overview)

// OverviewArgs are the arguments of [ShowOverview].
type OverviewArgs struct {
	// Filter is "open", which is the default, "yours", "all", or a row's Status.
	Filter string `json:"filter"`
	// Search has words, each of which must be in a proposal's id, title, author or recipient.
	Search string `json:"search"`
	// Limit is the most rows; the default is 50.
	Limit int `json:"limit"`
}

// Overview is the web inbox's list of proposals.
type Overview struct {
	Proposals []OverviewRow `json:"proposals"`
	// Counts has how many proposals that match the search pass each filter.
	Counts   map[string]int         `json:"counts"`
	Failures []proposals.FailedFile `json:"failures"`
	Failed   int                    `json:"failed"`
	You      proposals.Person       `json:"you"`
}

// OverviewRow is a proposal and where it stands.
type OverviewRow struct {
	ID        string        `json:"id"`
	Title     string        `json:"title"`
	From      string        `json:"from"`
	To        string        `json:"to"`
	CreatedAt string        `json:"createdAt"`
	Signer    kernel.Signer `json:"signer"`
	// Status is as [proposals.Status] gives it.
	Status string `json:"status"`
	// Revision counts from 1.
	Revision int `json:"revision"`
	// Attention says why it needs the person, if it does.
	Attention   Attention `json:"attention,omitzero"`
	CheckFailed bool      `json:"check_failed,omitzero"`

	open bool
}

// The filters that are no status.
const (
	filterAll   = "all"
	filterOpen  = "open"
	filterYours = "yours"
)

// openStatuses are in the order in which they are listed.
var openStatuses = []string{proposals.HeldUp, string(kernel.Contested), string(kernel.Pending), string(kernel.Approved), string(kernel.Rejected)}

func overview(ctx context.Context, c *verb.Call, args OverviewArgs) (*Overview, error) {
	const defaultLimit, longestTitle = 50, 300
	filter := cmp.Or(args.Filter, filterOpen)
	known := append([]string{filterAll, filterOpen, filterYours, string(rounds.Landed), string(rounds.Withdrawn), string(rounds.Superseded)}, openStatuses...)
	if !slices.Contains(known, filter) {
		return nil, fault.Invalid("Choose one of "+strings.Join(known, ", ")+".", "filter: %.40q is none of the filters", filter)
	}
	t, err := newTriage(ctx, c)
	if err != nil {
		return nil, err
	}
	limit, words := cmp.Or(max(args.Limit, 0), defaultLimit), strings.Fields(strings.ToLower(args.Search))
	list := &Overview{You: t.you}
	var found []candidate
	err = t.ledger.View(func(v *ledger.View) error {
		found, list.Counts = t.findOpen(v, words), map[string]int{}
		if len(words) == 0 {
			found = append(found, latestClosed(v, filter, limit, list.Counts)...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(words) > 0 { // The index has no titles.
		inbox, err := t.ledger.Inbox()
		if err != nil {
			return nil, err
		}
		for _, p := range inbox.Graph().Proposals {
			if p.State() != rounds.Open && hasWords(p, words) {
				found = append(found, candidate{Proposal: p})
			}
		}
	}
	damage, err := t.ledger.Damage()
	if err != nil {
		return nil, err
	}
	list.Failures, list.Failed = proposals.FailedFiles(damage.Failures), len(damage.Failures)
	for _, p := range found {
		row := OverviewRow{
			ID: p.ID, Title: frame.Clip(p.Title, longestTitle), From: p.From, To: p.To, CreatedAt: p.CreatedAt, Signer: p.Signer,
			Revision: len(p.Earlier()) + 1, CheckFailed: t.failsACheck(p.Proposal), open: p.State() == rounds.Open,
		}
		row.Status, row.Attention = t.weigh(p, damage)
		for _, passed := range row.filters() {
			list.Counts[passed]++
			if passed == filter {
				list.Proposals = append(list.Proposals, row)
			}
		}
	}
	slices.SortStableFunc(list.Proposals, inOverviewOrder)
	list.Proposals = verb.First(list.Proposals, limit)
	return list, nil
}

// findOpen reads the open proposals that have the words.
func (t *triage) findOpen(v *ledger.View, words []string) (found []candidate) {
	for _, id := range v.Oldest(v.List(string(rounds.Open)), 0) {
		if p, row := v.Proposal(id); p != nil && hasWords(p, words) {
			found = append(found, t.examine(v, p, row))
		}
	}
	return found
}

// latestClosed reads those of the other proposals that could be on the page, and adds the rest to counts, so that history costs nothing.
func latestClosed(v *ledger.View, filter string, limit int, counts map[string]int) (found []candidate) {
	for _, state := range states[1:] {
		groups := v.List(string(state))
		var ids []string
		if filter == filterAll || filter == string(state) {
			ids = v.Newest(groups, nil, limit)
		}
		if rest := ledger.Size(groups) - len(ids); rest > 0 {
			counts[string(state)] += rest
			counts[filterAll] += rest
		}
		for _, id := range ids {
			if p, _ := v.Proposal(id); p != nil {
				found = append(found, candidate{Proposal: p})
			}
		}
	}
	return found
}

func hasWords(p *rounds.Proposal, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		return !strings.Contains(strings.ToLower(p.ID+" "+p.Title+" "+p.From+" "+p.To), word)
	})
}

// filters returns those that the row passes.
func (r OverviewRow) filters() []string {
	passed := []string{filterAll, r.Status}
	if r.open {
		passed = append(passed, filterOpen)
	}
	if r.Attention != "" {
		passed = append(passed, filterYours)
	}
	return passed
}

// inOverviewOrder puts first what needs the person, most urgent first, then open proposals by status, then the rest.
// What waits for someone is oldest first, so that nothing newer can push it off the page.
func inOverviewOrder(a, b OverviewRow) int {
	rank := func(r OverviewRow) int {
		switch {
		case r.Attention != "":
			return slices.Index(attentions, r.Attention)
		case r.open:
			return len(attentions) + slices.Index(openStatuses, r.Status)
		}
		return len(attentions) + len(openStatuses)
	}
	byAge := cmp.Compare(b.CreatedAt, a.CreatedAt)
	if a.Attention != "" || a.Status == string(kernel.Pending) {
		byAge = -byAge
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), byAge)
}
