package audit

import (
	"bytes"
	"slices"
	"strings"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
)

// exempt passes a failed commit that an exempt signer signed. That never stands
// in for a signoff, since an agent can sign with any key that needs no touch.
func (a *auditor) exempt(c *Commit, files []string, f *Finding) error {
	name := a.rules.ExemptName(c.signer())
	if name == "" {
		return nil
	}
	twin, err := a.earlierTwin(c)
	if err == nil && c.isMerge() {
		files, err = a.decidedBy(c)
	}
	switch {
	case err != nil:
		return err
	case twin != nil:
		f.need(NeedUnused, "%s signed it and is exempt, but that signature has already made the commit %.12s", name, twin.ID)
	case a.rules.Requires(files).Signoff:
		f.need(policy.NeedSignoff, "%s signed it and is exempt, but these files need a proposal with a signoff", name)
	default:
		f.passUnreviewed()
		f.Exempt = name
	}
	return nil
}

// earlierTwin returns a commit before c that differs from it only in its signature, or nil. Anyone can spell a
// signature in another way, which gives a new commit, and merging that would apply a reverted change again.
func (a *auditor) earlierTwin(c *Commit) (*Commit, error) {
	candidates := a.judged[c.Tree]
	// A twin has the same parent, so it can be older than the range only if that is.
	if parent := c.parent(); parent != a.From && a.byID[parent] == nil {
		earlier, err := a.Repo.Earlier(a.From, map[string]bool{parent: true})
		if err != nil {
			return nil, err
		}
		candidates = slices.Concat(earlier, candidates)
	}
	signed, _ := c.splitSignature()
	for _, other := range candidates {
		if its, _ := other.splitSignature(); bytes.Equal(its, signed) {
			return other, nil
		}
	}
	return nil, nil
}

// signer returns the fingerprint of the SSH key that signed c, or "" if none did.
func (c *Commit) signer() string {
	signed, signature := c.splitSignature()
	// A signature that is moved above a parent still verifies, but hides that parent from git.
	start := strings.Join(append([]string{"tree " + c.Tree}, c.Parents...), "\nparent ") + "\nauthor "
	if !bytes.HasPrefix(signed, []byte(start)) {
		return ""
	}
	key, _ := kernel.CommitSigner(signed, signature)
	return key
}

// splitSignature returns c's object without its signature, which is what that covers, and the signature.
func (c *Commit) splitSignature() (signed, signature []byte) {
	const sha1Digits = 40
	name := []byte("gpgsig ")
	if len(c.ID) > sha1Digits {
		name = []byte("gpgsig-sha256 ")
	}
	headers, message, _ := bytes.Cut(c.object, []byte("\n\n"))
	inSignature := false
	for line := range bytes.Lines(slices.Concat(headers, []byte("\n"))) {
		if start, ok := bytes.CutPrefix(line, name); ok {
			signature, inSignature = append(signature, start...), true
		} else if inSignature && line[0] == ' ' {
			signature = append(signature, line[1:]...)
		} else {
			signed, inSignature = append(signed, line...), false
		}
	}
	return slices.Concat(signed, []byte("\n"), message), signature
}
