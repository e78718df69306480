package task

import (
	"cmp"
	"slices"
	"strings"

	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/state"
	"ledger-mcp/kernel/team"
)

// ClaimArgs are the arguments of task_claim.
type ClaimArgs struct {
	ID     string `json:"id,omitzero"`
	TTL    string `json:"ttl,omitzero"`
	Branch string `json:"branch,omitzero"`
}

// Outcome is the result of a claim: the actor's new lease, or a refusal with the
// conflicting lease if there is one.
type Outcome struct {
	ID      string       `json:"id,omitzero"`
	Branch  string       `json:"branch"`
	Holder  string       `json:"holder,omitzero"`
	Until   chain.Time   `json:"expires_at,omitzero"`
	Refusal *fault.Error `json:"refusal,omitzero"`
}

// Claim leases a task, or with no id the next that is ready for the actor.
// While waiting could change a refusal, the result is unsettled.
func Claim(tx *state.Tx, c team.Command[ClaimArgs]) (Outcome, error) {
	v, err := team.Open(tx, c.Args.Branch)
	ttl, ttlErr := c.Duration("ttl", team.DefaultTTL, team.MaxTTL)
	if err := cmp.Or(err, ttlErr); err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{ID: c.Args.ID, Branch: v.Branch}
	if outcome.ID == "" {
		outcome.ID = nextReady(tx, v)
		if outcome.ID == "" {
			tx.Unsettled("")
			outcome.Refusal = fault.New(NoneReady, "no task on branch %s is ready for %s", v.Branch, tx.Actor.Name()).
				WithHint("Call again with wait, or see task_list.")
			return outcome, nil
		}
	}
	r, err := find(v, outcome.ID)
	if err != nil {
		return Outcome{}, err
	}
	outcome.Refusal = r.claimRefusal(tx)
	if outcome.Refusal != nil {
		if r.Lease.Held(tx) {
			outcome.Holder, outcome.Until = r.Lease.Holder, r.Lease.End(tx)
			tx.Stale(r.Lease.Recheck(tx))
		}
		if r.End != "" || outcome.Refusal.Code == NotAssignee {
			return Outcome{}, outcome.Refusal
		}
		tx.Unsettled("")
		return outcome, nil
	}
	team.Begin(tx, v)
	if r.Lease.Abandoned(tx) && !r.Lease.Mine(tx) {
		r.free(tx, v, team.HolderEnded)
	}
	lease := team.NewLease(tx, ttl)
	emit(v, claimedEvent, change{ID: outcome.ID, Lease: lease})
	r.logStep(v, stepStartedEvent)
	outcome.Holder, outcome.Until = lease.Holder, lease.Until
	return outcome, nil
}

// nextReady returns the id of the task that the actor should claim next, or "". Its
// own tasks come first, then its client's, then unassigned ones.
func nextReady(tx *state.Tx, v state.View) string {
	for _, assignee := range append(tx.Actor.Addresses(), "") {
		for r := range readyFor(tx, v, assignee) {
			return r.id()
		}
	}
	return ""
}

// claimRefusal returns why the actor cannot claim r now, or nil if it can.
func (r record) claimRefusal(tx *state.Tx) *fault.Error {
	switch status := r.status(tx); {
	case r.End != "":
		return r.finishedRefusal()
	case status == Claimed && r.Lease.Inherited(tx):
		return nil
	case status == Claimed:
		return fault.New(AlreadyClaimed, "%s holds %s until %s", r.Lease.Who(tx), r.id(), r.Lease.End(tx)).
			WithHint("Call task_claim with wait, or without id for the next ready task. A holder renews with task_update. %s", r.Lease.WayOut(tx, r.id()))
	case r.Assignee != "" && !slices.Contains(tx.Actor.Addresses(), r.Assignee):
		return fault.New(NotAssignee, "%s is assigned to %s", r.id(), r.Assignee).WithHint("Take another, or reassign it with task_update.")
	case status == Paused:
		return fault.New(WorkflowPaused, "%s belongs to %s, which is paused", r.id(), r.Workflow).WithHint("Wait, or resume it with task_update.")
	case status == Blocked:
		return fault.New(IsBlocked, "%s waits for %s", r.id(), strings.Join(r.BlockedBy, ", ")).WithHint("Complete those first, or call again with wait.")
	}
	return nil
}

func (r record) finishedRefusal() *fault.Error {
	return fault.New(Finished, "%s is %s", r.id(), r.End).WithHint("Call task_claim without id for the next ready task.")
}

// requireHolder refuses an actor that has no live lease on r.
func (r record) requireHolder(tx *state.Tx) error {
	switch {
	case r.End != "":
		return r.finishedRefusal()
	case r.Lease.Live(tx) && r.Lease.Mine(tx):
		return nil
	case r.Lease.Held(tx):
		return fault.New(NotHolder, "%s holds %s until %s", r.Lease.Who(tx), r.id(), r.Lease.End(tx)).
			WithHint("Leave it to its holder, and send them what you have. %s", r.Lease.WayOut(tx, r.id()))
	case r.Lease.Own(tx) || r.Lease.Holder == tx.Actor.Name():
		return fault.New(LeaseExpired, "your lease on %s ran out at %s", r.id(), r.Lease.Until).WithHint("Claim it again with task_claim.")
	}
	return fault.New(NotHolder, "nobody holds %s", r.id()).WithHint("Claim it first with task_claim.")
}
