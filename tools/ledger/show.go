package ledger

import (
	"context"
	"slices"
	"strconv"

	"ledger-mcp/internal/verb"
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

	// These are a proposal's trailers, which Rationale is shown without.
	Base      string   `json:"base,omitzero"`
	Revises   string   `json:"revises,omitzero"`
	DependsOn []string `json:"depends_on,omitempty"`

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

// ShowArgs are the arguments of ledger_show.
type ShowArgs struct {
	EntrySource
	Cursor string `json:"cursor"`
}

func show(_ context.Context, c *verb.Call, args ShowArgs) (*Shown, error) {
	entry, report, err := openEntry(c, args.EntrySource)
	if err != nil {
		return nil, err
	}
	whole, err := readWhole(c, entry, report)
	if err != nil || c.Audience == verb.Person {
		return whole, err
	}
	return showPage(c, whole, args.Cursor)
}

// readWhole returns all of an entry, with the project's reviews of it.
func readWhole(c *verb.Call, e *kernel.Entry, report kernel.Report) (*Shown, error) {
	if err := report.Err(); err != nil {
		return nil, err
	}
	shown := &Shown{
		ID: e.ID, Kind: e.Kind, From: e.From, To: e.To, CreatedAt: e.CreatedAt, Digest: e.Digest, Signer: report.Signer, Target: e.Target,
		Verdict: e.Verdict, Title: e.Title, Rationale: e.Prose(), Files: e.TargetFiles, Findings: e.Findings, Diff: e.SuggestedDiff,
		Base: e.Base, Revises: e.Revises, DependsOn: e.DependsOn.List(),
	}
	if e.Kind != kernel.Proposal || !c.InProject() {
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
	extra verb.Budget
	place func(text string)
}

// passagesOf lists whole's texts in reading order, each to be placed on page.
func passagesOf(c *verb.Call, whole, page *Shown) []passage {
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
		heading.From, heading.Findings = label(c, r.From), nil
		place := func(text string) {
			if n := len(page.Reviews); n == 0 || page.Reviews[n-1].ID != r.ID {
				page.Reviews = append(page.Reviews, heading)
			}
			if last := &page.Reviews[len(page.Reviews)-1]; text != "" {
				last.Findings = append(last.Findings, text)
			}
		}
		all = append(all, passage{extra: verb.Budget(len(verb.Marshal(heading))), place: place})
		for _, finding := range r.Findings {
			all = append(all, passage{from: short(r.From), text: finding, place: place})
		}
	}
	return append(all, passage{from: from, text: whole.Diff, place: func(text string) { page.Diff = text }})
}

// showPage fills a page from a cursor on. A cursor counts passages from the end,
// so a review that arrives while the diff is being read does not move it.
func showPage(c *verb.Call, whole *Shown, cursor string) (*Shown, error) {
	page := &Shown{
		ID: whole.ID, Kind: whole.Kind, From: label(c, whole.From), To: label(c, whole.To), CreatedAt: label(c, whole.CreatedAt),
		Digest: whole.Digest, Signer: whole.Signer, Resolution: whole.Resolution, Target: label(c, whole.Target), Verdict: whole.Verdict,
		Base: whole.Base, Revises: whole.Revises, DependsOn: frame.First(whole.DependsOn, 20),
	}
	passages := passagesOf(c, whole, page)
	leftPlace, startPlace := strconv.Itoa(len(passages)), ""
	if err := verb.ReadCursor(cursor, &leftPlace, &startPlace); err != nil {
		return nil, err
	}
	left, err := verb.Offset(leftPlace, len(passages))
	if err != nil || left == 0 {
		return nil, verb.BadCursor()
	}
	const leastWorthCutting = 500
	for budget := verb.After(c.Budget, page); left > 0; left, startPlace = left-1, "" {
		p := passages[len(passages)-left]
		budget -= p.extra + verb.Budget(len(","))
		if !p.bare {
			budget = verb.After(budget, frame.Wrap(p.from, " "))
		}
		if budget < leastWorthCutting {
			break
		}
		var part string
		if part, startPlace, err = verb.TextPage(budget, frame.Defuse(p.text), startPlace); err != nil {
			return nil, err
		}
		budget = verb.After(budget, part)
		if !p.bare {
			part = frame.Wrap(p.from, part)
		}
		p.place(part)
		if startPlace != "" {
			break
		}
	}
	if left > 0 {
		page.Next = verb.Cursor(strconv.Itoa(left), startPlace)
	}
	return page, nil
}
