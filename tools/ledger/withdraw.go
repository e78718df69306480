package ledger

import (
	"context"
	"strings"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/proposals"
)

const codeNotAuthor = "ledger-not-author"

// WithdrawArgs are the arguments of ledger_withdraw.
type WithdrawArgs struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// Withdrawn is the result of ledger_withdraw.
type Withdrawn struct {
	ID     string       `json:"id"`
	State  rounds.State `json:"state"`
	Record string       `json:"record"`
	// Already is set if it had been withdrawn before.
	Already bool     `json:"already_withdrawn,omitzero"`
	Notes   []string `json:"notes,omitempty"`
}

func withdraw(ctx context.Context, c *verb.Call, args WithdrawArgs) (*Withdrawn, error) {
	if _, _, err := c.Proposal(args.ID); err != nil {
		return nil, err // before the lock makes a store
	}
	lock, err := proposals.LockRecords(ctx, c)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	proposal, change, err := proposals.HeldChange(c, args.ID)
	if err != nil {
		return nil, err
	}
	signer, err := proposals.SignAs(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := requireAuthor(c, signer, change.Proposal); err != nil {
		return nil, err
	}
	if change.Landing != nil {
		return nil, fault.New(proposals.CodeLanded, "%s has landed, so it cannot be withdrawn", proposal.ID).WithHint("Propose a change that reverts it.")
	}
	r := &Withdrawn{ID: proposal.ID, State: rounds.Withdrawn, Already: change.Withdrawal != nil}
	if len(change.Revisions) > 0 && len(change.Latest()) > 0 {
		r.Notes = []string{"A later revision can still land: " + strings.Join(verb.First(proposals.IDsOf(change.Latest()), verb.ShortList), ", ") + "."}
	}
	if r.Already {
		r.Record = change.Withdrawal.ID
		return r, nil
	}
	draft := kernel.RecordDraft{Type: kernel.Withdrawal, Proposal: proposal.Digest, Details: map[string]string{kernel.DetailReason: args.Reason}}
	record, err := proposals.MintRecord(ctx, c, draft, signer)
	if err != nil {
		return nil, err
	}
	r.Record, r.Notes = record.ID, append(r.Notes, proposals.RecordNotes(c, proposal)...)
	return r, nil
}

// requireAuthor refuses a signer whose withdrawal of a proposal would not count.
func requireAuthor(c *verb.Call, signer kernel.Author, p *rounds.Proposal) error {
	l, err := c.Ledger()
	if err != nil {
		return err
	}
	ours := kernel.Report{Signer: proposals.SignerOf(signer.Key)}
	if l.Trust.SpeaksFor(ours, *p.Report) {
		return nil
	}
	return fault.New(codeNotAuthor, "only its author can withdraw %s: your key did not sign it, and is not trusted for its author", p.ID).
		WithHint("Reject it with ledger_review.")
}
