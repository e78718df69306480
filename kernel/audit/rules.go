package audit

import (
	"bytes"
	"slices"
	"strings"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
	"ledger-mcp/kernel/policy"
)

// PolicyFiles are the texts of [policy.File] and [policy.SignersFile]. Policy is nil if there is none.
type PolicyFiles struct{ Policy, Signers []byte }

// putInForce has a policy judge the commits that follow, unless it cannot be read.
func (a *auditor) putInForce(files PolicyFiles) error {
	p, err := policy.Parse(files.Policy, files.Signers, a.Now)
	if err == nil {
		a.rules, a.texts = p, files
	}
	return err
}

// takePolicy puts in force what a first-parent commit, which has passed so far, changes of the policy.
//
// A commit that has the range's start in its history, with no failure before it, has its policy taken over whole. Of any
// other, a file is taken over only if the commit started from the version in force. Otherwise it would
// bring along the edit of a commit that failed, or a signer who was removed after its branch was cut.
func (a *auditor) takePolicy(c *Commit, f *Finding) error {
	isPolicy := func(ch Change) bool { return strings.HasPrefix(ch.Name+"/", policy.Dir+"/") }
	joinsStart := a.followsStart[c.ID] && !a.followsStart[c.parent()]
	if !joinsStart && !slices.ContainsFunc(c.Changes, isPolicy) {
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
	if a.followsStart[c.ID] && !a.anyFailed {
		before = a.texts
	} else if c.parent() != "" {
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
	return failIfUnreadable(f, a.putInForce(PolicyFiles{
		take(policy.File, a.texts.Policy, before.Policy, after.Policy),
		take(policy.SignersFile, a.texts.Signers, before.Signers, after.Signers),
	}))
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
