// Package reading has ledger_show and ledger_checkout, through which a reviewer reads a proposal.
package reading

import (
	"context"
	"strings"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/headless"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// Show is the tool ledger_show.
var Show = verb.NewTool("ledger_show", verb.ReadOnly|verb.UsesTree, show)

// Shown is a verified entry to read, or one page of it.
type Shown struct {
	// Needs says what a proposal still needs to land. It is empty if it may land, and nil for anything else.
	Needs      []string       `json:"needs,omitzero"`
	State      rounds.State   `json:"state,omitzero"`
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

	// These are a proposal's trailers, which Rationale is shown without. Proposals go by their ids.
	Base      string   `json:"base,omitzero"`
	Revises   string   `json:"revises,omitzero"`
	DependsOn []string `json:"depends_on,omitempty"`

	// IsSuggestion is set if it does not supersede what it revises.
	IsSuggestion bool      `json:"is_suggestion,omitzero"`
	Revisions    []Related `json:"revisions,omitempty"`
	Suggestions  []Related `json:"suggestions,omitempty"`
	// Signoffs has the ids of the records by which a person signed it off.
	Signoffs []string `json:"signoffs,omitempty"`
	// Since is the proposal with which Diff compares this one, if any.
	Since string `json:"since,omitzero"`

	// These are paged, in this order.
	Notes     []string      `json:"notes,omitempty"`
	Title     string        `json:"title,omitzero"`
	Withdrawn string        `json:"withdrawn_because,omitzero"`
	Rationale string        `json:"rationale,omitzero"`
	Files     []string      `json:"files,omitempty"`
	Findings  []string      `json:"findings,omitempty"`
	Lines     []ShownLines  `json:"lines,omitempty"`
	Reviews   []ShownReview `json:"reviews,omitempty"`
	Earlier   []ShownReview `json:"earlier_reviews,omitempty"`
	Diff      string        `json:"diff,omitzero"`
	Next      string        `json:"next_cursor,omitzero"`

	// Governed is set if the project seems to have a policy.
	Governed bool `json:"-"`
}

// Related is a later revision of the proposal that is shown, or a suggestion for it.
type Related struct {
	ID    string       `json:"id"`
	From  string       `json:"from"`
	State rounds.State `json:"state"`
}

// ShowArgs are the arguments of ledger_show.
type ShowArgs struct {
	proposals.EntrySource
	Since  string  `json:"since"`
	Path   string  `json:"path"`
	Wait   float64 `json:"wait"`
	Cursor string  `json:"cursor"`
}

func show(ctx context.Context, c *verb.Call, args ShowArgs) (*Shown, error) {
	entry, report, err := proposals.Open(c, args.EntrySource)
	if err != nil {
		return nil, err
	}
	if err := report.Err(); err != nil {
		return nil, err
	}
	args.Since = strings.TrimSpace(args.Since)
	if args.Since+args.Path != "" || args.Wait > 0 {
		if err := entry.RequireProposal(); err != nil {
			return nil, err
		}
	}
	r := newReading(c, entry)
	defer r.close()
	shown := headingOf(entry, report)
	if entry.Kind == kernel.Review {
		r.addTarget(ctx, shown)
	} else if err := r.addProposal(ctx, shown, report, args); err != nil {
		return nil, err
	}
	if c.Audience != verb.Person {
		if shown, err = showPage(c, shown, args); err != nil {
			return nil, err
		}
	}
	r.markShown(ctx, shown)
	return shown, nil
}

// headingOf returns what an entry says by itself, less its diff.
func headingOf(e *kernel.Entry, report kernel.Report) *Shown {
	shown := &Shown{
		ID: e.ID, Kind: e.Kind, From: e.From, To: e.To, CreatedAt: e.CreatedAt, Digest: e.Digest, Signer: report.Signer, Target: e.Target,
		Verdict: e.Verdict, Title: e.Title, Rationale: e.Prose(), Files: e.TargetFiles, Findings: e.Findings, Base: e.Base, Revises: kernel.IDOf(e.Revises),
	}
	for _, digest := range e.DependsOn.List() {
		shown.DependsOn = append(shown.DependsOn, kernel.IDOf(digest))
	}
	return shown
}

// addProposal adds a proposal's diff and, in a project, all that bears on it.
func (r *reading) addProposal(ctx context.Context, shown *Shown, report kernel.Report, args ShowArgs) error {
	if !r.c.InProject() && args.Since == "" && args.Wait == 0 {
		return r.addDiff(ctx, shown, args)
	}
	if err := r.gather(report); err != nil {
		return err
	}
	waits := args.Wait > 0 && args.Cursor == ""
	if waits && args.Since+args.Path == "" {
		shown.Notes = append(shown.Notes, "Call without wait for the diff.")
	} else if err := r.addDiff(ctx, shown, args); err != nil { // first, so that bad arguments are refused without a wait
		return err
	}
	if waits {
		note, err := r.awaitVerdict(ctx, report, verb.Seconds(&args.Wait, 0))
		if err != nil {
			return err
		} else if note != "" {
			shown.Notes = append([]string{note}, shown.Notes...)
		}
	}
	if args.Cursor == "" {
		needs, err := readiness.Needs(ctx, r.c, r.entry, r.change)
		if err != nil { // Whatever keeps it from landing, it can still be read.
			needs = []string{"What it needs could not be worked out (" + verb.Refusal(err).Code + "). A landing will say why."}
		}
		damage, err := r.store.Damage()
		if err != nil {
			return err
		}
		r.heldBy = damage.Blocking(report, r.change.Forerunners...)
		if len(r.heldBy) > 0 {
			needs = append([]string{"A person's look at " + labels.Name(r.c, r.heldBy[0].File) + ", which fails to verify and may be a rejection."}, needs...)
		}
		shown.Needs, shown.Governed = append([]string{}, needs...), readiness.HintsAtPolicy(r.c)
		if r.c.Config.Reviewer == "" {
			shown.Notes = append(headless.Run{Call: r.c, ID: r.entry.ID}.Notes(ctx), shown.Notes...)
		}
	}
	addStanding(shown, r.change)
	return r.addReviews(ctx, shown, args.Path)
}

// addStanding adds what has become of a proposal.
func addStanding(shown *Shown, change *ledger.Change) {
	shown.State, shown.Resolution, shown.IsSuggestion = change.State(), change.Standing.Resolution, change.IsSuggestion()
	shown.Revisions, shown.Suggestions = relatedOf(change.Later()[1:]), relatedOf(change.Suggestions)
	for _, record := range rounds.BestCopies(change.Records) {
		if record.Type == kernel.Signoff && record.Signer.Status == kernel.Trusted {
			shown.Signoffs = append(shown.Signoffs, record.ID)
		}
	}
	if change.Withdrawal != nil {
		shown.Withdrawn = change.Withdrawal.Details.Map()[kernel.DetailReason]
	}
}

func relatedOf(proposals []*rounds.Proposal) []Related {
	var related []Related
	for _, p := range proposals {
		related = append(related, Related{p.ID, p.From, p.State()})
	}
	return related
}
