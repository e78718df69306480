package tools

import (
	"context"
	"fmt"
	"slices"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/frame"
)

// Shown is a verified entry to read, or one page of it.
type Shown struct {
	ID         string         `json:"id"`
	Kind       string         `json:"kind"`
	From       string         `json:"from"`
	To         string         `json:"to"`
	CreatedAt  string         `json:"createdAt"`
	Digest     string         `json:"digest"`
	Signer     kernel.Signer  `json:"signer"`
	Resolution kernel.Outcome `json:"resolution,omitzero"`
	Target     string         `json:"target,omitzero"`
	Verdict    kernel.Verdict `json:"verdict,omitzero"`

	// These are paged, in this order.
	Title     string        `json:"title,omitzero"`
	Rationale string        `json:"rationale,omitzero"`
	Files     []string      `json:"files,omitempty"`
	Findings  []string      `json:"findings,omitempty"`
	Reviews   []ShownReview `json:"reviews,omitempty"`
	Diff      string        `json:"diff,omitzero"`
	Next      string        `json:"next_cursor,omitzero"`
}

// ShownReview is a review of the proposal that is shown.
type ShownReview struct {
	ID      string         `json:"id"`
	From    string         `json:"from"`
	Verdict kernel.Verdict `json:"verdict"`
	Signer  kernel.Signer  `json:"signer"`
	// Ignored says why it does not count.
	Ignored  string   `json:"ignored,omitzero"`
	Findings []string `json:"findings"`
}

type showArgs struct {
	entrySource
	Cursor string `json:"cursor"`
}

func show(ctx context.Context, c *call, args showArgs) (*Shown, error) {
	entry, report, err := c.openEntry(ctx, args.entrySource)
	if err != nil {
		return nil, err
	}
	whole, err := c.whole(entry, report)
	if err != nil || !c.bounded {
		return whole, err
	}
	return c.showPage(whole, args.Cursor)
}

// whole returns all of an entry, with the project's reviews of it.
func (c *call) whole(e *kernel.Entry, report kernel.Report) (*Shown, error) {
	if err := report.Err(); err != nil {
		return nil, err
	}
	shown := &Shown{
		ID: e.ID, Kind: e.Kind, From: e.From, To: e.To, CreatedAt: e.CreatedAt, Digest: e.Digest, Signer: report.Signer, Target: e.Target,
		Verdict: e.Verdict, Title: e.Title, Rationale: e.Rationale, Files: e.TargetFiles, Findings: e.Findings, Diff: e.SuggestedDiff,
	}
	if e.Kind != kernel.Proposal || !c.inProject() {
		return shown, nil
	}
	l, err := c.Ledger()
	if err != nil {
		return nil, err
	}
	about, err := l.About(e.ID)
	if err != nil {
		return nil, err
	}
	standing, err := about.Standing(report)
	if err != nil {
		return nil, err
	}
	shown.Resolution = standing.Resolution
	for _, row := range about.Rows {
		if row.Kind != kernel.Review || row.Target != e.ID {
			continue
		}
		if review, report := l.Open(row); report.OK() {
			r := ShownReview{ID: review.ID, From: review.From, Verdict: review.Verdict, Signer: report.Signer, Findings: review.Findings}
			if i := slices.IndexFunc(standing.Ignored, func(ignored kernel.Ignored) bool { return ignored.ID == row.ID }); i >= 0 {
				r.Ignored = standing.Ignored[i].Reason
			}
			shown.Reviews = append(shown.Reviews, r)
		}
	}
	return shown, nil
}

// passage is one of an entry's texts, and where it goes on a page.
type passage struct {
	from, text string
	// bare is set for a file's name that needs no frame.
	bare bool
	// extra is the JSON that comes with it.
	extra int
	place func(text string)
}

// passages lists whole's texts in reading order, each to be placed on page.
func (c *call) passages(whole, page *Shown) []passage {
	from := short(whole.From)
	all := []passage{
		{from: from, text: whole.Title, place: func(text string) { page.Title = text }},
		{from: from, text: whole.Rationale, place: func(text string) { page.Rationale = text }},
	}
	for _, file := range whole.Files {
		all = append(all, passage{from: from, bare: isName(file), text: frame.Line(file), place: func(text string) { page.Files = append(page.Files, text) }})
	}
	for _, finding := range whole.Findings {
		all = append(all, passage{from: from, text: finding, place: func(text string) { page.Findings = append(page.Findings, text) }})
	}
	for _, r := range whole.Reviews {
		heading := r
		heading.From, heading.Findings = c.label(r.From), nil
		place := func(text string) {
			if n := len(page.Reviews); n == 0 || page.Reviews[n-1].ID != r.ID {
				page.Reviews = append(page.Reviews, heading)
			}
			if last := &page.Reviews[len(page.Reviews)-1]; text != "" {
				last.Findings = append(last.Findings, text)
			}
		}
		all = append(all, passage{extra: len(marshal(heading)), place: place})
		for _, finding := range r.Findings {
			all = append(all, passage{from: short(r.From), text: finding, place: place})
		}
	}
	return append(all, passage{from: from, text: whole.Diff, place: func(text string) { page.Diff = text }})
}

// showPage fills a page from a cursor on. A cursor counts passages from the end,
// so a review that arrives while the diff is being read does not move it.
func (c *call) showPage(whole *Shown, cursor string) (*Shown, error) {
	page := &Shown{
		ID: whole.ID, Kind: whole.Kind, From: c.label(whole.From), To: c.label(whole.To), CreatedAt: c.label(whole.CreatedAt),
		Digest: whole.Digest, Signer: whole.Signer, Resolution: whole.Resolution, Target: c.label(whole.Target), Verdict: whole.Verdict,
	}
	passages := c.passages(whole, page)
	left, start := len(passages), 0
	if cursor != "" {
		if _, err := fmt.Sscanf(cursor, "%d.%d", &left, &start); err != nil || left < 1 || left > len(passages) || start < 0 {
			return nil, errBadCursor()
		}
	}
	const leastWorthCutting = 500
	for budget := pageBytes - len(marshal(page)); left > 0; left, start = left-1, 0 {
		p := passages[len(passages)-left]
		text := frame.Defuse(p.text)
		if start > len(text) {
			return nil, errBadCursor()
		}
		if !p.bare {
			budget -= p.extra + len(marshal(frame.Wrap(p.from, " ")))
		}
		if budget--; budget < leastWorthCutting {
			break
		}
		part := cutText(text[start:], budget)
		if budget -= len(marshal(part)); p.bare {
			p.place(part)
		} else {
			p.place(frame.Wrap(p.from, part))
		}
		if start += len(part); start < len(text) {
			break
		}
	}
	if left > 0 {
		page.Next = fmt.Sprintf("%d.%d", left, start)
	}
	return page, nil
}
