package reading

import (
	"context"
	"time"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/headless"
	"ledger-mcp/tools/ledger/proposals"
)

// awaitVerdict returns once the proposal has a review that the caller has not been given.
// If it gives up instead, it returns a note that says why. It sleeps until a file of the inbox changes.
func (r *reading) awaitVerdict(ctx context.Context, report kernel.Report, wait time.Duration) (note string, err error) {
	l := r.store
	following, stop := context.WithTimeout(ctx, wait)
	defer stop()
	var changed chan struct{}
	ended := make(chan error, 1)
	run := headless.Run{Call: r.c, ID: r.entry.ID}
	runEnded := run.Ended(following)
	for reader := proposals.AuthorLabel(ctx, r.c); ; {
		switch fresh, err := l.NotGiven(reader, r.change.Proposal); {
		case len(fresh) > 0 || err != nil:
			return "", err
		case r.change.State() != rounds.Open:
			return "No new verdict is to be expected: it is " + string(r.change.State()) + ".", nil
		}
		if changed == nil { // Follow reports once it listens, so nothing is missed before that.
			changed = make(chan struct{}, 1)
			go func() { ended <- l.Follow(following, func() { signal(changed) }) }()
		}
		select {
		case <-changed:
		case <-runEnded:
			if run.HasFailed(ctx) {
				return "", nil // Another note says why.
			}
			runEnded = nil
		case err := <-ended:
			if ctx.Err() != nil || following.Err() == nil {
				return "", err
			}
			return "No new verdict yet. Wait again; one that is on a mirror arrives with ledger_sync.", nil
		}
		if err := r.gather(report); err != nil {
			return "", err
		}
	}
}

// signal makes sure that a buffered channel holds a value, so that many changes cost one look.
func signal(changed chan<- struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}
