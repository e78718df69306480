package reading

import (
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/tools/ledger/labels"
)

// passage is one of an entry's texts, and where it goes on a page.
type passage struct {
	from, text string
	// bare is set for text that needs no frame, such as a short file name.
	bare bool
	// extra is the JSON that comes with it.
	extra verb.Budget
	place func(text string)
}

// passagesOf lists whole's texts in reading order, each to be placed on page.
func passagesOf(c *verb.Call, whole, page *Shown) []passage {
	from := labels.Short(whole.From)
	var all []passage
	for _, note := range whole.Notes {
		all = append(all, passage{extra: verb.Budget(len(verb.Marshal(note))), place: func(string) { page.Notes = append(page.Notes, note) }})
	}
	all = append(all,
		passage{from: from, text: whole.Title, place: func(text string) { page.Title = text }},
		passage{from: from, text: whole.Withdrawn, place: func(text string) { page.Withdrawn = text }},
		passage{from: from, text: whole.Rationale, place: func(text string) { page.Rationale = text }},
	)
	for _, file := range whole.Files {
		all = append(all, passage{from: from, bare: labels.IsName(file), text: frame.Line(file), place: func(text string) { page.Files = append(page.Files, text) }})
	}
	own := ShownReview{From: whole.From, Findings: whole.Findings, Lines: whole.Lines}
	all = append(all, findingPassages(c, own, "the proposal", func() (*[]string, *[]ShownLines) { return &page.Findings, &page.Lines })...)
	for _, review := range whole.Reviews {
		all = append(all, reviewPassages(c, review, from, &page.Reviews)...)
	}
	for _, review := range whole.Earlier {
		all = append(all, reviewPassages(c, review, from, &page.Earlier)...)
	}
	return append(all, passage{from: from, text: whole.Diff, place: func(text string) { page.Diff = text }})
}

// reviewPassages lists a review's texts. Each page that has any of them repeats its heading.
func reviewPassages(c *verb.Call, review ShownReview, proposer string, onPage *[]ShownReview) []passage {
	heading := review
	heading.From, heading.Findings, heading.Lines = labels.Name(c, review.From), nil, nil
	lists := func() (*[]string, *[]ShownLines) {
		if n := len(*onPage); n == 0 || (*onPage)[n-1].ID != review.ID {
			*onPage = append(*onPage, heading)
		}
		last := &(*onPage)[len(*onPage)-1]
		return &last.Findings, &last.Lines
	}
	first := passage{extra: verb.Budget(len(verb.Marshal(heading))), place: func(string) { lists() }}
	return append([]passage{first}, findingPassages(c, review, proposer, lists)...)
}

// findingPassages lists a review's findings, each followed by its lines, for the lists of a page.
func findingPassages(c *verb.Call, review ShownReview, proposer string, lists func() (*[]string, *[]ShownLines)) []passage {
	var all []passage
	rest := review.Lines
	for i, finding := range review.Findings {
		all = append(all, passage{from: labels.Short(review.From), text: finding, place: func(text string) {
			if texts, _ := lists(); text != "" {
				*texts = append(*texts, text)
			}
		}})
		if len(rest) == 0 || rest[0].Finding != i {
			continue
		}
		lines, code := rest[0], rest[0].Code
		lines.At, lines.Now, lines.Code, rest = labels.Name(c, lines.At), labels.Name(c, lines.Now), "", rest[1:]
		all = append(all, passage{from: proposer, text: code, extra: verb.Budget(len(verb.Marshal(lines)) + len(`,"lines":[],"code":`)), place: func(text string) {
			_, list := lists()
			lines.Code = text
			*list = append(*list, lines)
		}})
	}
	return all
}

// pageHeading returns the fields of whole that are not paged, in the form that an agent gets.
func pageHeading(c *verb.Call, whole *Shown) *Shown {
	const mostDependencies = 20
	newest := func(related []Related) []Related {
		related = slices.Clone(related[max(0, len(related)-verb.ShortList):])
		for i := range related {
			related[i].From = labels.Name(c, related[i].From)
		}
		return related
	}
	return &Shown{
		Needs: whole.Needs, State: whole.State, ID: whole.ID, Kind: whole.Kind, From: labels.Name(c, whole.From), To: labels.Name(c, whole.To),
		CreatedAt: labels.Name(c, whole.CreatedAt), Digest: whole.Digest, Signer: whole.Signer, Resolution: whole.Resolution,
		Target: labels.Name(c, whole.Target), Verdict: whole.Verdict, Base: whole.Base, Revises: whole.Revises, DependsOn: frame.First(whole.DependsOn, mostDependencies),
		IsSuggestion: whole.IsSuggestion, Revisions: newest(whole.Revisions), Suggestions: newest(whole.Suggestions), Signoffs: whole.Signoffs, Since: whole.Since,
	}
}

// cursorTag ends each cursor of a call with since or path, so that none is used on another diff.
func cursorTag(whole *Shown, args ShowArgs) string {
	if whole.Since+args.Path == "" {
		return ""
	}
	const length = 6
	sum := digest.Parts(whole.Since, args.Path)
	return "~" + sum[len(sum)-length:]
}

// showPage fills a page from a cursor on. A cursor counts passages from the end,
// so a review that arrives while the diff is being read does not move it.
func showPage(c *verb.Call, whole *Shown, args ShowArgs) (*Shown, error) {
	page, tag := pageHeading(c, whole), cursorTag(whole, args)
	cursor, tagged := strings.CutSuffix(args.Cursor, tag)
	if cursor != "" && (!tagged || strings.Contains(cursor, "~")) {
		return nil, fault.Invalid("Give the same since and path with each cursor.", "cursor is from a call with another since or path")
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
		page.Next = verb.Cursor(strconv.Itoa(left), startPlace) + tag
	}
	return page, nil
}
