package ledger

import (
	"slices"
	"strings"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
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

// Blocking returns the failing files that keep a verified proposal from landing: those that
// stop all, those that say that they are it or about it, and reviews of its forerunners.
// It takes a proposal's [Change.Forerunners].
func (l *Listing) Blocking(proposal kernel.Report, forerunners ...*rounds.Proposal) []Row {
	digests := map[string]string{proposal.ID: proposal.Digest}
	for _, p := range forerunners {
		digests[p.ID] = p.Digest
	}
	verified := map[string]bool{proposal.Digest: true}
	for i := range l.files {
		if row := &l.files[i]; row.OK() && digests[row.Target] != "" && (row.TargetDigest == "" || row.TargetDigest == digests[row.Target]) {
			verified[row.Digest] = true
		}
	}
	// With no verified copy of an earlier revision, its rejections could not be seen to stand.
	parents := map[string]bool{kernel.IDOf(proposal.Revises): true}
	for _, p := range forerunners {
		parents[kernel.IDOf(p.Revises)] = true
	}
	return slices.DeleteFunc(l.Failures(), func(row Row) bool {
		switch {
		case row.StopsAll():
			return false
		case row.Untrusted() && verified[row.Digest]:
			return true // a stranger can sign any entry again, and that copy says nothing new
		case row.Untrusted() && row.Record:
			return row.Type != kernel.Withdrawal || row.Proposal != proposal.Digest // no other record could stop a landing
		case row.Whole() && (row.ID == proposal.ID || parents[row.ID] && digests[row.ID] == ""):
			return false
		case row.Target == proposal.ID:
			return false
		}
		return digests[row.Target] == "" || row.Untrusted() && row.Verdict == kernel.Approve
	})
}

// Damage is the inbox's failing files, for showing. It misses an old file that was written over and
// that no view has read since, so ask for it after reading the proposals that it is to be held against.
type Damage struct {
	Failures []Row
	inbox    *Listing // nil if none of them can hold up a landing
}

// Damage asks the index whether any file fails, and only then verifies all.
func (l Ledger) Damage() (d Damage, err error) {
	err = l.View(func(v *View) error {
		d.Failures = v.Failures()
		return nil
	})
	if err != nil || !slices.ContainsFunc(d.Failures, func(row Row) bool { return !row.IsStray() }) {
		return d, err
	}
	if d.inbox, err = l.Inbox(); err == nil {
		d.Failures = d.inbox.Failures()
	}
	return d, err
}

// Blocking is [Listing.Blocking].
func (d Damage) Blocking(proposal kernel.Report, forerunners ...*rounds.Proposal) []Row {
	if d.inbox == nil {
		return nil
	}
	return d.inbox.Blocking(proposal, forerunners...)
}
