// Package headless keeps track of the headless reviewers of a proposal: whether one runs, its verdict, or why it gave none.
package headless

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/kernel/wake"
	"ledger-mcp/tools/ledger/checking"
	"ledger-mcp/tools/ledger/proposals"
)

// A Run is the headless review of one proposal. In the store it has a lock, which is
// held while it runs, and for each client that has yet to give its verdict a file that says why.
type Run struct {
	*verb.Call
	ID string
}

func (r Run) folder() string {
	project, _ := r.Session.Project() // The proposal was found in it.
	return filepath.Join(project.Store, "reviewers")
}

func (r Run) file(suffix string) string { return filepath.Join(r.folder(), r.ID+"."+suffix) }

func (r Run) failure() wake.Outcome { return wake.Outcome{Kind: wake.NoVerdict, ID: r.ID} }

// SaveReason keeps why a client has given no verdict.
func (r Run) SaveReason(client, reason string) error {
	return tree.Save(r.folder(), r.ID+"."+client, []byte(reason))
}

// Begin waits for the proposal's lock. The reason that it saves stays if this process is killed.
func (r Run) Begin(ctx context.Context, due ...string) (*filelock.Lock, error) {
	if err := os.MkdirAll(r.folder(), 0o700); err != nil {
		return nil, err
	}
	lock, err := filelock.Acquire(ctx, r.file("lock"))
	if err != nil {
		return nil, err
	}
	for _, client := range due {
		if err := r.SaveReason(client, "the process that started it ended first"); err != nil {
			lock.Release()
			return nil, err
		}
	}
	return lock, nil
}

// RetryHint says what to do about a failure.
func (r Run) RetryHint(client string) string {
	return fmt.Sprintf("That is no approval. Once the cause is fixed, run `ledger-mcp review %s --with %s`.", r.ID, client)
}

// Verdict returns a client's review of the proposal, or nil.
func (r Run) Verdict(ctx context.Context, client string) (*kernel.Report, error) {
	_, change, err := proposals.HeldChange(r.Call, r.ID)
	if err != nil {
		return nil, err
	}
	return LastVerdict(ctx, r.Call, client, change.Proposal), nil
}

// Notes tells a reader of the proposal which reviewers are at work, or why they gave no verdict.
func (r Run) Notes(ctx context.Context) (notes []string) {
	running, _ := filelock.Held(r.file("lock"))
	for _, client := range clients.Reviewers() {
		reason, err := os.ReadFile(r.file(client))
		if err != nil {
			continue
		}
		switch verdict, _ := r.Verdict(ctx, client); {
		case verdict != nil:
		case running:
			notes = append(notes, agent.Reviewer(client)+" is at work on it.")
		default:
			notes = append(notes, agent.Reviewer(client)+" gave no verdict: "+r.Quote(agent.Reviewer(client), frame.Clip(string(reason), 1000))+". "+r.RetryHint(client))
			checking.MarkCollected(ctx, r.Call, r.failure(), nil)
		}
	}
	return notes
}

// Ended returns a channel that is closed once the proposal has had a headless reviewer, and has none running.
func (r Run) Ended(ctx context.Context) <-chan struct{} {
	ended, path := make(chan struct{}), r.file("lock")
	go func() {
		if lock, err := filelock.Share(ctx, path); err == nil {
			lock.Release()
			close(ended)
		}
	}()
	return ended
}

// Clear removes the reason of a client that has given its verdict.
func (r Run) Clear(client string) error { return os.Remove(r.file(client)) }

// PostFailure wakes the caller with the news of a failure. If that fails, ledger_show still tells of it.
func (r Run) PostFailure(ctx context.Context) {
	_, _ = verb.Writes(wake.Post).Run(ctx, r.Call, r.failure())
}

// HasFailed reports whether a failure is still news for the caller.
func (r Run) HasFailed(ctx context.Context) bool {
	posted, _ := verb.Reads(wake.IsPosted).Run(ctx, r.Call, r.failure())
	return posted
}

// LastVerdict returns the latest review of any of the proposals that a headless client signed with the caller's key, or nil.
func LastVerdict(ctx context.Context, c *verb.Call, client string, among ...*rounds.Proposal) (last *kernel.Report) {
	for _, p := range among {
		for _, r := range p.Reviews {
			if !strings.HasSuffix(r.From, "/"+agent.Reviewer(client)) || last != nil && !r.After(last.Header) {
				continue
			}
			if own, err := proposals.SignAs(ctx, c); err == nil && r.Signer.Key == proposals.SignerOf(own.Key).Key {
				last = r
			}
		}
	}
	return last
}
