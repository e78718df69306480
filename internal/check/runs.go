package check

import (
	"context"
	"slices"
	"sync"
)

// A Run is a job that goes on in the background, so that its callers can come and go.
type Run struct {
	Job Job
	// Done is closed when the job has ended.
	Done chan struct{}

	key      string
	cancel   context.CancelFunc
	mu       sync.Mutex
	outcomes []Outcome
	err      error
}

// Progress returns the outcomes so far, and once the run is done the error that stopped it, if any.
func (r *Run) Progress() ([]Outcome, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.outcomes), r.err
}

// Ended reports whether the job has ended.
func (r *Run) Ended() bool {
	select {
	case <-r.Done:
		return true
	default:
		return false
	}
}

// Runs are a process's runs that are going on, or whose failure nobody has collected.
// A run's key stands for what is checked, all but the tree. The zero Runs is ready.
type Runs struct {
	mu   sync.Mutex
	runs []*Run
}

// Find returns the run with this key on a tree, or nil.
func (rs *Runs) Find(key, tree string) *Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.last(func(r *Run) bool { return r.key == key && r.Job.Tree == tree })
}

// Unfinished returns the latest run with this key that is still going, on whichever tree, or nil.
func (rs *Runs) Unfinished(key string) *Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.last(func(r *Run) bool { return r.key == key && !r.Ended() })
}

func (rs *Runs) last(wanted func(*Run) bool) *Run {
	for _, r := range slices.Backward(rs.runs) {
		if wanted(r) {
			return r
		}
	}
	return nil
}

// Start has work do the job in the background, where the end of ctx does not stop it. Work reports each
// outcome. If a run with this key has the job's tree already, Start returns that one and starts none.
func (rs *Runs) Start(ctx context.Context, key string, job Job, work func(ctx context.Context, report func(Outcome)) error) (r *Run, started bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if r = rs.last(func(r *Run) bool { return r.key == key && r.Job.Tree == job.Tree }); r != nil {
		return r, false
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r = &Run{Job: job, Done: make(chan struct{}), key: key, cancel: cancel}
	rs.runs = append(slices.DeleteFunc(rs.runs, func(old *Run) bool { return old.key == key && old.Ended() }), r)
	go func() {
		defer close(r.Done)
		defer cancel()
		passed := true
		err := work(ctx, func(o Outcome) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.outcomes, passed = append(r.outcomes, o), o.Passed()
		})
		if passed && err == nil {
			rs.Collect(r) // Its records tell all that a later caller needs.
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.err = err
	}()
	return r, true
}

// Stop ends a run, waits for that, and forgets it.
func (rs *Runs) Stop(r *Run) {
	r.cancel()
	<-r.Done
	rs.Collect(r)
}

// Collect forgets a run whose end has been reported, so that the next caller starts another.
func (rs *Runs) Collect(r *Run) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.runs = slices.DeleteFunc(rs.runs, func(other *Run) bool { return other == r })
}
