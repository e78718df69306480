package landing

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/wake"
	"ledger-mcp/tools/ledger/checking"
	"ledger-mcp/tools/ledger/proposals"
)

// A commitRun is a landing as a commit. In a server it goes on when its call's wait is
// over, and so keeps its place in the queue: one that gave way would have to be checked again.
type commitRun struct {
	stop context.CancelFunc
	// slow is closed once it waits for the queue or for checks, and done once it has ended.
	slow, done chan struct{}

	mu       sync.Mutex
	waitsFor string

	// These are set when it is done.
	result   *Landed
	question *gate.Question
	err      error
}

// commitRuns has this process's runs that are going on, or whose end nobody has been told.
var commitRuns struct {
	sync.Mutex
	byKey map[string]*commitRun
}

// busyGrace is how long past its wait a call stays with a landing that is at work and waits for nothing.
const busyGrace = 10 * time.Second

// awaitCommit starts the call's landing or resumes it, and returns its end, or pending when the wait is over.
func (c landCall) awaitCommit(ctx context.Context) (*Landed, *gate.Question, error) {
	project, err := c.WorkTree()
	if err != nil {
		return nil, nil, err
	}
	source := c.args.EntrySource
	key := digest.Parts(c.ID, project.Root, c.Agent, c.args.Onto, source.ID, source.File, string(source.Entry), *cmp.Or(source.Text, new("")))
	run, wait := c.startCommit(ctx, key), checking.UntilDone
	if c.Audience == verb.Agent {
		wait = checking.Wait(c.Call, c.args.Wait) - time.Since(c.started)
	}
	if !run.await(ctx, wait) {
		if c.Served && ctx.Err() == nil {
			checking.WakeAtEnd(ctx, c.Call, c.outcomeOf(run), run.done)
			return run.pending(source.ID, "It goes on in this server; call again for its result."), nil, nil
		}
		run.stop()
		<-run.done
	}
	commitRuns.Lock()
	if commitRuns.byKey[key] == run {
		delete(commitRuns.byKey, key)
	}
	commitRuns.Unlock()
	checking.MarkCollected(ctx, c.Call, c.outcomeOf(run), run.done)
	switch {
	case errors.Is(run.err, context.Canceled) && ctx.Err() == nil:
		return run.pending(source.ID, "It was stopped with nothing committed; call again, with a longer wait or none."), nil, nil
	case run.result == nil:
		return nil, nil, run.err
	}
	return new(*run.result), run.question, run.err // Other calls may have waited for it too.
}

// outcomeOf names the end of a run by its proposal's whole id, however the call gave that.
func (c landCall) outcomeOf(run *commitRun) wake.Outcome {
	if isClosed(run.done) && run.result != nil {
		return wake.Outcome{Kind: wake.Landing, ID: run.result.ID}
	}
	_, report, _ := proposals.Open(c.Call, c.args.EntrySource) // the run reports a failure
	return wake.Outcome{Kind: wake.Landing, ID: report.ID}
}

// startCommit returns the run with this key, which it starts if there is none. One that ended at a question is out of date.
func (c landCall) startCommit(ctx context.Context, key string) *commitRun {
	commitRuns.Lock()
	defer commitRuns.Unlock()
	if run := commitRuns.byKey[key]; run != nil && (!isClosed(run.done) || run.question == nil) {
		return run
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	run := &commitRun{stop: stop, slow: make(chan struct{}), done: make(chan struct{})}
	if commitRuns.byKey == nil {
		commitRuns.byKey = map[string]*commitRun{}
	}
	commitRuns.byKey[key] = run
	go func() {
		defer close(run.done)
		defer stop()
		run.result, run.question, run.err = c.queueAndCommit(ctx, run.waiting)
	}()
	return run
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (r *commitRun) waiting(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waitsFor == "" {
		close(r.slow)
	}
	r.waitsFor = what
}

// await reports whether the run ended in time. Even a wait of zero lets a landing finish that has nothing to wait for.
func (r *commitRun) await(ctx context.Context, wait time.Duration) bool {
	select {
	case <-r.done:
	case <-ctx.Done():
	case <-time.After(wait):
		select {
		case <-r.done:
		case <-ctx.Done():
		case <-r.slow:
		case <-time.After(busyGrace):
		}
	}
	return isClosed(r.done)
}

func (r *commitRun) pending(id, next string) *Landed {
	r.mu.Lock()
	defer r.mu.Unlock()
	return &Landed{ID: id, Status: checking.ChecksPending, Next: "It has not landed yet: " + cmp.Or(r.waitsFor, "git is still at work") + ". " + next}
}
