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

// A triage is all that is needed to say which proposals need the person. It verifies every
// file, as a landing does: the index would not notice an old rejection that was written over.
type triage struct {
	ledger   ledger.Ledger
	inbox    *ledger.Listing
	failures []ledger.Row
	rows     map[string]ledger.Row // of the verified proposals
	you      proposals.Person
	asked    map[string]string
	policy   *policy.Policy // nil if there is none
}

func newTriage(ctx context.Context, c *verb.Call) (t *triage, err error) {
	t = &triage{rows: map[string]ledger.Row{}}
	if t.ledger, err = c.Ledger(); err != nil {
		return nil, err
	}
	if t.inbox, err = t.ledger.Inbox(); err != nil {
		return nil, err
	}
	t.failures, t.you = t.inbox.Failures(), proposals.PersonOf(ctx, c, t.ledger)
	for _, row := range t.inbox.Rows {
		if row.OK() && row.Kind == kernel.Proposal {
			t.rows[row.ID] = row
		}
	}
	// Proposals can be read with a journal or a policy that cannot. The cards and a proposal's own page report those.
	t.asked, _ = proposals.Asked(ctx, c)
	if target, err := readiness.LikelyTarget(ctx, c); err == nil && target.Policy != nil {
		t.policy = target.Policy.Policy
	}
	return t, nil
}

// weigh returns a proposal's status, and why it needs the person if it does.
func (t *triage) weigh(p *rounds.Proposal) (string, Attention) {
	if p.State() != rounds.Open {
		return p.Status(), ""
	}
	forerunners, rejections := p.Earlier(), p.Rejections(func(*rounds.Proposal) []*rounds.Proposal { return nil })
	// A proposal is read whole only if its diff could change the answer.
	needsSignoff := false
	if len(rejections) == 0 && (p.Standing.Resolution == kernel.Approved || t.policy != nil) {
		if entry, change := t.open(p); change != nil {
			forerunners, rejections, needsSignoff = change.Forerunners, change.Rejections, t.needsSignoff(entry, change)
		}
	}
	stopsAll := slices.ContainsFunc(t.failures, ledger.Row.StopsAll)
	heldUp := stopsAll || len(t.failures) > 0 && len(t.inbox.Blocking(*p.Report, forerunners...)) > 0
	status, reviewed := proposals.Status(p, rejections, heldUp), slices.ContainsFunc(p.Reviews, t.you.Wrote)
	switch {
	case t.asked[p.ID] != "":
		return status, asked
	case !reviewed && slices.ContainsFunc(rejections, t.you.Wrote):
		return status, revised
	case !reviewed && t.isForPerson(p.To):
		return status, addressed
	case needsSignoff && len(rejections) == 0:
		return status, signoff
	case status == string(kernel.Contested):
		return status, contested
	case heldUp && (!stopsAll || slices.ContainsFunc(t.failures, func(row ledger.Row) bool { return row.Target == p.ID })):
		return status, damaged
	}
	return status, ""
}

// open reads a proposal and all that bears on it. Both are nil if its file has just changed.
func (t *triage) open(p *rounds.Proposal) (*kernel.Entry, *ledger.Change) {
	entry, report := t.ledger.Open(t.rows[p.ID])
	if entry == nil {
		return nil, nil
	}
	change, _ := t.inbox.Change(entry, report)
	return entry, change
}

func (t *triage) needsSignoff(entry *kernel.Entry, change *ledger.Change) bool {
	if t.policy == nil {
		return false
	}
	parsed, err := proposals.ParseDiff(entry)
	return err == nil && slices.ContainsFunc(readiness.Judge(t.policy, change, parsed.Names(), "").Needs, func(need policy.Need) bool {
		return need.Kind == policy.NeedSignoff
	})
}

func (t *triage) isForPerson(to string) bool {
	return slices.ContainsFunc([]string{agent.Human, t.you.Label, t.you.User, t.you.User + "/" + agent.Human}, func(name string) bool { return strings.EqualFold(name, to) })
}
