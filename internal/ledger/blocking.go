package ledger

import (
	"slices"
	"strings"

	"ledger-mcp/kernel"
)

// CopyPrefix starts the name of our copy of a mirror's file that is no whole entry
// and not named ID.json, so that it is never a name that Windows reserves.
const CopyPrefix = "file-"

// IsNamedLikeEntry reports whether a file's name is ldg-….json, or that of our copy of such a file.
func IsNamedLikeEntry(name string) bool {
	return IsJSON(name) && strings.HasPrefix(strings.TrimPrefix(strings.ToLower(name), CopyPrefix), "ldg-")
}

// StopsAll reports whether the row could be a rejection of any proposal: it is a
// damaged file that is named like an entry, or a folder that cannot be read.
func (r Row) StopsAll() bool {
	return r.failed(DirUnreadable) || !r.Whole() && IsNamedLikeEntry(r.File)
}

// IsStray reports whether the row is a file that holds up no landing: no entry, and about none.
func (r Row) IsStray() bool { return !r.Whole() && !r.StopsAll() && r.Target == "" }

// Blocking returns the failing files that keep a verified proposal from landing:
// those that stop all, and those that say that they are it or a review of it.
func (l *Listing) Blocking(proposal kernel.Report) []Row {
	verified := []kernel.Report{proposal}
	for i := range l.files {
		if row := &l.files[i]; row.OK() && row.Target == proposal.ID {
			verified = append(verified, row.Report)
		}
	}
	return slices.DeleteFunc(l.Failures(), func(row Row) bool {
		// A stranger can sign any entry again. That copy says nothing new.
		repeats := row.Untrusted() && slices.ContainsFunc(verified, func(r kernel.Report) bool {
			return r.Digest == row.Digest && (r.TargetDigest == "" || r.TargetDigest == proposal.Digest)
		})
		concerns := row.Target == proposal.ID || row.Whole() && row.ID == proposal.ID
		return !row.StopsAll() && (!concerns || repeats)
	})
}
