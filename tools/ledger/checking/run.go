package checking

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"ledger-mcp/internal/check"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/sandbox"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/activity"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/kernel/secret"
	"ledger-mcp/kernel/wake"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
)

// A Subject is a proposal as it would land.
type Subject struct {
	// Target has a policy.
	Target *session.Target
	Change *ledger.Change
	// Patch, with its Base, gives Tree when it is merged onto the target's commit.
	Patch *patch.Patch
	Tree  string

	// merge, if set, spares the run from merging again.
	merge *check.Merge
	// anyTree lets the caller resume a run that began before the target last moved.
	anyTree bool
	// InBackground says that the caller itself outlives its call, so a run that it starts ends with it.
	InBackground bool
}

// errChecksPending says that the checks are still running. Calling again resumes the wait.
var errChecksPending = errors.New("the checks are still running")

// checkRuns are the runs of this process.
var checkRuns check.Runs

// Require has every check of the policy pass on exactly the subject's tree, with
// a signed record of each, and waits up to wait for that (see [Wait]). The error is nil
// only then. These errors come with a result that says more:
//
//   - [errChecksPending];
//   - check-failed and check-setup-failed, once for each run, so the next call runs again;
//   - human-required and not-approved, if a person must first allow the run. The
//     result's Asked is the question, for [verb.AwaitAnswer].
func Require(ctx context.Context, c *verb.Call, s Subject, wait time.Duration) (*Checked, error) {
	if !s.Target.Allowed {
		return nil, fault.New(gate.HumanRequired, "no check runs until a person allows %s", s.Target.PolicyName()).WithHint("They run `ledger-mcp allow`.")
	}
	signer, err := proposals.SignAs(ctx, c)
	if err != nil {
		return nil, err
	}
	job, passed := s.job(signer)
	r := newChecked(s.Change.ID, job)
	r.Checks = passed
	if !s.lists(signer) && len(s.Target.Policy.Checks) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%s does not list your key for %s, so your records of checks will not count for a landing.", policy.SignersFile, labels.Short(signer.From)))
	}
	if len(job.Checks) == 0 {
		MarkCollected(ctx, c, wake.Outcome{Kind: wake.Checks, ID: r.ID}, nil)
		return r, r.conclude(c, job, nil)
	}
	key := s.runKey(c)
	run, started := s.findRun(key), false
	if run == nil {
		runner, err := checkRunner(ctx, c)
		if err != nil {
			return nil, err
		}
		if r.Asked, err = s.askToRun(ctx, c, runner, job, r); err != nil {
			return nil, err
		}
		if r.Asked.ID != "" && r.Asked.Status != gate.Go {
			c.MarkRead(ctx, r.Asked)
			return r.Undecided(r.Asked)
		}
		run, started = checkRuns.Start(ctx, key, job, func(ctx context.Context, report func(check.Outcome)) error {
			return runAndRecord(ctx, c, runner, job, signer, report)
		})
	}
	select {
	case <-run.Done:
	case <-time.After(wait):
	case <-ctx.Done():
	}
	ended := run.Ended()
	if !ended && started && (!c.Served || s.InBackground) { // Only a server outlives its call.
		checkRuns.Stop(run)
	}
	if ctx.Err() != nil {
		return r, ctx.Err()
	}
	if run.Job.Tree != r.Tree {
		r.Tree, r.Onto, r.Checks = run.Job.Tree, run.Job.Onto, nil
		r.Notes = append(r.Notes, "The target has moved since this run began. A landing checks the new tree.")
	}
	if !ended {
		return r, r.leave(ctx, c, run)
	}
	return r, r.collect(ctx, c, run)
}

// job returns the job of the checks that have yet to pass on the subject's tree, and the rows of the others.
func (s Subject) job(signer kernel.Author) (job check.Job, passed []CheckRow) {
	job = check.Job{Tree: s.Tree, Onto: s.Target.Commit, Patch: s.Patch, Merge: s.merge, Proposal: s.Change.Digest, Lane: s.lane(), Asked: time.Now()}
	for _, wanted := range s.Target.Policy.Checks {
		job.Keep = append(job.Keep, wanted.Cache...)
		if s.hasPassed(wanted, signer) {
			passed = append(passed, CheckRow{Name: wanted.Name, Status: ChecksPassed, Reused: true})
		} else {
			job.Checks = append(job.Checks, wanted)
		}
	}
	return job, passed
}

// runKey is the same for callers who can share a run, if they have one tree.
func (s Subject) runKey(c *verb.Call) string {
	parts := []string{c.HomeID(), s.Change.Digest}
	for _, wanted := range s.Target.Policy.Checks {
		parts = append(parts, wanted.Name, wanted.Command())
	}
	return digest.Parts(parts...)
}

// findRun returns the run that the subject's caller should wait for, or nil.
func (s Subject) findRun(key string) *check.Run {
	if run := checkRuns.Find(key, s.Tree); run != nil || !s.anyTree {
		return run
	}
	return checkRuns.Unfinished(key)
}

// leave fills in r for a run that had not ended in time, and returns [errChecksPending].
func (r *Checked) leave(ctx context.Context, c *verb.Call, run *check.Run) error {
	outcomes, _ := run.Progress() // A later call gets its error.
	r.pending(c, run.Job, outcomes)
	WakeAtEnd(ctx, c, wake.Outcome{Kind: wake.Checks, ID: r.ID}, run.Done)
	return errChecksPending
}

// collect fills in r for a run that has ended, and forgets the run.
func (r *Checked) collect(ctx context.Context, c *verb.Call, run *check.Run) error {
	MarkCollected(ctx, c, wake.Outcome{Kind: wake.Checks, ID: r.ID}, run.Done)
	checkRuns.Collect(run)
	outcomes, err := run.Progress()
	if err != nil {
		return err
	}
	return r.conclude(c, run.Job, outcomes)
}

// hasPassed reports whether a record shows that a check passed on the subject's tree: one that the policy counts, or one of the signer's own.
func (s Subject) hasPassed(wanted policy.Check, signer kernel.Author) bool {
	trust := s.Target.Policy.Trust
	if !s.lists(signer) {
		trust.Own = []string{proposals.SignerOf(signer.Key).Key}
	}
	var records []*kernel.Report
	for _, record := range s.Change.Records {
		records = append(records, new(trust.Judge(*record)))
	}
	result := wanted.Result(records, s.Tree)
	return result.Passed && !result.OtherTree
}

// lists reports whether the policy counts what signer signs now.
func (s Subject) lists(signer kernel.Author) bool {
	signed := kernel.Report{Header: kernel.Header{Kind: kernel.Record, From: signer.From, Digest: s.Change.Digest}, Signer: proposals.SignerOf(signer.Key)}
	return s.Target.Policy.Trust.Judge(signed).Signer.Status == kernel.Trusted
}

// approved reports whether someone trusted has accepted the proposal as it stands.
func (s Subject) approved() bool {
	signedOff := slices.ContainsFunc(s.Change.Records, func(r *kernel.Report) bool {
		return r.Type == kernel.Signoff && r.Signer.Status == kernel.Trusted
	})
	return (len(s.Change.Approvals()) > 0 || signedOff) && len(s.Change.Rejections) == 0 && s.Change.MayLand()
}

func (s Subject) lane() check.Lane {
	switch {
	case s.Change.Signer.Status != kernel.Trusted:
		return check.Stranger
	case s.approved():
		return check.Approved
	}
	return check.Unapproved
}

// checkRunner returns the project's runner, with the best sandbox that this machine has.
func checkRunner(ctx context.Context, c *verb.Call) (runner check.Runner, err error) {
	if runner.Project, err = c.WorkTree(); err != nil {
		return runner, err
	}
	keys, err := c.Keys()
	if err != nil {
		return runner, err
	}
	dir, err := c.ClaimFolder()
	if err != nil {
		return runner, err
	}
	own, err := workspace.Find(runner.Project.Root, "")
	if err != nil {
		return runner, err
	}
	key, err := filepath.Abs(keys.KeyPath())
	gitDir := filepath.Dir(own.Store)
	runner.Dir, runner.Hide = check.DirIn(dir), []string{own.Root, gitDir, runner.Project.Store, keys.Dir, key}
	if filepath.Base(gitDir) == ".git" {
		runner.Hide = append(runner.Hide, filepath.Dir(gitDir)) // the main work tree, if this is a linked one
	}
	runner.Sandbox = sandbox.Find(ctx, runner.Hide...)
	return runner, err
}

// checksKind is the kind of the journal's ledger.minted event for the end of a run. Its
// subject is the proposal, and its actor the agent that asked.
const checksKind = "checks"

// runAndRecord does a job, signs a record of each outcome, and tells the journal how it ended.
func runAndRecord(ctx context.Context, c *verb.Call, runner check.Runner, job check.Job, signer kernel.Author, report func(check.Outcome)) error {
	end := activity.Work{Type: activity.Minted, Kind: checksKind, ID: kernel.IDOf(job.Proposal), Title: "Checks passed"}
	err := runner.Run(ctx, job, func(o check.Outcome, news bool) (err error) {
		if !o.Passed() {
			end.Title = "Check failed: " + labels.Short(secret.Mask(o.Name))
		}
		if news {
			wanted := job.Checks[slices.IndexFunc(job.Checks, func(c policy.Check) bool { return c.Name == o.Name })]
			run := policy.Run{Name: o.Name, Tree: job.Tree, Command: wanted.Command(), Status: o.RecordStatus()}
			end.Digest, err = saveCheckRecord(c, run.Draft(job.Proposal), signer)
		}
		if err == nil {
			report(o)
		}
		return err
	})
	if err != nil {
		end.Title = "Checks stopped before their end"
	}
	return errors.Join(err, c.Record(ctx, end))
}

// saveCheckRecord returns the digest of the record once that is on disk.
func saveCheckRecord(c *verb.Call, draft kernel.RecordDraft, signer kernel.Author) (string, error) {
	signer.AllowSecrets = func([]secret.Field, []secret.Finding) error { return nil } // Its texts are the committed policy's.
	record, err := kernel.NewRecord(draft, signer, time.Now())
	if err != nil {
		return "", err
	}
	l, err := c.Ledger()
	if err != nil {
		return "", err
	}
	_, _, err = l.Save(record, ledger.Stays, new(c.Identity()))
	return record.Digest, err
}
