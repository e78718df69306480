package lists

import (
	"context"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/agent"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/kernel/rounds"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/readiness"
)

// Attention is why a proposal needs the person rather than an agent.
type Attention string

const (
	asked     Attention = "asked"     // an agent waits for their approval to land or check it
	revised   Attention = "revised"   // it revises one that they rejected
	addressed Attention = "addressed" // it is addressed to them, and they have not reviewed it
	signoff   Attention = "signoff"   // the policy asks for a person's signoff
	contested Attention = "contested" // its reviewers disagree
	damaged   Attention = "damaged"   // a file about it fails to verify, which only they can set aside
)

// attentions has the most urgent first.
var attentions = []Attention{asked, revised, addressed, signoff, contested, damaged}

// A triage is all that is needed to say which proposals need the person.
type triage struct {
	ledger ledger.Ledger
	you    proposals.Person
	asked  map[string]string
	policy *policy.Policy // nil if there is none
}

func newTriage(ctx context.Context, c *verb.Call) (t *triage, err error) {
	t = &triage{}
	if t.ledger, err = c.Ledger(); err != nil {
		return nil, err
	}
	t.you = proposals.PersonOf(ctx, c)
	// Proposals can be read with a journal or a policy that cannot. The cards and a proposal's own page report those.
	t.asked, _ = proposals.Asked(ctx, c)
	if target, err := readiness.LikelyTarget(ctx, c); err == nil && target.Policy != nil {
		t.policy = target.Policy.Policy
	}
	return t, nil
}

// A candidate is a proposal for the list, with what bears on it if it is open.
type candidate struct {
	*rounds.Proposal
	forerunners  []*rounds.Proposal
	rejections   []*kernel.Report
	needsSignoff bool
}

// examine reads what bears on an open proposal. It reads one whole only if its diff could change the answer.
func (t *triage) examine(v *ledger.View, p *rounds.Proposal, row ledger.Row) candidate {
	found := candidate{Proposal: p, forerunners: p.Earlier(), rejections: p.Rejections(nil)}
	if len(found.rejections) == 0 && (p.Standing.Resolution == kernel.Approved || t.policy != nil) {
		if change, err := v.Change(row); err == nil {
			found.forerunners, found.rejections, found.needsSignoff = change.Forerunners, change.Rejections, t.needsSignoff(change)
		}
	}
	return found
}

// weigh returns a proposal's status, and why it needs the person if it does.
func (t *triage) weigh(p candidate, damage ledger.Damage) (string, Attention) {
	if p.State() != rounds.Open {
		return p.Status(), ""
	}
	stopsAll := slices.ContainsFunc(damage.Failures, ledger.Row.StopsAll)
	heldUp := stopsAll || len(damage.Blocking(*p.Report, p.forerunners...)) > 0
	status, reviewed := proposals.Status(p.Proposal, p.rejections, heldUp), slices.ContainsFunc(p.Reviews, t.you.Wrote)
	switch {
	case t.asked[p.ID] != "":
		return status, asked
	case !reviewed && slices.ContainsFunc(p.rejections, t.you.Wrote):
		return status, revised
	case !reviewed && t.isForPerson(p.To):
		return status, addressed
	case p.needsSignoff && len(p.rejections) == 0:
		return status, signoff
	case status == string(kernel.Contested):
		return status, contested
	case heldUp && (!stopsAll || slices.ContainsFunc(damage.Failures, func(row ledger.Row) bool { return row.Target == p.ID })):
		return status, damaged
	}
	return status, ""
}

func (t *triage) needsSignoff(change *ledger.Change) bool {
	if t.policy == nil {
		return false
	}
	needs, _ := readiness.PolicyNeeds(t.policy, change) // No signoff would help one that cannot be read.
	return slices.ContainsFunc(needs, func(need policy.Need) bool { return need.Kind == policy.NeedSignoff })
}

// failsACheck reports whether an open proposal failed the last run of one of the policy's checks.
func (t *triage) failsACheck(p *rounds.Proposal) bool {
	return t.policy != nil && readiness.FailedCheck(t.policy, p) != ""
}

func (t *triage) isForPerson(to string) bool {
	return slices.ContainsFunc([]string{agent.Human, t.you.Label, t.you.User, t.you.User + "/" + agent.Human}, func(name string) bool { return strings.EqualFold(name, to) })
}
