// Package check runs a policy's checks on a tree, in checkouts that no agent was given.
//
// A project has one folder for this, in the person's home:
//
//	approved/, unapproved/, stranger/   a checkout and its caches for each [Lane]
//	outcomes/                           how each check last ended on each tree, with the end of its output
//	locks/                              by which processes take turns
package check

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/progress"
	"ledger-mcp/internal/sandbox"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/policy"
)

// A Lane is a checkout with its caches. Code can leave anything in those, so code that is trusted less has its own.
type Lane string

// The lanes.
const (
	// Approved is for approved proposals, and for commits that have landed.
	Approved Lane = "approved"
	// Unapproved is for other proposals by trusted keys.
	Unapproved Lane = "unapproved"
	// Stranger is for all others. It keeps nothing from one job to the next.
	Stranger Lane = "stranger"
)

// A Runner runs one project's checks.
type Runner struct {
	Dir     string // its folder, which need not exist yet
	Project worktree.Project
	Sandbox sandbox.Sandbox
	// Hide is what no check may reach, wherever it lies.
	Hide []string
}

// DirIn returns a runner's folder within the one that the home has for the project.
func DirIn(project string) string { return filepath.Join(project, "checks") }

// A Job is some checks to run on one tree.
type Job struct {
	// Tree is the id of the commit Onto with Patch, if there is one, merged onto it.
	Tree  string
	Onto  string
	Patch *patch.Patch
	// Merge, if set, is that merge.
	Merge *Merge
	// Proposal is the digest of Patch's proposal.
	Proposal string
	Checks   []policy.Check
	// Keep names the folders of the checkout that outlast a run.
	Keep []string
	Lane Lane
	// Asked is when the job was asked for. A failure that someone else got since then is its answer too.
	Asked time.Time
}

// Run runs the job's checks in order, up to the first that fails. It runs none that
// has passed on the tree. It calls ended with each outcome, and with whether that is
// news for the job's proposal, which it is unless another caller has just had it.
func (r Runner) Run(ctx context.Context, job Job, ended func(o Outcome, news bool) error) error {
	// Callers with one tree take turns, in whichever lane, so that the second finds the first's outcomes.
	lock, err := r.lock(ctx, "tree-"+job.Tree[:2])
	if err != nil {
		return err
	}
	defer lock.Release()
	var place *checkout
	defer func() { place.close() }()
	for _, c := range job.Checks {
		o, known := r.Last(job.Tree, c)
		switch {
		case known && o.Ended.After(job.Asked): // Another caller ran it while this one waited.
			err = ended(o, o.Proposal != job.Proposal)
		case known && o.Passed():
			o.Reused = true
			err = ended(o, true)
		default:
			if place == nil {
				if place, err = r.openCheckout(ctx, job); err != nil {
					return err
				}
			}
			if o, err = r.runCheck(ctx, place, c); err != nil {
				return err
			}
			if err = ended(o, true); err == nil {
				err = r.remember(job.Tree, c, o)
			}
		}
		if err != nil || !o.Passed() {
			return err
		}
	}
	return nil
}

// Head returns the project's current commit and its tree, for a job with no patch.
func (r Runner) Head(ctx context.Context) (commit, tree string, err error) {
	out, err := git.Line(ctx, r.Project.Root, "rev-parse", "HEAD", "HEAD^{tree}")
	commit, tree, _ = strings.Cut(out, "\n")
	return commit, tree, err
}

func (r Runner) lock(ctx context.Context, name string) (*filelock.Lock, error) {
	defer progress.Step(ctx, "Waiting for another run of checks")()
	dir := filepath.Join(r.Dir, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return filelock.Acquire(ctx, filepath.Join(dir, name))
}

// runCheck runs one check in a clean checkout, and cleans up after it.
func (r Runner) runCheck(ctx context.Context, place *checkout, c policy.Check) (Outcome, error) {
	defer progress.Step(ctx, "Running the check %s", c.Name)()
	before, err := place.prepare(ctx)
	if err != nil {
		return Outcome{}, err
	}
	o := Outcome{Name: c.Name, Proposal: place.job.Proposal, Sandbox: r.Sandbox.Kind}
	started := time.Now()
	if err := r.execute(ctx, place.folders, c, &o); err != nil {
		return Outcome{}, err
	}
	o.Seconds = float64(time.Since(started).Milliseconds()) / 1000
	if o.Changed, err = place.restore(ctx, before); err != nil {
		return Outcome{}, err
	}
	if len(o.Changed) > 0 && o.Passed() {
		o.Status = ChangedFiles
	}
	o.Ended = time.Now()
	return o, nil
}

var errTimeLimit = errors.New("the check's time is up")

// execute runs a check's setup and then its command, within one time limit, and puts their status and output in o.
func (r Runner) execute(ctx context.Context, folders sandbox.Folders, c policy.Check, o *Outcome) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout.Duration, errTimeLimit)
	defer cancel()
	var output tail
	run := func(args []string) (string, error) {
		output = tail{}
		status, err := r.Sandbox.Run(ctx, sandbox.Job{Args: args, Folders: folders, Env: c.Env, Hide: r.Hide, Output: &output})
		if errors.Is(err, errTimeLimit) {
			return TimedOut, nil
		}
		return strconv.Itoa(status), err
	}
	var err error
	if len(c.Setup) > 0 {
		o.Status, err = run(c.Setup)
		o.InSetup = !o.Passed()
	}
	if err == nil && !o.InSetup {
		o.Status, err = run(c.Run)
	}
	if !o.Passed() {
		o.Output = output.masked(c.Env)
	}
	return err
}
