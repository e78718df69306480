package ledger

import (
	"context"
	"slices"
	"sync"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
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
	// Omitted counts the ids that a tool's result has no room for.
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
}

func syncMirrors(ctx context.Context, c *verb.Call, _ verb.None) (*Synced, error) {
	l, err := c.Ledger()
	if err != nil {
		return nil, err
	}
	var local sync.Map // by address, since a ledger has few of them
	results, unsent, err := mirror.Sync(ctx, l, func(to string) bool {
		known, ok := local.Load(to)
		if !ok {
			known, _ = local.LoadOrStore(to, isLocal(ctx, c, to))
		}
		return known.(bool)
	})
	if err != nil {
		return nil, err
	}
	synced := new(Synced)
	some := func(names []string) []string {
		shown := verb.Present(c.Budget.Share(6*len(results)+1), names, func(name string) string { return label(c, name) })
		synced.Omitted += len(names) - len(shown)
		return shown
	}
	var received []string
	for _, r := range results {
		m := MirrorSync{r.Name, r.Err == nil, some(r.Sent), some(r.Received), some(r.Invalid), some(r.Dropped), some(r.Altered), ""}
		if r.Err != nil {
			m.Error = frame.Clip(verb.Refusal(r.Err).Message, 400)
		}
		synced.Mirrors, received = append(synced.Mirrors, m), append(received, r.Received...)
	}
	synced.Unsent = some(unsent)
	if err := recordReceived(ctx, c, l, received); err != nil {
		return synced, err
	}
	return synced, shortfall(results, unsent)
}

// recordReceived puts what arrived in the log and in search.
func recordReceived(ctx context.Context, c *verb.Call, l ledger.Ledger, ids []string) error {
	slices.Sort(ids)
	for batch := range slices.Chunk(slices.Compact(ids), 500) {
		var work []activity.Work
		for _, id := range batch {
			row, _ := l.Find(id) // one that is not trusted is reported by list
			if entry, _ := l.Open(row); entry != nil {
				work = append(work, workOf(entry, activity.Imported))
			}
		}
		if err := c.Record(ctx, work...); err != nil {
			return err
		}
	}
	return nil
}

// shortfall returns the gravest thing that a sync found or left undone.
func shortfall(results []mirror.Result, unsent []string) error {
	for _, r := range results {
		switch {
		case r.NewlyLost:
			return fault.New(codeMirrorLost, "the mirror %s dropped or altered entries that it once held: %s", r.Name, frame.Summary(slices.Concat(r.Dropped, r.Altered))).
				WithHint("Our copies still count. Tell your person: someone may be hiding a rejection.")
		case len(r.Invalid) > 0:
			return fault.New(codeInboxUnverified, "the mirror %s brought files that do not verify: %s", r.Name, frame.Summary(r.Invalid)).
				WithHint("Nothing lands until a person reads them and sets them aside with `ledger-mcp quarantine FILE`.")
		}
	}
	for _, r := range results {
		if r.Err != nil {
			return fault.New(codeMirrorFailed, "the mirror %s failed: %v", r.Name, r.Err).
				WithHint("Nothing is lost, and each other mirror was tried. Sync again once git can fetch and push there without a prompt.")
		}
	}
	if len(unsent) > 0 {
		return fault.New(codeUnsent, "not sent to any mirror: %s", frame.Summary(unsent)).
			WithHint("A person names a git repository with `ledger-mcp remote add NAME URL`; or pass the entries on as files.")
	}
	return nil
}
