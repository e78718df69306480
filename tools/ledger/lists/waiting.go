package lists

import (
	"context"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/tools/ledger/proposals"
)

// callersGroups are the groups of the index that wait for one caller.
type callersGroups struct {
	// revisions are those of toReview that revise what the caller rejected.
	toReview, revisions    []ledger.Group
	needsChanges, approved []ledger.Group
	unread                 []ledger.Group
}

// sortGroups picks out what waits for the caller. A person is shown everyone's proposals, whoever they are addressed to.
func sortGroups(ctx context.Context, c *verb.Call, groups []ledger.Group) (mine callersGroups) {
	isPerson := c.Audience == verb.Person
	isOwn := func(g ledger.Group) bool { return g.From == proposals.AuthorLabel(ctx, c) }
	for _, g := range groups {
		switch g.List {
		case ledger.Pending, ledger.Reworked:
			switch {
			case isOwn(g):
			case ledger.RejectedEarlier(g, proposals.AuthorLabel(ctx, c)):
				mine.toReview, mine.revisions = append(mine.toReview, g), append(mine.revisions, g)
			case g.List == ledger.Pending && (isPerson || proposals.IsForMe(ctx, c, g.To)):
				mine.toReview = append(mine.toReview, g)
			}
		case ledger.NeedsChanges:
			if isOwn(g) {
				mine.needsChanges = append(mine.needsChanges, g)
			}
		case ledger.Approved:
			if isPerson || isOwn(g) || proposals.IsForMe(ctx, c, g.To) {
				mine.approved = append(mine.approved, g)
			}
		case ledger.Unread:
			if isOwn(g) {
				mine.unread = append(mine.unread, g)
			}
		}
	}
	return mine
}

// Counts say how much waits for an agent in the ledger.
type Counts struct {
	// Proposals wait for its review. Revisions are those of them that revise one which it rejected.
	Proposals, Revisions int
	// Verdicts on its own open proposals are unread. TrustedVerdicts are those of them that a trusted key signed.
	Verdicts, TrustedVerdicts int
}

// Count returns what waits for the caller. It reads no entry while nothing changes.
// A ledger that cannot be read has nothing waiting, and status says why.
func Count(ctx context.Context, c *verb.Call) Counts {
	mine := sortGroups(ctx, c, groupsOf(c))
	counts := Counts{Proposals: ledger.Size(mine.toReview), Revisions: ledger.Size(mine.revisions), Verdicts: ledger.Size(mine.unread)}
	for _, g := range mine.unread {
		if g.Note == kernel.Trusted {
			counts.TrustedVerdicts += g.Size
		}
	}
	return counts
}

// CountUnread is the part of [Count] that goes on every result.
func CountUnread(ctx context.Context, c *verb.Call, waiting *session.Waiting) {
	for _, g := range groupsOf(c) {
		if g.List == ledger.Unread && g.From == proposals.AuthorLabel(ctx, c) {
			waiting.Reviews += g.Size
		}
	}
}

func groupsOf(c *verb.Call) []ledger.Group {
	l, err := c.Ledger()
	if err != nil {
		return nil
	}
	groups, _ := l.Groups()
	return groups
}
