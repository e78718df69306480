package audit

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/policy"
)

// PolicyFiles are the texts of [policy.File] and [policy.SignersFile]. Policy is nil if there is none.
type PolicyFiles struct{ Policy, Signers []byte }

// rules are the policy in force.
type rules struct {
	*policy.Policy
	files      PolicyFiles
	commitKeys []kernel.Grant
}

func parseRules(files PolicyFiles, now time.Time) (*rules, error) {
	p, err := policy.Parse(files.Policy, files.Signers, now)
	if err != nil {
		return nil, err
	}
	r := &rules{Policy: p, files: files}
	if len(p.Exempt) > 0 {
		text, _ := paste.Text(files.Signers) // Parse has read it
		if r.commitKeys, err = kernel.ParseCommitKeys(text, now); err != nil {
			return nil, fmt.Errorf("%s: %w", policy.SignersFile, err)
		}
	}
	return r, nil
}

// takePolicy puts in force what a first-parent commit, which has passed so far, changes of the policy.
//
// A file is taken over only if the commit started from the version in force.
// Otherwise it would bring along the edit of a commit that failed, or a signer
// who was removed after its branch was cut.
func (a *auditor) takePolicy(c *Commit, f *Finding) error {
	isPolicy := func(ch Change) bool {
		return slices.Contains([]string{policy.Dir, policy.File, policy.SignersFile}, ch.Name)
	}
	if !slices.ContainsFunc(c.Changes, isPolicy) {
		return nil
	}
	var before PolicyFiles
	after, err := a.Repo.Policy(c.ID)
	if err != nil {
		return failIfUnreadable(f, err)
	}
	if after.Policy == nil {
		f.warn("it removes the policy, which stays in force for this audit")
		return nil
	}
	if c.parent() != "" {
		if before, err = a.Repo.Policy(c.parent()); err != nil && !isUnreadable(err) {
			return err
		}
	}
	take := func(name string, inForce, before, after []byte) []byte {
		if bytes.Equal(before, inForce) {
			return after
		}
		if !bytes.Equal(before, after) && !bytes.Equal(after, inForce) {
			f.warn("its change to %s is not in force here, since it does not start from the version that is", name)
		}
		return inForce
	}
	next, err := parseRules(PolicyFiles{
		take(policy.File, a.rules.files.Policy, before.Policy, after.Policy),
		take(policy.SignersFile, a.rules.files.Signers, before.Signers, after.Signers),
	}, a.Now)
	if err != nil {
		return failIfUnreadable(f, err)
	}
	a.rules = next
	return nil
}

// failIfUnreadable fails a commit for an error in its policy's text, and returns any other error.
func failIfUnreadable(f *Finding, err error) error {
	if !isUnreadable(err) {
		return err
	}
	f.need(NeedPolicy, "it leaves a policy that cannot be read: %v", err)
	return nil
}

func isUnreadable(err error) bool {
	return fault.Is(err, policy.Invalid) || fault.Is(err, kernel.BadSigners) || fault.Is(err, paste.BadJSON)
}

// exemptSigner returns the name of the exempt signer who signed c, or "".
func (r *rules) exemptSigner(c *Commit) string {
	if len(r.commitKeys) == 0 {
		return ""
	}
	key := c.signer()
	for _, grant := range r.commitKeys {
		if !grant.Valid || grant.Key != key {
			continue
		}
		for _, name := range slices.Concat(grant.Names, r.Exempt) { // either list may hold patterns
			if name != "" && name[0] != '!' && kernel.MatchList(grant.Names, name) && kernel.MatchList(r.Exempt, name) {
				return name
			}
		}
	}
	return ""
}

// frees reports whether files can change with no proposal, as a bot changes its
// lock files. A policy that asks for checks alone frees nothing by that: it takes a rule.
func (r *rules) frees(files []string) bool {
	p := *r.Policy
	if len(p.Checks) > 0 {
		p.Approvals = max(p.Approvals, 1)
	}
	needs := p.Requires(files)
	return needs.Approvals == 0 && len(needs.Reviewers) == 0 && !needs.Signoff && !needs.Person
}
