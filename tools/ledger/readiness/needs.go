// Package readiness says what a proposal still needs in order to land: reviews, dependencies and an allowed policy.
package readiness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
)

// Needs says what a proposal still needs to land in the caller's work tree or on the policy's target,
// as short sentences. None means that it may land. It does not try the diff.
func Needs(ctx context.Context, c *verb.Call, entry *kernel.Entry, change *ledger.Change) ([]string, error) {
	if !change.MayLand() {
		return []string{"It cannot land: it " + WhyClosed(change.Proposal) + "."}, nil
	}
	parsed, err := proposals.ParseDiff(entry)
	if err == nil {
		err = parsed.Landable()
	}
	if err != nil {
		return []string{"It has no diff that can land (" + verb.Refusal(err).Code + ")."}, nil
	}
	target, err := LikelyTarget(ctx, c)
	if err != nil {
		return nil, err
	}
	unmet, err := unmetHere(ctx, c, target, change)
	if err != nil {
		return nil, err
	}
	var needs []string
	for _, dependency := range unmet {
		needs = append(needs, "First, "+WhyUnmet(dependency)+".")
	}
	var verdict *policy.Verdict
	if target.Policy == nil {
		needs = append(needs, reviewNeeds(c, change)...)
	} else {
		verdict = Judge(target.Policy.Policy, change, parsed.Names(), "")
		for _, need := range BesidesChecks(verdict.Needs) { // A landing runs those itself.
			needs = append(needs, "The policy asks for "+NeedText(need)+".")
		}
		needs = append(needs, Obstacles(c, target, change, verdict.Needs)...)
		if name := FailedCheck(target.Policy.Policy, change.Proposal); name != "" {
			needs = append(needs, "A pass of the check "+labels.Short(name)+", which failed when it last ran.")
		}
	}
	if !target.Allowed {
		needs = append(needs, "A person's allowance of "+target.PolicyName()+".")
	}
	for _, name := range parsed.Names() {
		if what := cmp.Or(patch.Guarded(name), Governed(name, verdict)); what != "" {
			needs = append(needs, "A person's approval, since it changes "+what+".")
			break
		}
	}
	return verb.First(needs, verb.ShortList), nil
}

// LastResults says how each of the policy's checks stands on the tree that it last ran on. Only the policy's signers count.
func LastResults(p *policy.Policy, records []*kernel.Report) []policy.CheckResult {
	var judged []*kernel.Report
	for _, record := range records {
		judged = append(judged, new(p.Trust.Judge(*record)))
	}
	results := make([]policy.CheckResult, len(p.Checks))
	for i, check := range p.Checks {
		results[i].Name = check.Name
		for _, record := range slices.Backward(judged) {
			if result := check.Result(judged, policy.RunOf(record).Tree); result.Record != nil && !result.OtherTree {
				results[i] = result
				break
			}
		}
	}
	return results
}

// FailedCheck returns the name of a check that an open proposal failed when it last ran, or "".
func FailedCheck(p *policy.Policy, proposal *rounds.Proposal) string {
	if proposal.State() != rounds.Open {
		return ""
	}
	for _, result := range LastResults(p, proposal.Records) {
		if result.Record != nil && !result.Passed {
			return result.Name
		}
	}
	return ""
}

// reviewNeeds says what a proposal's reviews lack where there is no policy.
func reviewNeeds(c *verb.Call, change *ledger.Change) (needs []string) {
	for _, rejection := range change.Rejections {
		needs = append(needs, fmt.Sprintf("A new review from %s, who rejected %s in %s.", labels.Name(c, rejection.From), proposals.WhatWasRejected(change, rejection), rejection.ID))
	}
	if len(change.Approvals()) == 0 && len(change.Rejections) == 0 {
		needs = append(needs, "An approval from a trusted reviewer.")
	}
	return needs
}

// WhyClosed says, after a subject, why a proposal may not land and what may.
func WhyClosed(p *rounds.Proposal) string {
	why := "is superseded"
	if p.Withdrawal != nil {
		why = "is withdrawn"
	}
	switch latest := proposals.IDsOf(p.Latest()); {
	case len(latest) > 0:
		return why + "; land " + strings.Join(verb.First(latest, verb.ShortList), " or ") + " instead"
	case p.Withdrawal == nil:
		return why + ", and its last revision is withdrawn"
	}
	return why
}

// WhyUnmet says what to do about a dependency that the tree lacks.
func WhyUnmet(d rounds.Dependency) string {
	if d.Proposal == nil {
		return "get and land " + kernel.IDOf(d.Digest) + ", a dependency that this project does not hold"
	}
	switch next := d.Proposal.Next(); {
	case next == nil:
		return "a revision must drop the dependency " + d.Proposal.ID + ", which " + WhyClosed(d.Proposal)
	case next != d.Proposal:
		return "land " + next.ID + ", which revises the dependency " + d.Proposal.ID
	}
	return "land " + d.Proposal.ID + ", a dependency that this tree lacks"
}
