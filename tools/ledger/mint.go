package ledger

import (
	"cmp"
	"context"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/tools/ledger/proposals"
)

// Minted is the result of ledger_propose and ledger_review.
type Minted struct {
	// LeftOut comes first, so that an author cannot miss what a proposal lacks.
	LeftOut     []worktree.LeftOut `json:"left_out,omitempty"`
	MoreLeftOut int                `json:"more_left_out,omitzero"`

	ID      string `json:"id,omitzero"`
	Outlook `json:",embed"`
	// A dry run has WouldSeal, and no ID.
	DryRun    bool     `json:"dry_run,omitzero"`
	WouldSeal *Preview `json:"would_seal,omitzero"`
	// Entry is given to an agent only if it has to pass the entry on itself.
	Entry     *kernel.Entry `json:"entry,omitzero"`
	File      string        `json:"file,omitzero"`
	Published bool          `json:"published"`
	// Ignored says why a review does not count.
	Ignored string   `json:"ignored,omitzero"`
	Notes   []string `json:"notes"`
	// Whereabouts is the one of Notes that every entry has: whether it stays or is sent.
	Whereabouts string `json:"-"`
}

// shortNotes returns as much of notes as a result has room for.
func shortNotes(notes []string) []string {
	var short []string
	for _, note := range verb.First(notes, 8) {
		short = append(short, frame.Clip(frame.Line(note), 500))
	}
	return short
}

// mint presents a new entry, and in a project saves and records it.
func mint(ctx context.Context, c *verb.Call, entry *kernel.Entry, route ledger.Route, notes []string) (_ *Minted, err error) {
	minted := &Minted{ID: entry.ID, Entry: entry, Notes: shortNotes(notes)}
	oversize := verb.Budget(len(entry.SuggestedDiff)) > c.Budget || verb.After(c.Budget, minted) < 0
	if !c.InProject() {
		if oversize {
			return nil, fault.New(fault.TooLarge, "the entry is too large for a result, and there is no project to save it in").
				WithHint("Start ledger-mcp with --root DIR, or use `ledger-mcp propose`.")
		}
		minted.Whereabouts = "Not saved or sent, since there is no project: pass the entry on as it is."
		minted.Notes = append(minted.Notes, minted.Whereabouts)
		return minted, nil
	}
	if entry.Kind == kernel.Proposal && entry.Revises == "" { // See routeOfRevision.
		route, notes = routeUnderPolicy(ctx, c, entry.To, route)
		minted.Notes = append(minted.Notes, notes...)
	}
	if minted.File, _, err = proposals.Save(ctx, c, entry, route, activity.Minted); minted.File == "" {
		return nil, err
	}
	if entry.Kind == kernel.Review {
		route = proposals.SavedRoute(c, entry)
	}
	switch {
	case c.Audience == verb.Agent && !travelsByHand(ctx, c, entry, route):
		minted.Entry = nil
	case oversize:
		minted.Entry, minted.Notes = nil, append(minted.Notes, "The entry is too large to show here; it is in file.")
	}
	minted.Whereabouts = howToSend(ctx, c, entry, route)
	minted.Notes = append(minted.Notes, minted.Whereabouts)
	return minted, err
}

// travelsByHand reports whether an entry reaches its reader only if the caller passes it on: it
// is for outside and there is no mirror, or it answers a proposal that came by hand.
func travelsByHand(ctx context.Context, c *verb.Call, entry *kernel.Entry, route ledger.Route) bool {
	l, err := c.Ledger()
	if err != nil {
		return true
	}
	if route.GoesAtOnce() && hasMirror(ctx, c, l) {
		return false
	}
	answered, err := l.Find(cmp.Or(entry.Target, kernel.IDOf(entry.Revises)))
	if err != nil {
		return route.GoesAtOnce()
	}
	if receipt, _ := l.Receipt(answered.Report); receipt.By == nil {
		return true // It was not minted here.
	}
	// The proposal's route was decided once, perhaps before its recipient first worked here.
	isOutside := func(to string) bool { return proposals.RouteTo(ctx, c, to) != ledger.Stays }
	return route.GoesAtOnce() && (isOutside(answered.To) || isOutside(entry.To))
}

// howToSend tells the caller what a route means for its entry.
func howToSend(ctx context.Context, c *verb.Call, entry *kernel.Entry, route ledger.Route) string {
	switch l, err := c.Ledger(); {
	case route == ledger.Leaves && err == nil && !hasMirror(ctx, c, l):
		if !travelsByHand(ctx, c, entry, route) {
			return "Its recipient can read it in this project. A sync would also send it to any mirror."
		}
		return "Not sent yet: its recipient is not known in this project, which has no mirror. Pass the entry on, or call ledger_sync once there is one. " +
			howToAddMirror(targetIfGoverned(ctx, c))
	case route == ledger.Leaves:
		return proposals.NotSentYet
	case route == ledger.InDoubt:
		return "It stays in this project, since the journal cannot show that the recipient is outside. A person can send it with `ledger-mcp remote send ID`."
	case route == ledger.OwnRemote && entry.Kind != kernel.Proposal:
		return proposals.NotSentYet
	case route == ledger.OwnRemote && entry.Revises != "":
		return proposals.NotSentYet + " It goes to the policy's mirror alone, once no rejection of a private revision stands."
	case route == ledger.OwnRemote:
		return proposals.NotSentYet + " It goes to the policy's mirror alone, since it has what looks like a secret that this remote holds already."
	case route == ledger.OnCommit:
		return "It stays in this project until its change is committed; ledger_sync then sends it to the policy's mirror."
	case entry.Revises != "":
		return "It stays in this project, like the proposal that it revises."
	}
	return "It stays in this project."
}
