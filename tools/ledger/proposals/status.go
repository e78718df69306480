package proposals

import (
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// HeldUp is the status of an open proposal while a file that could be its rejection fails to verify.
const HeldUp = "held"

// Status sums a proposal up in one word for a person: its resolution while it is open, and then its state.
// It is never "approved" while the proposal is held up, or while one of the rejections stands against it.
func Status(p *rounds.Proposal, rejections []*kernel.Report, heldUp bool) string {
	switch {
	case p.State() != rounds.Open:
	case heldUp:
		return HeldUp
	case p.Standing.Resolution == kernel.Approved && len(rejections) > 0:
		return string(kernel.Contested)
	}
	return p.Status()
}

// A FailedFile is a file of the inbox that does not verify.
type FailedFile struct {
	kernel.Failure
	File string `json:"file"`
}

// FailedFiles describes the first few of some failing rows.
func FailedFiles(rows []ledger.Row) []FailedFile {
	var files []FailedFile
	for _, row := range verb.First(rows, verb.ShortList) {
		files = append(files, FailedFile{*row.Failure, row.Path()})
	}
	return files
}

// WhatWasRejected names what a rejection that stands against a change was written about.
func WhatWasRejected(change *ledger.Change, rejection *kernel.Report) string {
	if rejection.Target == change.ID {
		return "it"
	}
	for _, earlier := range change.Earlier() {
		if earlier.ID == rejection.Target {
			return "the earlier revision " + earlier.ID
		}
	}
	return rejection.Target + " (the same change, but for any white space and position)"
}

// Objections says why the reviews alone do not let a change land. It is empty if they do.
func Objections(change *ledger.Change) []string {
	var reasons []string
	switch standing := change.Standing; {
	case standing.Resolution != kernel.Approved:
		reasons = append(reasons, "the proposal is "+string(standing.Resolution)+", not approved")
	case !standing.TrustedApproval:
		reasons = append(reasons, "no approval of the proposal is signed by a trusted key")
	}
	for _, rejection := range change.Rejections {
		if rejection.Target != change.ID {
			reasons = append(reasons, "the rejection "+rejection.ID+" of "+WhatWasRejected(change, rejection)+" still stands")
		}
	}
	return verb.First(reasons, verb.ShortList)
}

// IDsOf returns the proposals' ids, in order.
func IDsOf(proposals []*rounds.Proposal) []string {
	ids := make([]string, len(proposals))
	for i, p := range proposals {
		ids[i] = p.ID
	}
	return ids
}
