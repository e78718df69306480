package check

import (
	"slices"
	"sync"
)

// A Run is a job that goes on in the background, so that its callers can come and go.
type Run struct {
	Job Job
	// Done is closed when the job has ended.
	Done chan struct{}

	key      string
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

// Find returns the run with this key on a tree, or with anyTree one that is still going on another. It may return nil.
func (rs *Runs) Find(key, tree string, anyTree bool) *Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.find(key, tree, anyTree)
}

func (rs *Runs) find(key, tree string, anyTree bool) (found *Run) {
	for _, r := range rs.runs {
		if r.key == key && r.Job.Tree == tree {
			return r
		}
		if r.key == key && anyTree && !r.Ended() {
			found = r
		}
	}
	return found
}

// Start has work do the job in the background, unless a run with this key has its tree already. Work reports each outcome.
func (rs *Runs) Start(key string, job Job, work func(report func(Outcome)) error) *Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if r := rs.find(key, job.Tree, false); r != nil {
		return r
	}
	r := &Run{Job: job, Done: make(chan struct{}), key: key}
	rs.runs = append(slices.DeleteFunc(rs.runs, func(old *Run) bool { return old.key == key && old.Ended() }), r)
	go func() {
		defer close(r.Done)
		passed := true
		err := work(func(o Outcome) {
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
	return r
}

// Collect forgets a run whose end has been reported, so that the next caller starts another.
func (rs *Runs) Collect(r *Run) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.runs = slices.DeleteFunc(rs.runs, func(other *Run) bool { return other == r })
}
