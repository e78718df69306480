package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// Evidence is a proposal, what it would change, and what has been signed about it.
type Evidence struct {
	Proposal kernel.Report
	// Reports are the entries and records that may bear on it. Those that are not OK
	// take no part, and the others are judged anew, by the policy's signers alone.
	Reports []*kernel.Report
	// ChangeID returns the change id of a proposal among these.
	ChangeID func(*kernel.Report) string
	// Files are those that really change, and Tree is git's id of the result.
	Files []string
	Tree  string
	// Committed is set by an audit, which judges a landing that is past. A revision
	// or a withdrawal made after the proposal's landing record does not undo it, nor does the rejection of a duplicate.
	Committed bool
}

// A Kind is a kind of thing that a policy asks for.
type Kind string

// The kinds of [Need].
const (
	NeedProposal Kind = "proposal" // one that is signed by its author's key, and neither withdrawn nor superseded
	NeedApproval Kind = "approval"
	NeedReviewer Kind = "reviewer"
	NeedAnswer   Kind = "rejection" // its reviewer looks again, or a person dismisses it
	NeedSignoff  Kind = "signoff"
	NeedCheck    Kind = "check"
)

// A Need is something that a proposal lacks. Its text may quote names from the policy and from entries.
type Need struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
}

// A Verdict is what counts for a proposal under a policy, and what it still lacks.
type Verdict struct {
	Requirements
	// Proposal is nil if the policy's signers refuse its author's key.
	Proposal                        *rounds.Proposal
	Approvals, Signoffs, Rejections []*kernel.Report
	// Checks has one result for each of the policy's. One that passed only on
	// another tree is no need: an audit warns of it, and a landing runs it again.
	Checks []CheckResult
	Needs  []Need
}

func (v *Verdict) need(kind Kind, format string, args ...any) {
	v.Needs = append(v.Needs, Need{kind, fmt.Sprintf(format, args...)})
}

// Judge weighs the evidence. Only what the policy's own signers signed counts, for or against,
// except that any author can revise or withdraw their own proposal.
func (p *Policy) Judge(e Evidence) *Verdict {
	v := &Verdict{Requirements: p.Requires(e.Files)}
	var reports []*kernel.Report
	for _, r := range append([]*kernel.Report{&e.Proposal}, e.Reports...) {
		if judged := p.Trust.Judge(*r); judged.Kind == kernel.Proposal || judged.Type == kernel.Withdrawal || judged.Signer.Status == kernel.Trusted {
			reports = append(reports, &judged)
		}
	}
	graph := rounds.New(withAbsentParent(reports), p.Trust)
	if v.Proposal = graph.WithDigest(e.Proposal.Digest); v.Proposal == nil {
		v.need(NeedProposal, "a signature by the key that %s lists for %s", SignersFile, e.Proposal.From)
		return v
	}
	v.weighState(e.Committed)
	v.Rejections = v.Proposal.Rejections(graph.SameChange(func(r *kernel.Report) string {
		if r.CreatedAt == "" && r.Digest == e.Proposal.Revises { // the stand-in has no diff
			return ""
		}
		return e.ChangeID(r)
	}))
	if e.Committed {
		v.Rejections = slices.DeleteFunc(v.Rejections, func(r *kernel.Report) bool { return v.isOfALateDuplicate(r, e.Tree) })
	}
	for _, rejection := range v.Rejections {
		v.need(NeedAnswer, "a new review by %s, or a dismissal of the rejection %s", rejection.From, rejection.ID)
	}
	v.weighApprovals()
	for _, check := range p.Checks {
		result := check.Result(v.Proposal.Records, e.Tree)
		v.Checks = append(v.Checks, result)
		if result.Record == nil {
			v.need(NeedCheck, "a run of the check %s", check.Name)
		} else if !result.Passed {
			v.need(NeedCheck, "a pass of the check %s, which failed", check.Name)
		}
	}
	return v
}

// withAbsentParent adds a stand-in for the proposal that the first of reports revises, if that
// is not among them. An earlier revision may stay private, and a rejection of it must still stand.
func withAbsentParent(reports []*kernel.Report) []*kernel.Report {
	digest := reports[0].Revises
	if digest == "" || slices.ContainsFunc(reports, func(r *kernel.Report) bool { return r.OK() && r.ID == kernel.IDOf(digest) }) {
		return reports
	}
	return append(reports, &kernel.Report{Header: kernel.Header{Kind: kernel.Proposal, ID: kernel.IDOf(digest), Digest: digest}})
}

// weighState asks for a proposal that its author still stands by, or stood by when it landed.
func (v *Verdict) weighState(committed bool) {
	p := v.Proposal
	inTime := func(r *kernel.Report) bool {
		return !committed || p.Landing == nil || r.CreatedAt <= p.Landing.CreatedAt
	}
	if p.Withdrawal != nil && inTime(p.Withdrawal) {
		v.need(NeedProposal, "a proposal that is not withdrawn")
	} else if len(p.Revisions) > 0 && inTime(p.Revisions[0].Report) { // the oldest
		v.need(NeedProposal, "the latest revision: this one is superseded by %s", p.Revisions[0].ID)
	}
}

// isOfALateDuplicate reports whether a rejection is of another proposal of the same change, and was made when this one had
// landed as tree. Whoever lands can backdate that record, so the rejection must also be newer than every review and signoff of this one.
func (v *Verdict) isOfALateDuplicate(rejection *kernel.Report, tree string) bool {
	p := v.Proposal
	isItsTarget := func(revision *rounds.Proposal) bool { return revision.ID == rejection.Target }
	isLater := func(r *kernel.Report) bool {
		return (r.Kind == kernel.Review || r.Type == kernel.Signoff) && r.CreatedAt >= rejection.CreatedAt
	}
	landedBefore := func(r *kernel.Report) bool {
		return r.Type == kernel.Landing && r.Details.Map()["tree"] == tree && r.CreatedAt < rejection.CreatedAt
	}
	return !slices.ContainsFunc(append(p.Earlier(), p), isItsTarget) && slices.ContainsFunc(p.Records, landedBefore) &&
		!slices.ContainsFunc(slices.Concat(p.Reviews, p.Records), isLater)
}

// weighApprovals counts the approvals and signoffs: one for each key. An approval
// must name the whole digest, since an author can make two proposals with one id.
// Whoever signs off has a second key, so all that is signed under their name counts once.
func (v *Verdict) weighApprovals() {
	v.Approvals = slices.DeleteFunc(v.Proposal.Approvals(), func(r *kernel.Report) bool { return r.TargetDigest == "" })
	signoffKeys := map[string]string{}
	for _, record := range v.Proposal.Records {
		if record.Type == kernel.Signoff {
			v.Signoffs = append(v.Signoffs, record)
			signoffKeys[record.From] = record.Signer.Key
		}
	}
	all, keys := slices.Concat(v.Approvals, v.Signoffs), map[string]bool{}
	for _, r := range all {
		keys[cmp.Or(signoffKeys[r.From], r.Signer.Key)] = true
	}
	switch wanted := v.Requirements.Approvals; {
	case len(keys) >= wanted:
	case wanted == 1:
		v.need(NeedApproval, "an approval by a listed signer who is not its author")
	default:
		v.need(NeedApproval, "approvals by %d distinct listed keys; it has %d", wanted, len(keys))
	}
	for _, patterns := range v.Reviewers {
		if !slices.ContainsFunc(all, func(r *kernel.Report) bool { return kernel.MatchList(patterns, r.From) }) {
			v.need(NeedReviewer, "an approval by %s", strings.Join(patterns, " or "))
		}
	}
	if v.Signoff && len(v.Signoffs) == 0 {
		v.need(NeedSignoff, "a person's signoff")
	}
}
