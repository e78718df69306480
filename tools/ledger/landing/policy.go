package landing

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/tools/ledger/readiness"
)

// codePolicyUnmet means that the policy asks for something that the proposal lacks.
const codePolicyUnmet = "policy-unmet"

// findTarget returns the call's target. Writing files needs no working git, unless there may be a policy to read.
func (c landCall) findTarget(ctx context.Context) (*session.Target, error) {
	target, err := c.Target(ctx, c.args.Onto)
	switch {
	case !c.args.commits() && (fault.Is(err, git.Missing) || git.ExitCode(err) > 0) && !readiness.HintsAtPolicy(c.Call):
		return readiness.NoPolicy(), nil
	case err == nil && c.args.commits():
		err = requireBranch(target)
	}
	return target, err
}

func requireBranch(target *session.Target) error {
	if target.Branch == "" {
		return fault.Invalid("Name a branch with onto, in a git repository.", "commit: no branch is checked out here, and no policy names a target")
	}
	return nil
}

// enforcePolicy refuses a plan that lacks anything of the policy's but its checks, and then lists that in r.
// It adds to the plan's guarded files those that the policy rests on. With no policy the verdict is nil.
func (l *landing) enforcePolicy(plan *worktree.Plan, tree string, r *Landed) (v *policy.Verdict, err error) {
	if len(plan.Changes) == 0 {
		return nil, nil
	}
	if err := l.checkNextPolicy(plan.Changes); err != nil {
		return nil, err
	}
	files := plan.Names()
	if p := l.target.Policy; p != nil {
		v = readiness.Judge(p.Policy, l.change, files, tree)
		if needs := readiness.BesidesChecks(v.Needs); len(needs) > 0 {
			return nil, l.errUnmet(r, needs)
		}
	}
	plan.Guarded = slices.Clip(plan.Guarded)
	for _, name := range files {
		if what := readiness.Governed(name, v); what != "" {
			plan.Guarded = append(plan.Guarded, fmt.Sprintf("%s (%s)", patch.Label(name), what))
		}
	}
	return v, nil
}

// errUnmet lists needs in r, and returns the refusal for them.
func (l *landing) errUnmet(r *Landed, needs []policy.Need) error {
	hint := strings.Join(append(readiness.Obstacles(l.Call, l.target, l.change, needs), "Get that, then land it again. No person's approval waives a rule."), " ")
	for _, need := range verb.First(needs, verb.ShortList) {
		r.Needs = append(r.Needs, readiness.NeedText(need))
		switch need.Kind {
		case policy.NeedSignoff:
			hint += " A person signs off with a passkey in `ledger-mcp ui`, or with `ledger-mcp signoff " + l.entry.ID + "`."
		case policy.NeedCheck:
			hint = "A check counts only if a key in " + policy.SignersFile + " ran it. Have yours listed, or ask a listed signer to land it."
		}
	}
	return fault.New(codePolicyUnmet, "under the policy, %s still needs %s", l.entry.ID, strings.Join(r.Needs, "; ")).WithHint("%s", hint)
}

// checkNextPolicy refuses changes that leave a policy that cannot be read. An audit would fail them, and nothing could land after them.
func (l *landing) checkNextPolicy(changes []patch.Change) error {
	texts, changed := map[string][]byte{}, false
	if p := l.target.Policy; p != nil {
		texts[policy.File], texts[policy.SignersFile] = p.Text, p.Signers
	}
	for _, c := range changes {
		isFile := c.Name == policy.File || c.Name == policy.SignersFile
		switch {
		case c.New == nil:
			delete(texts, c.Name)
		case (isFile || c.Name == policy.Dir) && c.New.Mode == patch.Link:
			return fault.New(policy.Invalid, "%s would make %s a link", l.entry.ID, c.Name).WithHint("Propose the policy as plain files.")
		case strings.HasPrefix(c.Name, policy.File+"/") || strings.HasPrefix(c.Name, policy.SignersFile+"/"):
			return fault.New(policy.Invalid, "%s would make a folder of one of the policy's files", l.entry.ID).WithHint("Propose the policy as plain files.")
		case isFile && len(c.New.Data) > policy.MaxFile:
			return fault.New(policy.Invalid, "%s would make %s larger than %d bytes", l.entry.ID, c.Name, policy.MaxFile).WithHint("Shorten it, and propose it again.")
		case isFile:
			texts[c.Name], changed = []byte(c.New.Data), true
		}
	}
	if !changed || texts[policy.File] == nil {
		return nil
	}
	if _, err := policy.Parse(texts[policy.File], texts[policy.SignersFile], time.Now()); err != nil {
		refusal := fault.From(err)
		return fault.New(refusal.Code, "%s would leave a policy that cannot be read: %s", l.entry.ID, refusal.Message).WithHint("Fix the file, and propose it again.")
	}
	return nil
}
