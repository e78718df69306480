package doctor

import (
	"context"

	"ledger-mcp/internal/clients"
	"ledger-mcp/internal/home"
)

// reviewers looks for each client that agents may start as a headless reviewer.
func (s Setup) reviewers(context.Context) (checks []Check) {
	given, _ := s.Allowances() // The check of the policy reports a failure.
	for _, a := range given {
		if a.Kind != home.Reviewer {
			continue
		}
		name := "reviewer " + a.Subject
		if path, err := clients.FindReviewer(a.Subject); err != nil {
			checks = append(checks, finding(name, Warn, "Install it, or run `ledger-mcp allow revoke "+a.Subject+"`.", "it is allowed, but %v", err)...)
		} else {
			checks = append(checks, passed(name, "allowed; %s", path)...)
		}
	}
	return checks
}
