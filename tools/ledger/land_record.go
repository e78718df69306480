package ledger

import (
	"cmp"
	"context"

	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/secret"
)

// maxRecovery bounds what a result says of another landing.
const maxRecovery = 1500

// landAndRecord handles ledger_land. It first recovers a landing that was cut short,
// and afterwards records every landing that the journal lacks, this one included.
// A dry run does neither, and only reports.
func landAndRecord(ctx context.Context, c *verb.Call, args LandArgs) (*Landed, error) {
	if args.DryRun {
		r, err := land(ctx, c, args)
		if r != nil && err == nil {
			r.Recovery, err = unfinishedLanding(c)
		}
		return r, err
	}
	recovered, err := c.RecoverLanding(ctx)
	if err != nil {
		return nil, err
	}
	r, err := land(ctx, c, args)
	if recovered != "" {
		r = cmp.Or(r, &Landed{ID: args.ID})
		r.Recovery = frame.Clip(recovered, maxRecovery)
	}
	return r, cmp.Or(err, c.RecordLandings(ctx))
}

// receipt is what the journal will say of the landing, with the approval that allowed it if it needed one.
func (l *landing) receipt(plan worktree.Plan, approval string) worktree.Receipt {
	return worktree.Receipt{
		ID: l.entry.ID, Digest: l.entry.Digest, Title: secret.Mask(l.entry.Title), Files: plan.Files(),
		Approval: approval, Agent: l.Agent, Session: l.ID,
	}
}

// LandingBrief is the part of status about a landing that was cut short, or that the journal lacks.
type LandingBrief struct {
	Unfinished string `json:"unfinished_landing,omitzero"`
}

// Read fills in b. It changes nothing.
func (b *LandingBrief) Read(_ context.Context, c *verb.Call) (err error) {
	b.Unfinished, err = unfinishedLanding(c)
	return err
}

// unfinishedLanding describes such a landing and what to do about it, or returns "".
func unfinishedLanding(c *verb.Call) (string, error) {
	files, err := c.WorkTree()
	if err == nil {
		err = files.Unfinished()
	}
	if !fault.Is(err, worktree.CutShort) && !fault.Is(err, worktree.Unrecorded) {
		return "", err
	}
	refusal := fault.From(err)
	return refusal.Message + ". " + refusal.Hint, nil
}
