package checking

import (
	"fmt"
	"slices"

	"ledger-mcp/internal/check"
	"ledger-mcp/internal/sandbox"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/tools/ledger/labels"
)

// Codes of a check that did not pass.
const (
	CodeCheckFailed = "check-failed"
	codeSetupFailed = "check-setup-failed"
)

// The statuses of a check, and of all together.
const (
	ChecksPassed  = "passed"
	ChecksFailed  = "failed"
	ChecksPending = "pending"
	checkNotRun   = "not-run" // since an earlier one failed
)

// agentOutput is how much of the end of a failed check's output an agent gets.
const agentOutput = 5000

// Checked is the result of ledger_check.
type Checked struct {
	ID string `json:"id,omitzero"`
	// Status is that of the checks, or of Question if there is one.
	Status string     `json:"status"`
	Onto   string     `json:"onto"` // the commit
	Tree   string     `json:"tree_id"`
	Checks []CheckRow `json:"checks"`
	// Sandbox is what they ran in, if any ran.
	Sandbox sandbox.Kind `json:"sandbox,omitzero"`
	// Output is the end of the failed check's, and Changed names the tracked files that it changed.
	Output      string   `json:"output,omitzero"`
	Changed     []string `json:"changed,omitempty"`
	MoreChanged int      `json:"more_changed,omitzero"`
	// NeedsApproval says why a person must decide first; Question is where they do.
	NeedsApproval []string `json:"needs_approval,omitempty"`
	Question      string   `json:"question,omitzero"`
	Note          string   `json:"note,omitzero"` // the person's
	Notes         []string `json:"notes,omitempty"`

	// Asked is the question that the run waits for, if any.
	Asked gate.Question `json:"-"`
}

// A CheckRow is how one check stands.
type CheckRow struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	// Exit is the status in a failed check's record.
	Exit    string  `json:"exit,omitzero"`
	Seconds float64 `json:"seconds,omitzero"`
	// Reused is set if it had passed on this tree before, and so did not run.
	Reused bool `json:"reused,omitzero"`
}

func newChecked(id string, job check.Job) *Checked {
	return &Checked{ID: id, Onto: job.Onto, Tree: job.Tree}
}

// addRows adds the job's checks that r lacks. Those with no outcome get the status rest.
func (r *Checked) addRows(job check.Job, outcomes []check.Outcome, rest string) {
	for i, wanted := range job.Checks {
		row := CheckRow{Name: wanted.Name, Status: rest}
		if i < len(outcomes) {
			o := outcomes[i]
			row.Status, row.Seconds, row.Reused, r.Sandbox = ChecksPassed, o.Seconds, o.Reused, o.Sandbox
			if !o.Passed() {
				row.Status, row.Exit = ChecksFailed, o.RecordStatus()
			}
		}
		if !slices.ContainsFunc(r.Checks, func(other CheckRow) bool { return other.Name == row.Name }) {
			r.Checks = append(r.Checks, row)
		}
	}
}

// pending fills in r for a run that has not ended.
func (r *Checked) pending(c *verb.Call, job check.Job, outcomes []check.Outcome) {
	r.Status = ChecksPending
	r.addRows(job, outcomes, ChecksPending)
	if c.Served {
		r.Notes = append(r.Notes, "The checks go on in this server. Call again for their result.")
	} else {
		r.Notes = append(r.Notes, "The run ended with this command. Leave out wait to see it through.")
	}
}

// conclude fills in r for a job that has ended, and returns the refusal if a check failed.
func (r *Checked) conclude(c *verb.Call, job check.Job, outcomes []check.Outcome) error {
	r.Status = ChecksPassed
	r.addRows(job, outcomes, checkNotRun)
	failed := slices.IndexFunc(outcomes, func(o check.Outcome) bool { return !o.Passed() })
	if failed < 0 {
		return nil
	}
	o := outcomes[failed]
	r.Status, r.Output = ChecksFailed, o.Output
	if c.Audience == verb.Agent {
		// The proposal's code wrote it, whoever the proposal is by.
		r.Output = frame.Wrap("a check", check.End(frame.Defuse(o.Output), agentOutput))
	}
	r.Changed = verb.Present(c.Budget.Share(8), o.Changed, func(file string) string { return labels.Name(c, file) })
	r.MoreChanged = len(o.Changed) - len(r.Changed)
	return checkRefusal(job.Checks[failed], o)
}

func checkRefusal(failed policy.Check, o check.Outcome) error {
	how, hint := "exited with "+o.Status, "Read the output, fix the change and propose it again. If the check is flaky, run it again."
	switch o.Status {
	case check.TimedOut:
		how = fmt.Sprintf("was stopped at its time limit of %s", failed.Timeout.Duration)
	case check.ChangedFiles:
		how, hint = "changed tracked files, so it did not check the tree that would land", "Run it yourself, and propose the files as it leaves them."
	}
	if o.InSetup {
		return fault.New(codeSetupFailed, "the setup of the check %s %s", labels.Short(failed.Name), how).
			WithHint("The check itself did not run. Read the output: the cause may be the network or this machine, and not the change.")
	}
	return fault.New(CodeCheckFailed, "the check %s %s", labels.Short(failed.Name), how).WithHint("%s", hint)
}
