// Package search decides what a text is found by and how hits are ranked.
//
// A query is plain words, all of which must occur; nothing in it is syntax.
// Documents with every word in the title come first, then the others. Each
// group is paged from the newest, and each page is ordered by how well its hits
// match. No statistic of the whole index takes part, so a search costs the same
// in a journal of any size, and tells nothing of documents that it may not show.
package search

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
)

// MaxLimit is the most hits on a page.
const MaxLimit = 25

// Query is a search. Empty fields select everything.
type Query struct {
	Text   string     `json:"query"`
	Kind   string     `json:"kind,omitzero"`
	From   string     `json:"from,omitzero"`
	File   string     `json:"file,omitzero"`
	Since  chain.Time `json:"since,omitzero"`
	Limit  int        `json:"limit"`
	Cursor string     `json:"cursor,omitzero"`
}

// Match selects stored documents by their terms.
type Match struct {
	All    []string // has each of these
	Any    []string // and one of these
	NotAll []string // and, unless this is empty, lacks one of these
	Before int64    // and has a smaller position
	Limit  int
}

// Stored is a document as the index holds it. Positions grow with time.
type Stored struct {
	Doc
	Position int64
}

// Hit is a document that was found. Its title and snippet are not yet framed.
type Hit struct {
	Kind    string     `json:"kind"`
	ID      string     `json:"id"`
	From    string     `json:"from"`
	At      chain.Time `json:"at"`
	Title   string     `json:"title,omitzero"`
	Snippet string     `json:"snippet,omitzero"`
	score   int
}

// Page is one page of hits.
type Page struct {
	Hits []Hit  `json:"hits"`
	Next string `json:"next_cursor,omitzero"`
}

// Run answers q from the documents that have one of the audience's tags.
func Run(q Query, audience []string, match func(Match) []Stored) (Page, error) {
	group, before := 0, int64(math.MaxInt64)
	if q.Cursor != "" {
		if _, err := fmt.Sscanf(q.Cursor, "%d.%d", &group, &before); err != nil || group < 0 {
			return Page{}, fault.Invalid("Leave it out to start again.", "cursor is not one that search returned")
		}
	}
	groups, limit := q.groups(), min(max(q.Limit, 1), MaxLimit)
	var page Page
	last := ""
	for ; group < len(groups) && page.Next == ""; group, before = group+1, math.MaxInt64 {
		m := groups[group]
		m.Any, m.Before, m.Limit = audience, before, limit-len(page.Hits)+1
		first := len(page.Hits)
		for _, doc := range match(m) {
			if doc.At < q.Since {
				break
			}
			if len(page.Hits) == limit {
				page.Next = last
				break
			}
			page.Hits, last = append(page.Hits, q.hit(doc.Doc)), fmt.Sprintf("%d.%d", group, doc.Position)
		}
		slices.SortStableFunc(page.Hits[first:], func(a, b Hit) int { return cmp.Compare(b.score, a.score) })
	}
	return page, nil
}

// groups returns the matches to page through, in order: documents with every word in
// the title, then the others.
func (q Query) groups() []Match {
	var filters []string
	for _, filter := range [][2]string{{"kind", q.Kind}, {"from", q.From}, {"file", path.Clean(q.File)}} {
		if filter[1] != "" && filter[1] != "." {
			filters = append(filters, Tag(filter[:]...))
		}
	}
	title := prefixed(inTitle, q.Text)
	switch {
	case strings.TrimSpace(q.Text) == "":
		return []Match{{All: filters}}
	case len(title) == 0:
		return nil
	}
	return []Match{{All: slices.Concat(title, filters)}, {All: append(prefixed(anywhere, q.Text), filters...), NotAll: title}}
}

// hit scores doc by how often it has the query's words, and more where they
// follow each other as in the query. The snippet starts at the best such run.
func (q Query) hit(doc Doc) Hit {
	const examined, lead, length = 8 << 10, 40, 200
	var wanted []string
	for _, word := range Words(q.Text) {
		wanted = append(wanted, word)
	}
	var count, run, longest, at int
	previous := -1
	for offset, word := range Words(doc.Text) {
		if offset > examined && count > 0 || len(wanted) == 0 {
			break
		}
		i := slices.Index(wanted, word)
		if i != previous+1 {
			run = 0
		}
		previous = i
		if i >= 0 {
			count, run = count+1, run+1
		}
		if run > longest {
			longest, at = run, offset
		}
	}
	snippet := doc.Text
	if at > 2*lead {
		snippet = "…" + strings.ToValidUTF8(doc.Text[at-lead:min(at+length, len(doc.Text))], "")
	}
	id, _, _ := strings.Cut(doc.ID, "#")
	return Hit{
		Kind: doc.Kind, ID: id, From: doc.From, At: doc.At,
		Title: frame.Clip(frame.Defuse(doc.Title), length), Snippet: frame.Clip(frame.Defuse(frame.Clip(snippet, length)), length),
		score: 10*longest + min(count, 9),
	}
}
