package tools

import (
	"cmp"
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

var searchShared = verb.Share("search", verb.Reads(func(tx *state.Tx, q search.Query) (search.Page, error) {
	return state.Search(tx, team.Current(tx), q)
}))

// Search finds what the agent may read, in the project's journal and on its hub.
var Search = verb.NewTool("search", verb.ReadOnly, searchPage)

func searchPage(ctx context.Context, c *verb.Call, q search.Query) (*Found, error) {
	since, err := verb.ParseSince(string(q.Since))
	if err != nil {
		return nil, err
	}
	q.Since, q.Limit = since, cmp.Or(q.Limit, 10)
	for {
		page, err := find(ctx, c, q)
		if err == nil && len(page.Hits) == 0 {
			err = page.hubFailure // or the result would say that there is nothing
		}
		if err != nil {
			return nil, err
		}
		for i, hit := range page.Hits {
			page.Hits[i].Title, page.Hits[i].Snippet = c.Quote(hit.From, hit.Title), c.Quote(hit.From, hit.Snippet)
		}
		// A page is ranked within itself, so a shorter one is asked for, not cut.
		q.Limit = len(verb.Fit(verb.PageBudget, page.Hits))
		if q.Limit == len(page.Hits) {
			return &page, nil
		}
	}
}

// Found is a page of search hits.
type Found struct {
	search.Page
	// Problem says why the hub's hits are missing.
	Problem    string `json:"problem,omitzero"`
	hubFailure error
}

// find searches the project's journal and, if it has joined one, the hub. They
// share a page, and the cursor holds a place in each.
func find(ctx context.Context, c *verb.Call, q search.Query) (found Found, err error) {
	const ended = "end"
	if !c.OnHub() {
		found.Page, err = searchShared.Run(ctx, c, q)
		return found, err
	}
	own, shared := q, q
	if err := verb.ReadCursor(q.Cursor, &own.Cursor, &shared.Cursor); err != nil {
		return found, err
	}
	if q.From == c.Agent {
		shared.From = c.SharedName()
	}
	if own.Cursor != ended {
		if shared.Cursor != ended {
			own.Limit = (min(q.Limit, search.MaxLimit) + 1) / 2
		}
		if found.Page, err = searchShared.Local.Run(ctx, c, own); err != nil {
			return found, err
		}
		own.Cursor = cmp.Or(found.Next, ended)
	}
	shared.Limit = min(q.Limit, search.MaxLimit) - len(found.Hits)
	if shared.Cursor != ended && shared.Limit > 0 {
		if page, err := searchShared.Run(ctx, c, shared); err == nil {
			found.Hits, shared.Cursor = append(found.Hits, page.Hits...), cmp.Or(page.Next, ended)
		} else {
			found.Problem, found.hubFailure = verb.Refusal(err).Message, err
		}
	}
	found.Next = ""
	if own.Cursor != ended || shared.Cursor != ended {
		found.Next = verb.Cursor(own.Cursor, shared.Cursor)
	}
	return found, nil
}
