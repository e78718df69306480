package proposals

import (
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/patch"
)

// ParseDiff returns a verified proposal's diff with its base, if the diff is sound.
func ParseDiff(entry *kernel.Entry) (*patch.Patch, error) {
	if err := CheckDiff(entry); err != nil {
		return nil, err
	}
	parsed, err := patch.Parse(entry.SuggestedDiff)
	if err != nil {
		return nil, err
	}
	parsed.Base = entry.Base
	return parsed, nil
}

// CheckDiff refuses a verified entry that has no sound diff to act on.
func CheckDiff(entry *kernel.Entry) error {
	if err := entry.RequireProposal(); err != nil {
		return err
	}
	return patch.Check(entry.SuggestedDiff, entry.TargetFiles)
}
