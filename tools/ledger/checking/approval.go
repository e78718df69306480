package checking

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/internal/check"
	"ledger-mcp/internal/sandbox"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/gate"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/kernel/secret"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
)

// Action is the action of a question about running checks.
const Action = "check"

// reasonsToAsk says why a person must allow the proposal's code to run; it is empty if nobody need.
func (s Subject) reasonsToAsk(box sandbox.Sandbox) (reasons []string) {
	if s.Change.Signer.Status != kernel.Trusted {
		reasons = append(reasons, "the proposal is not signed by a trusted key")
	}
	if box.Kind == sandbox.None && !s.approved() {
		reasons = append(reasons, "the proposal is not approved, and there is no sandbox: "+labels.Short(box.Why))
	}
	return reasons
}

// askToRun returns the approval that the job needs, and puts the reasons in r. It is
// zero if the job needs none, and spent if it was given: one approval is for one run.
func (s Subject) askToRun(ctx context.Context, c *verb.Call, runner check.Runner, job check.Job, r *Checked) (gate.Question, error) {
	reasons := s.reasonsToAsk(runner.Sandbox)
	if len(reasons) == 0 || !slices.ContainsFunc(job.Checks, func(c policy.Check) bool { return !runner.HasPassed(job.Tree, c) }) {
		return gate.Question{}, nil
	}
	entry, err := s.Change.Open(s.Change.Report)
	if err != nil {
		return gate.Question{}, err
	}
	// Our own lines come first, and others' text is on one line, so that it cannot pass for them.
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(frame.Line(fmt.Sprintf(format, args...)) + "\n") }
	line("You are asked because:")
	for _, reason := range reasons {
		line("  * %s", reason)
	}
	if runner.Sandbox.Kind == sandbox.None {
		line("Its code would run with NO SANDBOX: it could read your keys, and change any of your files.")
	} else {
		line("Its code would run under %s, away from your files and keys, but with the network.", runner.Sandbox.Kind)
	}
	bound := []string{c.HomeID(), s.Change.Digest, string(runner.Sandbox.Kind)}
	for _, wanted := range s.Target.Policy.Checks {
		line("Check %s: %s", wanted.Name, wanted.Shown())
		if len(wanted.Env) > 0 {
			line("  with your variables %s", strings.Join(wanted.Env, ", "))
		}
		bound = append(bound, digest.Parts(append([]string{wanted.Command()}, wanted.Env...)...))
	}
	line("Id:     %s", entry.ID)
	line("Digest: %s", entry.Digest)
	line("Signer: %s", proposals.SignerText(ctx, c, entry.From, s.Change.Signer))
	line("From:   %s", entry.From)
	line("Title:  %s", entry.Title)

	// The journal keeps this text, and it may hold no secret.
	title, shown, hid := secret.MaskProposal(entry.Title, text.String()+"\n", entry.SuggestedDiff)
	if hid {
		shown = "Some values below look like secrets and are hidden here. Read them in the entry itself.\n" + shown
	}
	q, err := c.RequireApproval(ctx, gate.Request{
		Question: fmt.Sprintf("Run the code of “%s” on this machine?", labels.Short(title)), Context: shown,
		Action: Action, Digest: digest.Parts(bound...), Subject: entry.ID,
	})
	if q.Status != gate.Go {
		r.NeedsApproval = reasons
	}
	return q, err
}

// Undecided is the refusal for a run that the person has not approved.
func (r *Checked) Undecided(q gate.Question) (*Checked, error) {
	r.Asked, r.Question, r.Status, r.Note = q, q.ID, q.Status, verb.NoteOf(q)
	switch {
	case q.Expired:
		return r, fault.New(gate.NotApproved, "nobody answered %s in time, so the checks of %s did not run", q.ID, r.ID).
			WithHint("Ask again only if your person wants them run.")
	case q.Status == gate.Deny:
		return r, fault.New(gate.NotApproved, "the person did not allow running the code of %s", r.ID).WithHint("Do not run it another way.")
	}
	return r, fault.New(gate.HumanRequired, "running the code of %s needs a person's approval: %s", r.ID, strings.Join(r.NeedsApproval, "; ")).
		WithHint("%s Then call again; meanwhile go on with other work.", verb.WhereToAnswer(q.ID))
}
