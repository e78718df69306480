package readiness

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/paths"
	"ledger-mcp/kernel/policy"
)

// NoPolicy is the target of a project that has none.
func NoPolicy() *session.Target { return &session.Target{Target: &repopolicy.Target{}, Allowed: true} }

// HintsAtPolicy reports, without running git, whether the project shows any sign of having a policy.
func HintsAtPolicy(c *verb.Call) bool {
	project, err := c.Project()
	if err != nil {
		return false
	}
	given, _ := c.Allowances() // Target reports a failure, if it comes to that.
	_, err = os.Lstat(filepath.Join(project.Root, policy.File))
	return err == nil || given.Policy().Digest != "" || c.Config.TrustProject
}

// LikelyTarget is the default target for showing what a proposal needs. It costs nothing in a project with no sign of a policy.
func LikelyTarget(ctx context.Context, c *verb.Call) (*session.Target, error) {
	if !HintsAtPolicy(c) {
		return NoPolicy(), nil
	}
	return c.PeekTarget(ctx)
}

// Judge weighs a change as an audit would, given the files that it changes and the resulting tree.
func Judge(p *policy.Policy, change *ledger.Change, files []string, tree string) *policy.Verdict {
	e := policy.Evidence{Proposal: *change.Report, ChangeID: change.ChangeID, Files: files, Tree: tree}
	for _, proposal := range change.Graph.Proposals {
		e.Reports = append(append(append(e.Reports, proposal.Report), proposal.Reviews...), proposal.Records...)
	}
	return p.Judge(e)
}

// BesidesChecks returns the needs that running the checks would not meet.
func BesidesChecks(needs []policy.Need) []policy.Need {
	return slices.DeleteFunc(slices.Clone(needs), func(need policy.Need) bool { return need.Kind == policy.NeedCheck })
}

// NeedText is safe to show: a need may quote a label that someone else chose.
func NeedText(need policy.Need) string { return frame.Defuse(frame.Clip(frame.Line(need.Text), 300)) }

// Governed says what a file is, if a change to it could undo the rules and no signoff covers that. The verdict is nil with no policy.
func Governed(name string, v *policy.Verdict) string {
	switch {
	case !policy.Governs(name), v != nil && len(v.Signoffs) > 0:
		return ""
	case paths.Parts(name)[0] == policy.Dir:
		return "the policy"
	case v != nil && !v.Signoff:
		return "CI configuration"
	}
	return ""
}
