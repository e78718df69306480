package reading

import (
	"context"
	"slices"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/findings"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/proposals"
)

// ShownReview is a review of the proposal that is shown, or of a forerunner of it.
type ShownReview struct {
	ID string `json:"id"`
	// Of is the forerunner that it is of, and Stands is set if its rejection still holds against this proposal.
	Of      string         `json:"of,omitzero"`
	From    string         `json:"from"`
	Verdict kernel.Verdict `json:"verdict"`
	Stands  bool           `json:"stands,omitzero"`
	Signer  kernel.Signer  `json:"signer"`
	// CreatedAt is given only by [ShowForReview].
	CreatedAt string `json:"createdAt,omitzero"`
	// Ignored says why it does not count.
	Ignored  string       `json:"ignored,omitzero"`
	Findings []string     `json:"findings"`
	Lines    []ShownLines `json:"lines,omitempty"`
}

// addReviews adds the proposal's reviews, and those of its forerunners that
// still stand or have findings. With a path it leaves out findings on other files.
func (r *reading) addReviews(ctx context.Context, shown *Shown, path string) error {
	for _, report := range rounds.BestCopies(r.change.Reviews) {
		review, err := r.readReview(ctx, r.change.Proposal, r.revision, report, path)
		if err != nil {
			return err
		}
		shown.Reviews = append(shown.Reviews, review)
	}
	for _, ignored := range r.change.Standing.Ignored {
		if ignored.Reason != kernel.OtherProposal {
			continue
		}
		// It names this id but another digest, so its findings are not about these lines.
		if e, report, err := r.c.Entry(ignored.ID); err == nil && report.OK() {
			shown.Reviews = append(shown.Reviews, ShownReview{ID: e.ID, From: e.From, Verdict: e.Verdict, Signer: report.Signer, Ignored: ignored.Reason, Findings: e.Findings})
		}
	}
	for _, p := range r.forerunners() {
		if err := r.addEarlier(ctx, shown, p, path); err != nil {
			return err
		}
	}
	return nil
}

// forerunners returns the reviewed revisions before the proposal, newest first,
// and then the proposals of the same change whose rejection stands against it.
func (r *reading) forerunners() []*rounds.Proposal {
	all := slices.DeleteFunc(r.change.Earlier(), func(p *rounds.Proposal) bool { return len(p.Reviews) == 0 })
	for _, rejection := range r.change.Rejections {
		if p := r.change.Graph.Find(rejection.Target); p != r.change.Proposal && !slices.Contains(all, p) {
			all = append(all, p)
		}
	}
	return all
}

func (r *reading) addEarlier(ctx context.Context, shown *Shown, p *rounds.Proposal, path string) error {
	entry, err := r.change.Open(p.Report)
	if err != nil {
		return err
	}
	earlier := newRevision(entry)
	for _, report := range rounds.BestCopies(p.Reviews) {
		review, err := r.readReview(ctx, p, earlier, report, path)
		if err != nil {
			return err
		}
		review.Of = p.ID
		review.Stands = slices.ContainsFunc(r.change.Rejections, func(standing *kernel.Report) bool { return standing.ID == report.ID })
		if review.Stands || len(review.Findings) > 0 {
			shown.Earlier = append(shown.Earlier, review)
		}
	}
	return nil
}

// readReview opens a review of p, whose files are v.
func (r *reading) readReview(ctx context.Context, p *rounds.Proposal, v *revision, report *kernel.Report, path string) (ShownReview, error) {
	e, err := r.change.Open(report)
	if err != nil {
		return ShownReview{}, err
	}
	review := ShownReview{ID: e.ID, From: e.From, Verdict: e.Verdict, Signer: report.Signer}
	if i := slices.IndexFunc(p.Standing.Ignored, func(ignored kernel.Ignored) bool { return ignored.ID == e.ID }); i >= 0 {
		review.Ignored = p.Standing.Ignored[i].Reason
	}
	review.Findings, review.Lines, err = r.placeFindings(ctx, v, e.Findings, path)
	return review, err
}

// placeFindings returns the findings on v that are on the path or on no file, and the lines of those that have any.
func (r *reading) placeFindings(ctx context.Context, v *revision, texts []string, path string) (kept []string, all []ShownLines, err error) {
	for _, text := range texts {
		place, placed := findings.Place{}, false
		if findings.MayHavePlace(text) {
			place, placed = findings.Parse(text, v.files())
		}
		if !placed {
			kept = append(kept, text)
			continue
		}
		lines, err := r.linesAt(ctx, v, place)
		if err != nil {
			return nil, nil, err
		}
		if within(place.Path, path) || within(lines.nowIn, path) {
			lines.Finding = len(kept)
			kept, all = append(kept, text), append(all, lines)
		}
	}
	return kept, all, nil
}

// addTarget adds the lines of the findings of a review that is shown by itself, if its proposal is at hand.
// The reading is then of that proposal. Whatever fails, the review can be read without them.
func (r *reading) addTarget(ctx context.Context, shown *Shown) {
	review := r.entry
	if !r.c.InProject() || !kernel.IsID(review.Target) {
		return
	}
	proposal, report, err := r.c.Proposal(review.Target)
	if err != nil || !review.IsOf(proposal.Header) {
		return
	}
	r.revision = newRevision(proposal)
	_, shown.Lines, _ = r.placeFindings(ctx, r.revision, review.Findings, "")
	_ = r.gather(report)
}

// markShown notes that the caller has been given the reviews in a result. A store that cannot be written must not keep anyone from reading.
func (r *reading) markShown(ctx context.Context, shown *Shown) {
	if r.change == nil || shown.Kind == kernel.Proposal && len(shown.Reviews)+len(shown.Earlier)+len(shown.Signoffs) == 0 {
		return
	}
	given := map[string]bool{shown.ID: true}
	for _, review := range slices.Concat(shown.Reviews, shown.Earlier) {
		given[review.ID] = true
	}
	for _, id := range shown.Signoffs {
		given[id] = true
	}
	withheld := func(verdict *kernel.Report) bool { return !given[verdict.ID] }
	reader := proposals.AuthorLabel(ctx, r.c)
	var all []*rounds.Proposal
	for _, p := range append(r.forerunners(), r.change.Proposal) {
		read := *p
		read.Reviews, read.LoneSignoffs = slices.DeleteFunc(slices.Clone(p.Reviews), withheld), slices.DeleteFunc(slices.Clone(p.LoneSignoffs), withheld)
		_ = r.store.MarkGiven(reader, &read)
		all = append(all, &read)
	}
	_ = r.store.MarkRead(reader, all...)
}
