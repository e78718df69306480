package readiness

import (
	"fmt"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/session"
	"ledger-mcp/internal/verb"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/policy"
	"ledger-mcp/tools/ledger/labels"
	"ledger-mcp/tools/ledger/proposals"
)

// Obstacles says, in sentences, why waiting for reviews would not meet the needs of a change under the target's policy.
func Obstacles(c *verb.Call, target *session.Target, change *ledger.Change, needs []policy.Need) (obstacles []string) {
	lacks := func(kind policy.Kind) bool {
		return slices.ContainsFunc(needs, func(need policy.Need) bool { return need.Kind == kind })
	}
	if !lacks(policy.NeedApproval) && !lacks(policy.NeedReviewer) {
		return nil
	}
	trust := target.Policy.Trust
	counts := func(r *kernel.Report) bool { return trust.Judge(*r).Signer.Status == kernel.Trusted }
	if uncounted := slices.DeleteFunc(change.Approvals(), counts); len(uncounted) > 0 {
		obstacles = append(obstacles, whyUncounted(trust, uncounted[0]))
	}
	needsAnother := lacks(policy.NeedReviewer) || slices.ContainsFunc(change.Approvals(), counts)
	hasTeam := slices.ContainsFunc(trust.Grants, func(g kernel.Grant) bool { return g.Key != change.Signer.Key })
	if needsAnother && hasTeam && proposals.SavedRoute(c, &kernel.Entry{Header: change.Header}) == ledger.OnCommit {
		obstacles = append(obstacles, "No teammate can read it yet. For that, revise it with their name as its recipient, and sync.")
	}
	return obstacles
}

// whyUncounted explains an approval that the home trusts and a policy does not.
func whyUncounted(trust kernel.Trust, approval *kernel.Report) string {
	var names []string
	for _, g := range trust.Grants {
		if g.Key == approval.Signer.Key && g.Valid {
			names = append(names, g.Names...)
		}
	}
	why := "does not list its key"
	if len(names) > 0 {
		why = "lists its key only for " + labels.Short(strings.Join(names, ", ")) + ". A name starts with git's user.email, up to the @"
	}
	return fmt.Sprintf("The approval by %s does not count, since %s %s.", labels.Short(approval.From), policy.SignersFile, why)
}
