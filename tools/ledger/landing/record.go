package landing

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ledger-mcp/internal/branch"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/secret"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// maxRecovery bounds what a result says of another landing.
const maxRecovery = 1500

// landAndRecord handles ledger_land. It first recovers a landing that was cut short,
// and afterwards records every landing that the journal lacks, this one included.
// A dry run does neither, and only reports.
func landAndRecord(ctx context.Context, c *verb.Call, args LandArgs) (*Landed, error) {
	call := landCall{Call: c, args: args, started: time.Now()}
	if args.DryRun {
		r, err := call.land(ctx)
		if r != nil && err == nil {
			r.Recovery, err = unfinishedLanding(c)
		}
		return r, err
	}
	recovered, err := c.RecoverLanding(ctx)
	if err != nil {
		return nil, err
	}
	r, err := call.land(ctx)
	if recovered != "" {
		r = cmp.Or(r, &Landed{ID: args.ID})
		r.Recovery = frame.Clip(recovered, maxRecovery)
	}
	return r, cmp.Or(err, c.RecordLandings(ctx))
}

// recordFound records a change that the tree already has, if its reviews would have let it land.
// One that merely is there, as it is in its author's tree, has not landed.
func (l *landing) recordFound(ctx context.Context) error {
	cleared := len(proposals.Objections(l.change)) == 0
	if p := l.target.Policy; p != nil {
		cleared = len(readiness.BesidesChecks(readiness.Judge(p.Policy, l.change, l.patch.Names(), "").Needs)) == 0
	}
	if !cleared || l.change.Landing != nil || readiness.BuildsOnRejected(l.change) {
		proposals.CloseLandQuestions(ctx, l.Call, l.entry.ID)
		return nil
	}
	return Record(ctx, l.Call, worktree.Receipt{ID: l.entry.ID, Digest: l.entry.Digest})
}

// The details of the landing record of a commit, beside [kernel.DetailCommit].
const (
	detailTree   = "tree"
	detailBranch = "branch"
)

// Record signs a landing record for a commit or else a proposal that has none, and closes the proposal's
// questions. A landing's receipt is kept until this has succeeded, so a crash only delays the record.
func Record(ctx context.Context, c *verb.Call, receipt worktree.Receipt) error {
	defer proposals.CloseLandQuestions(ctx, c, receipt.ID)
	lock, err := proposals.LockRecords(ctx, c)
	if err != nil {
		return err
	}
	defer lock.Release()
	l, err := c.Ledger()
	if err != nil {
		return err
	}
	if recorded, err := hasLandingRecord(c, receipt); recorded || err != nil {
		return err
	}
	signer, err := proposals.SignAs(ctx, c)
	if err != nil {
		return err
	}
	signer.AllowSecrets = func([]secret.Field, []secret.Finding) error { return nil } // The commit is made, whatever its branch is called.
	details := map[string]string{kernel.DetailCommit: receipt.Move.Commit, detailTree: receipt.Move.Tree, detailBranch: receipt.Move.Branch}
	record, err := kernel.NewRecord(kernel.RecordDraft{Type: kernel.Landing, Proposal: receipt.Digest, Details: details}, signer, time.Now())
	if err != nil {
		return err
	}
	// The journal has the landing itself, so the record is not logged.
	if _, _, err = l.Save(record, ledger.Stays, nil); fault.Is(err, kernel.UntrustedSigner) {
		return nil // Other keys are listed for this label, so the record would never count.
	}
	return err
}

func hasLandingRecord(c *verb.Call, receipt worktree.Receipt) (bool, error) {
	tells := func(r *kernel.Report) bool {
		if r.Type != kernel.Landing || r.Proposal != receipt.Digest || r.Signer.Status != kernel.Trusted {
			return false
		}
		return receipt.Move.Commit == "" || r.Details.Map()[kernel.DetailCommit] == receipt.Move.Commit
	}
	if _, change, err := proposals.HeldChange(c, receipt.ID); err == nil && change.Digest == receipt.Digest {
		return slices.ContainsFunc(change.Records, tells), nil
	}
	inbox, err := c.Inbox() // It was pasted, and never imported.
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(inbox.Records, func(r ledger.Row) bool { return tells(&r.Report) }), nil
}

// receipt is what the journal will say of the landing, with the approval that allowed it if it needed one.
func (l *landing) receipt(plan worktree.Plan, approval string) worktree.Receipt {
	return worktree.Receipt{
		ID: l.entry.ID, Digest: l.entry.Digest, Title: secret.Mask(l.entry.Title), Files: plan.Files(),
		Approval: approval, Agent: l.Agent, Session: l.ID,
	}
}

// Brief is the part of status about a landing that was cut short, or that the journal lacks.
type Brief struct {
	Unfinished string `json:"unfinished_landing,omitzero"`
}

// Read fills in b. It changes nothing.
func (b *Brief) Read(_ context.Context, c *verb.Call) (err error) {
	b.Unfinished, err = unfinishedLanding(c)
	return err
}

// unfinishedLanding describes such a landing and what to do about it, or returns "".
func unfinishedLanding(c *verb.Call) (string, error) {
	files, err := c.WorkTree()
	if err == nil {
		err = branch.Unfinished(files)
	}
	if !fault.Is(err, worktree.CutShort) && !fault.Is(err, worktree.Unrecorded) {
		return "", err
	}
	refusal := fault.From(err)
	return refusal.Message + ". " + refusal.Hint, nil
}
