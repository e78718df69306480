package lists

import (
	"context"
	"slices"
	"sync"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// Proposal is an open proposal that waits for someone.
type Proposal struct {
	ID        string `json:"id"`
	From      string `json:"from"`
	To        string `json:"to"`
	Title     string `json:"title"`
	CreatedAt string `json:"createdAt"`
	Signer    string `json:"signer"`
	// Revises is the id of the proposal that it replaces.
	Revises string `json:"revises,omitzero"`
}

func proposalOf(p *rounds.Proposal) Proposal {
	return Proposal{p.ID, p.From, p.To, p.Title, p.CreatedAt, p.Signer.Status, kernel.IDOf(p.Revises)}
}

// ListPending returns the open proposals that no review has decided, oldest
// first. With them may come a refusal for files that fail to verify.
var ListPending = verb.ForPerson("pending proposals", func(_ context.Context, c *verb.Call, _ verb.None) (*[]Proposal, error) {
	var pending []Proposal
	inbox, err := c.Inbox()
	if err != nil {
		return &pending, err
	}
	for _, p := range inbox.Graph().Proposals {
		if p.State() == rounds.Open && p.Standing.Resolution == kernel.Pending {
			pending = append(pending, proposalOf(p))
		}
	}
	return &pending, errHeldUp(inbox.Failures())
})

// errHeldUp returns the refusal for the failing files that could hold up a landing, or nil if there is none.
func errHeldUp(failures []ledger.Row) error {
	if failures = slices.DeleteFunc(failures, ledger.Row.IsStray); len(failures) > 0 {
		return errUnverified(failures)
	}
	return nil
}

// Brief is the family's part of status.
type Brief struct {
	Proposals        []Proposal `json:"proposals,omitempty"` // to review, oldest first
	MoreProposals    int        `json:"more_proposals,omitzero"`
	NeedsChanges     []Proposal `json:"needs_changes,omitempty"` // newest first, like those below
	MoreNeedsChanges int        `json:"more_needs_changes,omitzero"`
	ReadyToLand      []Proposal `json:"ready_to_land,omitempty"`
	MoreReadyToLand  int        `json:"more_ready_to_land,omitzero"`
	// UnreadVerdicts has the ids of the caller's proposals that have a verdict which it has not been shown.
	UnreadVerdicts []string `json:"unread_verdicts,omitempty"`
	// Governed is set if those that are ready would land under a policy.
	Governed bool `json:"-"`
}

// Read fills in what waits for the caller.
func (b *Brief) Read(ctx context.Context, c *verb.Call) error {
	const most = verb.BriefRows / 2
	l, err := c.Ledger()
	if err != nil {
		return err
	}
	target := sync.OnceValues(func() (*session.Target, error) { return readiness.LikelyTarget(ctx, c) })
	return l.View(func(v *ledger.View) error {
		mine := sortGroups(ctx, c, v.Groups())
		brief := func(p *rounds.Proposal) Proposal {
			one := proposalOf(p)
			one.Title, one.From, one.To, one.CreatedAt = labels.Title(c, p.From, p.Title), labels.Name(c, p.From), labels.Name(c, p.To), labels.Name(c, p.CreatedAt)
			return one
		}
		// present shows the first of ids that are wanted, and counts the rest of their groups.
		present := func(groups []ledger.Group, ids []string, wanted func(ledger.Row) bool) (shown []Proposal, more int) {
			more = ledger.Size(groups)
			for _, id := range ids {
				if len(shown) == most {
					break
				}
				more--
				if p, row := v.Proposal(id); p != nil && (wanted == nil || wanted(row)) {
					shown = append(shown, brief(p))
				}
			}
			return shown, more
		}
		b.Proposals, b.MoreProposals = present(mine.toReview, v.Oldest(mine.toReview, most), nil)
		b.NeedsChanges, b.MoreNeedsChanges = present(mine.needsChanges, v.Newest(mine.needsChanges, nil, most), nil)
		b.ReadyToLand, b.MoreReadyToLand = present(mine.approved, v.Newest(mine.approved, nil, 4*most), func(row ledger.Row) bool {
			change, err := v.Change(row)
			t, unread := target()
			if err != nil || unread != nil {
				return false
			}
			b.Governed = t.Policy != nil
			if b.Governed && change.From == proposals.AuthorLabel(ctx, c) && readiness.FailedCheck(t.Policy.Policy, change.Proposal) != "" {
				b.NeedsChanges = append(b.NeedsChanges, brief(change.Proposal))
			}
			return readiness.IsReady(ctx, c, change, t)
		})
		if len(b.ReadyToLand) < most {
			b.MoreReadyToLand = 0 // Those that were not looked at may be no readier, as when an earlier version landed them.
		}
		b.UnreadVerdicts = v.Newest(mine.unread, nil, most)
		return errHeldUp(v.Failures())
	})
}

// Lists returns the lists that status may shorten.
func (b *Brief) Lists() []verb.List {
	return []verb.List{
		verb.ListOf(&b.Proposals, func() { b.MoreProposals++ }),
		verb.ListOf(&b.NeedsChanges, func() { b.MoreNeedsChanges++ }),
		verb.ListOf(&b.ReadyToLand, func() { b.MoreReadyToLand++ }),
	}
}
