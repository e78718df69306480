package checking

import (
	"context"
	"sync"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/wake"
)

// This file has the end of a run wake the agent whose call left it pending. A failure here only costs or adds a wake.

// leftRuns has the channel that closes at the end of each such run, until its outcome is posted or collected.
var leftRuns = struct {
	sync.Mutex
	byEnd map[<-chan struct{}]bool
}{byEnd: map[<-chan struct{}]bool{}}

var (
	postOutcome    = verb.Writes(wake.Post)
	isPosted       = verb.Reads(wake.IsPosted)
	collectOutcome = verb.Writes(wake.Collect)
)

// WakeAtEnd posts an outcome for the caller once done is closed, unless a call has collected it by then.
func WakeAtEnd(ctx context.Context, c *verb.Call, outcome wake.Outcome, done <-chan struct{}) {
	leftRuns.Lock()
	defer leftRuns.Unlock()
	if leftRuns.byEnd[done] || !c.Served { // a command's run ends with it
		return
	}
	leftRuns.byEnd[done] = true
	go func() {
		<-done
		leftRuns.Lock()
		defer leftRuns.Unlock()
		if leftRuns.byEnd[done] {
			_, _ = postOutcome.Run(context.WithoutCancel(ctx), c, outcome)
		}
		delete(leftRuns.byEnd, done)
	}()
}

// MarkCollected notes that the caller is being given an outcome, which then wakes nobody. Done is that of its run, or nil.
func MarkCollected(ctx context.Context, c *verb.Call, outcome wake.Outcome, done <-chan struct{}) {
	leftRuns.Lock()
	defer leftRuns.Unlock()
	delete(leftRuns.byEnd, done)
	if posted, _ := isPosted.Run(ctx, c, outcome); posted {
		_, _ = collectOutcome.Run(ctx, c, outcome)
	}
}
