package audit

import (
	"fmt"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

// A Status is how a commit came out of the audit. All but [Failed] pass.
type Status string

// The statuses.
const (
	// Passed means that proposals make the commit, and have all that the policy asks for.
	Passed Status = "passed"
	// Unreviewed means that an exempt signer signed it, or that the policy frees all its files that no proposal makes.
	Unreviewed Status = "unreviewed"
	// Merge means that it joins commits that pass, and adds nothing.
	Merge Status = "merge"
	// Empty means that it changes no file.
	Empty  Status = "empty"
	Failed Status = "failed"
)

// The kinds of need that only an audit finds.
const (
	NeedContent policy.Kind = "content" // a proposal that gives exactly the commit's tree
	NeedUnused  policy.Kind = "unused"  // a proposal that has made no other commit
	NeedMerge   policy.Kind = "merge"   // a clean merge of commits that pass
	NeedPolicy  policy.Kind = "policy"  // a policy that can be read
)

// A Finding is the story of one commit. Its texts may quote what anyone wrote.
type Finding struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	// Exempt is the signer for whose signature the commit passes.
	Exempt    string        `json:"exempt,omitzero"`
	Proposals []Proposal    `json:"proposals,omitempty"`
	Missing   []policy.Need `json:"missing,omitempty"`
	Warnings  []string      `json:"warnings,omitempty"`
	// Unpublished is set if it rests on evidence that only this clone has.
	Unpublished bool `json:"unpublished,omitzero"`
}

func (f *Finding) need(kind policy.Kind, format string, args ...any) {
	f.Status, f.Missing = Failed, append(f.Missing, policy.Need{Kind: kind, Text: fmt.Sprintf(format, args...)})
}

func (f *Finding) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

// passUnreviewed lets a commit pass that needs no proposal. What its proposals lack, if it has any, becomes warnings.
func (f *Finding) passUnreviewed() {
	if len(f.Proposals) > 0 {
		for _, need := range f.Missing {
			f.warn("%s", need.Text)
		}
	}
	f.Status, f.Missing, f.Unpublished = Unreviewed, nil, false
}

// Signed says who made an entry or a record.
type Signed struct {
	ID     string        `json:"id"`
	From   string        `json:"from"`
	Signer kernel.Signer `json:"signer"`
}

// A Proposal is one that makes a commit, with what counts for it.
type Proposal struct {
	Signed    `json:",embed"`
	Digest    string   `json:"digest"`
	Title     string   `json:"title"`
	Approvals []Signed `json:"approvals,omitempty"`
	Signoffs  []Signed `json:"signoffs,omitempty"`
	Checks    []Check  `json:"checks,omitempty"`
}

// A Check is a run of one of the policy's checks.
type Check struct {
	Signed `json:",embed"`
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	// OtherTree is set if it ran on another tree that had the proposal, as before a rebase.
	OtherTree bool `json:"other_tree,omitzero"`
}

// add tells of a proposal that makes the commit, as the policy judged it.
func (f *Finding) add(proposal *kernel.Report, v *policy.Verdict, evidence *Evidence) {
	signed := func(r *kernel.Report) Signed {
		f.Unpublished = f.Unpublished || !evidence.published(r)
		return Signed{r.ID, r.From, r.Signer}
	}
	if v.Proposal != nil {
		proposal = v.Proposal.Report
	}
	p := Proposal{Signed: signed(proposal), Digest: proposal.Digest, Title: proposal.Title}
	for _, approval := range v.Approvals {
		p.Approvals = append(p.Approvals, signed(approval))
	}
	for _, signoff := range v.Signoffs {
		p.Signoffs = append(p.Signoffs, signed(signoff))
	}
	for _, check := range v.Checks {
		if check.Record != nil {
			p.Checks = append(p.Checks, Check{signed(check.Record), check.Name, check.Passed, check.OtherTree})
		}
		if check.OtherTree {
			f.warn("the check %s passed on another tree that had %s, and not on this one", check.Name, p.ID)
		}
	}
	f.Proposals = append(f.Proposals, p)
	for _, need := range v.Needs {
		f.need(need.Kind, "%s needs %s", p.ID, need.Text)
	}
}
