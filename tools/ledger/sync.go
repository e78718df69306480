package ledger

import (
	"context"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
)

// Codes of a sync that left something undone.
const (
	codeUnsent       = "ledger-unsent"
	codeMirrorFailed = "ledger-mirror-failed"
	codeMirrorLost   = "ledger-mirror-lost-entry"
)

// Synced is the result of ledger_sync.
type Synced struct {
	Mirrors []MirrorSync `json:"mirrors"`
	Unsent  []string     `json:"unsent"`
	// Kept has the entries that stay only because it is not known that they may leave.
	Kept      []string   `json:"kept,omitempty"`
	Untrusted []Stranger `json:"untrusted,omitempty"`
	// Notes say what a person can do about the above.
	Notes []string `json:"notes,omitempty"`
	// Omitted counts the items that a tool's result has no room for.
	Omitted int `json:"omitted,omitzero"`
}

// MirrorSync is what a sync did with one mirror.
type MirrorSync struct {
	Name     string   `json:"name"`
	OK       bool     `json:"ok"`
	Sent     []string `json:"sent"`
	Received []string `json:"received"`
	Invalid  []string `json:"invalid,omitempty"`
	Dropped  []string `json:"dropped,omitempty"`
	Altered  []string `json:"altered,omitempty"`
	Error    string   `json:"error,omitzero"`

	RecordsSent     int `json:"records_sent,omitzero"`
	RecordsReceived int `json:"records_received,omitzero"`
}

func syncMirrors(ctx context.Context, c *verb.Call, _ verb.None) (*Synced, error) {
	return syncUnderPolicy(ctx, c, mirror.Sync)
}

// exchange runs a sync of the project's ledger, records what arrived, and presents the outcome.
// If there is no mirror, it gives the advice addMirror.
func exchange(ctx context.Context, c *verb.Call, addMirror string, run func(ledger.Ledger) (*mirror.Report, error)) (*Synced, error) {
	l, err := c.Ledger()
	if err != nil {
		return nil, err
	}
	report, err := run(l)
	if err != nil {
		return nil, err
	}
	synced := &Synced{Notes: syncNotes(report, addMirror)}
	share := c.Budget.Share(5*len(report.Mirrors) + 6)
	some := func(names []string) []string {
		shown := verb.Present(share, names, func(name string) string { return labels.Name(c, name) })
		synced.Omitted += len(names) - len(shown)
		return shown
	}
	for _, r := range report.Mirrors {
		m := MirrorSync{
			Name: r.Name, OK: r.Err == nil, Sent: some(r.Sent), Received: some(r.Received), Invalid: some(r.Invalid),
			Dropped: some(r.Dropped), Altered: some(r.Altered), RecordsSent: r.RecordsSent, RecordsReceived: r.RecordsReceived,
		}
		if r.Err != nil {
			m.Error = frame.Clip(verb.Refusal(r.Err).Message, 400)
		}
		synced.Mirrors = append(synced.Mirrors, m)
	}
	synced.Unsent, synced.Kept = some(report.Unsent), some(report.Kept)
	strangers := groupByKey(report.Untrusted)
	synced.Untrusted = verb.Present(share, strangers, func(rows []ledger.Row) Stranger { return describeStranger(ctx, c, l, rows) })
	synced.Omitted += len(strangers) - len(synced.Untrusted)
	proposals.CloseLandQuestions(ctx, c, "")
	if err := recordReceived(ctx, c, l, report.Arrived); err != nil {
		return synced, err
	}
	return synced, shortfall(report, addMirror)
}

// syncNotes explains what a sync leaves for a person to settle.
func syncNotes(report *mirror.Report, addMirror string) []string {
	var notes []string
	if len(report.Mirrors) == 0 {
		notes = append(notes, "This project has no mirror, so nothing was sent or received. "+addMirror)
	}
	for _, r := range report.Mirrors {
		if len(r.Dropped)+len(r.Altered) > 0 && !r.NewlyLost {
			notes = append(notes, howToRefill(r.Name))
		}
	}
	if len(report.Kept) > 0 {
		notes = append(notes, "Entries were kept back, since it is not known that their recipients are outside this project, "+
			"or that their commits are still there to be pushed. "+
			"A person settles each with `ledger-mcp remote send ID` or `ledger-mcp remote keep ID`.")
	}
	if len(report.Untrusted) > 0 {
		notes = append(notes, "An entry from an unexpected key holds up the proposal that it concerns, and no other. "+
			"A person trusts the key once its owner confirms it, or sets the files aside with `ledger-mcp quarantine FILE...`.")
	}
	return notes
}

func howToRefill(name string) string {
	return "If the mirror was recreated, a person puts back what it lost with `ledger-mcp remote refill " + name + "`."
}

// recordReceived puts what arrived in the log and in search.
func recordReceived(ctx context.Context, c *verb.Call, l ledger.Ledger, arrived []ledger.Row) error {
	for batch := range slices.Chunk(arrived, 500) {
		var work []activity.Work
		for _, row := range batch {
			if entry, _ := l.Open(row); entry != nil {
				work = append(work, proposals.WorkOf(entry, activity.Imported))
			}
		}
		if err := c.Record(ctx, work...); err != nil {
			return err
		}
	}
	return nil
}

// shortfall returns the gravest thing that a sync found or left undone.
func shortfall(report *mirror.Report, addMirror string) error {
	for _, r := range report.Mirrors {
		damaged := slices.DeleteFunc(slices.Clone(r.Invalid), func(file string) bool { return !ledger.IsNamedLikeEntry(file) })
		switch {
		case r.NewlyLost:
			return fault.New(codeMirrorLost, "the mirror %s dropped or altered entries that it once held: %s", r.Name, frame.Summary(slices.Concat(r.Dropped, r.Altered))).
				WithHint("Our copies still count. Tell your person: someone may be hiding a rejection. %s", howToRefill(r.Name))
		case len(damaged) > 0:
			return fault.New(proposals.CodeInboxUnverified, "the mirror %s brought files that do not verify: %s", r.Name, frame.Summary(damaged)).
				WithHint("Nothing lands until a person reads them and sets them aside with `ledger-mcp quarantine FILE`.")
		}
	}
	for _, r := range report.Mirrors {
		if r.Err != nil {
			return fault.New(codeMirrorFailed, "the mirror %s failed: %v", r.Name, r.Err).
				WithHint("Nothing is lost, and each other mirror was tried. Sync again once git can fetch and push there without a prompt.")
		}
	}
	if len(report.Unsent) > 0 {
		return fault.New(codeUnsent, "this project has no mirror, so these are not sent: %s", frame.Summary(report.Unsent)).
			WithHint("Pass the entries on as files, or sync once there is a mirror. %s", addMirror)
	}
	return nil
}
