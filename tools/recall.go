package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/deja"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/search"
	"ledger-mcp/kernel/secret"
)

// Recall looks up the project's history, in the journal and through deja.
var Recall = verb.NewTool("recall", verb.ReadOnly, recall)

const (
	recallHits = 10
	// maxErrorText is how much of an error is looked up.
	maxErrorText = 4000
)

type recallArgs struct {
	What  string `json:"what"`
	Error string `json:"error"`
	Path  string `json:"path"`
}

// recalled is history. Every text in it is framed, the agent's own included.
type recalled struct {
	Journal []search.Hit `json:"journal"`
	// More is set if the journal has further hits, which search can page through.
	More bool `json:"more,omitzero"`
	// Problem says why the hub's hits are missing.
	Problem string       `json:"problem,omitzero"`
	Deja    recalledDeja `json:"deja"`
}

type recalledDeja struct {
	Status    deja.Status `json:"status"`
	Note      string      `json:"note,omitzero"`
	Text      string      `json:"text,omitzero"`
	Truncated bool        `json:"truncated,omitzero"`
}

func recall(ctx context.Context, c *verb.Call, args recallArgs) (*recalled, error) {
	project, err := c.Project()
	if err != nil {
		return nil, err
	}
	subject, err := args.subject(c)
	if err != nil {
		return nil, err
	}
	var r recalled
	if err := r.search(ctx, c, args.What, subject); err != nil {
		return nil, err
	}
	for i, hit := range r.Journal {
		r.Journal[i].Title, r.Journal[i].Snippet = frame.Wrap(hit.From, hit.Title), frame.Wrap(hit.From, hit.Snippet)
	}
	if shown := verb.Fit(verb.PageBudget.Share(2), r.Journal); len(shown) < len(r.Journal) {
		r.Journal, r.More = shown, true
	}

	answer := deja.Ask(ctx, project.Root, args.What, subject)
	r.Deja.Status = answer.Status
	budget := verb.After(verb.PageBudget, r.Journal)
	if answer.Status != deja.OK {
		r.Deja.Note, budget = answer.Reason+", so this is from the journal alone.", verb.BriefText
	}
	// Transcripts were never screened, and may hold whatever was once pasted.
	text := frame.Defuse(secret.Mask(answer.Text))
	page := budget.Cut(text)
	r.Deja.Text, r.Deja.Truncated = frame.Wrap("deja", page), len(page) < len(text)
	return &r, ctx.Err()
}

// subject returns the error or the project's path that the call is about, if any.
func (a recallArgs) subject(c *verb.Call) (string, error) {
	text := strings.TrimSpace(a.Error)
	switch {
	case (a.What == "fix") != (text != ""):
		return "", fault.Invalid("Give the error's text with what: fix.", "error is needed for fix, and for nothing else")
	case (a.What == "blame") != (a.Path != ""):
		return "", fault.Invalid("Give a file of the project with what: blame.", "path is needed for blame, and for nothing else")
	case a.What != "blame":
		// Other users of the machine can read a program's arguments.
		text = secret.Mask(text)
		return strings.ToValidUTF8(text[:min(len(text), maxErrorText)], ""), nil
	}
	return c.ProjectPath("path", a.Path)
}

// search fills in the hits of the searches that answer what, each once.
func (r *recalled) search(ctx context.Context, c *verb.Call, what, subject string) error {
	var queries []search.Query
	switch what {
	case "wip": // an agent that is new here takes up where the last one stopped
		queries = []search.Query{{From: c.Agent}, {}}
	case "last":
		queries = []search.Query{{}}
	case "fix":
		queries = errorQueries(subject)
	case "blame":
		queries = []search.Query{{File: subject}, {Text: subject}}
	case "handoff":
		queries = []search.Query{{Kind: "handoff"}}
	}
	for _, q := range queries {
		q.Limit = recallHits
		page, err := find(ctx, c, q)
		if err != nil {
			return err
		}
		for _, hit := range page.Hits {
			if !slices.ContainsFunc(r.Journal, func(h search.Hit) bool { return h.ID == hit.ID && h.Kind == hit.Kind }) {
				r.Journal = append(r.Journal, hit)
			}
		}
		r.More, r.Problem = r.More || page.Next != "" || len(r.Journal) > recallHits, cmp.Or(r.Problem, page.Problem)
		if len(r.Journal) >= recallHits || len(r.Journal) > 0 && what == "wip" {
			break
		}
	}
	r.Journal = r.Journal[:min(len(r.Journal), recallHits)]
	return nil
}

// errorQueries returns searches for an error, from the strictest on. An error
// seldom recurs whole, so the later ones are its clauses without their numbers
// and paths, the longest first.
func errorQueries(text string) []search.Query {
	const maxClauses = 8
	var clauses []string
	for clause := range strings.SplitSeq(strings.ReplaceAll(text, ": ", "\n"), "\n") {
		words := slices.DeleteFunc(strings.Fields(clause), func(word string) bool { return strings.ContainsAny(word, `0123456789/\`) })
		// A lone short word, such as "error", would find everything.
		if clause = strings.Join(words, " "); (len(words) > 1 || len(clause) > 8) && !slices.Contains(clauses, clause) {
			clauses = append(clauses, clause)
		}
	}
	slices.SortStableFunc(clauses, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	queries := []search.Query{{Text: frame.Clip(text, 1000)}}
	for _, clause := range clauses[:min(len(clauses), maxClauses)] {
		queries = append(queries, search.Query{Text: frame.Clip(clause, 1000)})
	}
	return queries
}
