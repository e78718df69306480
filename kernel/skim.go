package kernel

import "ledger-mcp/kernel/paste"

// Skim returns what an entry or a record says of itself, and a proposal's diff.
// It checks nothing, which makes it cheap enough to index many files and verify
// only those that matter. What it returns is true once the same bytes verify.
func Skim(data []byte) (claim Header, diff string) {
	var v verifier
	if text, err := paste.Locate(data); err != nil || v.read(text) != nil {
		return Header{}, ""
	}
	return v.header(), v.text(fSuggestedDiff)
}
