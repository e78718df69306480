package audit

import (
	"fmt"
	"slices"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/policy"
)

// judge judges one commit by the rules in force. Side has the commits that it brings in, if those are known.
func (a *auditor) judge(c *Commit, side []*Commit) (f Finding, err error) {
	files := append(c.files(), a.moved[c.ID]...)
	switch matches := a.matches[c]; {
	case a.malformed[c]:
		f.need(NeedContent, "its tree is not one that git would write: it has a name twice, out of order or not allowed, or an empty folder")
	case c.isMerge():
		f, err = a.judgeMerge(c, side)
	case len(c.Changes) == 0:
		f.Status = Empty
	case len(matches) > 0:
		f, err = a.judgeBest(c)
		// Anyone can propose the change that a bot has committed.
		namesItsProposals := !matches[0].byContent && len(matches[0].rest) == 0
		if f.Status == Failed && !namesItsProposals && a.rules.Frees(files) {
			f.passUnreviewed()
		}
	case a.rules.Frees(files):
		f.passUnreviewed()
		f.warn("the policy frees its files: nobody reviewed it, and no check ran")
	default:
		err = a.explainMismatch(c, &f)
	}
	f.Commit, f.Subject = c.ID, c.subject
	if err == nil && f.Status == Failed && !a.malformed[c] {
		err = a.exempt(c, files, &f)
	}
	a.judged[c.Tree] = append(a.judged[c.Tree], c)
	return f, err
}

// judgeBest judges each way in which proposals make c, and returns the one that lacks least.
func (a *auditor) judgeBest(c *Commit) (best Finding, _ error) {
	for i, m := range a.matches[c] {
		f, err := a.judgeMatch(c, m)
		if err != nil {
			return f, err
		}
		if i == 0 || len(f.Missing) <= len(best.Missing) {
			best = f
		}
	}
	a.use(c, a.matches[c])
	return best, nil
}

// judgeMatch judges c as made by the proposals of m. The policy must free any other file that it changes.
func (a *auditor) judgeMatch(c *Commit, m match) (Finding, error) {
	f := Finding{Status: Passed}
	for _, s := range m.steps {
		e, err := a.evidenceFor(c, s)
		if err != nil {
			return f, err
		}
		verdict := a.rules.Judge(e)
		f.add(&e.Proposal, verdict, a.Evidence)
		if len(verdict.Needs) > 0 {
			a.warnOfUnlisted(e, &f)
		}
		if other := a.usedBy[e.Proposal.Digest]; other != "" {
			f.need(NeedUnused, "%s has already made the commit %.12s, and vouches once; rebase to drop this copy, or propose the change again", e.Proposal.ID, other)
		}
		if m.byContent && len(c.named) > 0 {
			f.warn("its trailer names %s, but %s makes it", kernel.IDOf(c.named[0]), e.Proposal.ID)
		}
	}
	switch {
	case len(m.rest) == 0:
	case a.rules.Frees(slices.Concat(m.rest, a.moved[c.ID])):
		f.warn("it also changes %s, which the policy frees: nobody reviewed that", listFiles(m.rest))
		if f.Status == Passed {
			f.Status = Unreviewed
		}
	default:
		f.need(NeedContent, "its change to %s is not what the proposals that it names seal", listFiles(m.rest))
		return f, a.explainTrailers(c, &f)
	}
	return f, nil
}

func listFiles(names []string) string {
	labels := make([]string, len(names))
	for i, name := range names {
		labels[i] = patch.Label(name)
	}
	return frame.Summary(labels)
}

// warnOfUnlisted names what would count for a proposal if its key were listed, as after a key has been replaced.
func (a *auditor) warnOfUnlisted(e policy.Evidence, f *Finding) {
	var unlisted []string
	for _, r := range e.Reports {
		what := string(r.Type)
		if r.Verdict == kernel.Approve {
			what = "approval"
		} else if r.Type != kernel.CheckRun && r.Type != kernel.Signoff {
			continue
		}
		if r.Target == e.Proposal.ID && r.Signer.Key != "" && a.rules.Trust.Judge(*r).Signer.Status != kernel.Trusted {
			unlisted = append(unlisted, fmt.Sprintf("the %s by %.80q (%s)", what, r.From, r.Signer.Key))
		}
	}
	if len(unlisted) > 0 {
		f.warn("%s has no valid line for %s", policy.SignersFile, frame.Summary(slices.Compact(unlisted)))
	}
}

// evidenceFor gathers what the policy weighs of a proposal that makes c. The same change may have
// been proposed anew after c, as after a revert, and a rejection of that says nothing against c.
func (a *auditor) evidenceFor(c *Commit, s step) (policy.Evidence, error) {
	e := policy.Evidence{Proposal: *s.proposal.report(), Files: slices.Concat(s.files, a.moved[c.ID]), Tree: c.Tree, Committed: true}
	changeIDs := map[string]string{}
	for _, it := range a.Evidence.bearingOn(s.proposal) {
		e.Reports = append(e.Reports, it.report())
		changeIDs[it.claim.Digest] = it.changeID
		if it.claim.Kind != kernel.Proposal || it.claim.CreatedAt <= s.proposal.claim.CreatedAt {
			continue
		}
		if later, err := a.builtOn(it.claim, c); err != nil {
			return e, err
		} else if later {
			delete(changeIDs, it.claim.Digest)
		}
	}
	e.ChangeID = func(r *kernel.Report) string { return changeIDs[r.Digest] }
	return e, nil
}

// explainMismatch says why no proposal makes c.
func (a *auditor) explainMismatch(c *Commit, f *Finding) error {
	if err := a.explainTrailers(c, f); err != nil {
		return err
	}
	switch {
	case c.changesSubmodule():
		f.need(NeedContent, "it changes a submodule, which no proposal can; that takes an exempt signer, or a rule that frees the path")
	case len(c.named) == 0:
		f.need(policy.NeedProposal, "no proposal makes this change")
	case len(c.named) > 1 && f.Status != Failed:
		f.need(NeedContent, "its change is not what the %d proposals that it names make together", len(c.named))
	case f.Status != Failed:
		f.need(NeedContent, "its change is not the one that %s seals", kernel.IDOf(c.named[0]))
	}
	return nil
}

// explainTrailers says what the clone lacks to replay the proposals that c names.
func (a *auditor) explainTrailers(c *Commit, f *Finding) error {
	for _, digest := range c.named {
		if it := a.Evidence.proposal(digest); it == nil {
			f.need(policy.NeedProposal, "the evidence has no whole copy of %s, which it names; whoever landed it runs `ledger-mcp sync`", kernel.IDOf(digest))
		} else if base := it.claim.Base; base != "" && base != c.parent() {
			if atHand, err := a.Repo.IsAncestor(base, base); err != nil {
				return err
			} else if !atHand {
				f.warn("this clone lacks %.12s, the base of %s, which only its context can then place", base, it.claim.ID)
			}
		}
	}
	return nil
}
