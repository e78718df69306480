package proposals

import (
	"cmp"
	"context"

	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/mirror"
	"ledger-mcp/internal/verb"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/secret"
)

// A Screening lets the secrets pass that a proposal's base commit holds already,
// as long as the proposal goes nowhere that the commit has not been.
type Screening struct {
	*verb.Call
	Base   string        // "" for HEAD
	Parent *kernel.Entry // the proposal that is revised here, if any
	Route  func() ledger.Route
	// ownRemote is set once a secret has passed on condition that no other mirror gets it.
	ownRemote bool
}

// Allow leaves to ask only the findings that would be a new leak.
func (s *Screening) Allow(ctx context.Context, ask secret.Allow) secret.Allow {
	return func(fields []secret.Field, findings []secret.Finding) error {
		route := s.Route()
		leaks := s.Uncommitted(ctx, s.knownCommit(ctx, route), fields, findings)
		s.ownRemote = route == ledger.Leaves && len(leaks) < len(findings)
		if len(leaks) == 0 {
			return nil
		}
		return ask(fields, leaks)
	}
}

// Narrow returns the route that the screened proposal may take in place of route.
func (s *Screening) Narrow(route ledger.Route) ledger.Route {
	if s.ownRemote {
		return ledger.OwnRemote
	}
	return route
}

// knownCommit returns a commit that everyone whom route reaches can read anyway, or "".
func (s *Screening) knownCommit(ctx context.Context, route ledger.Route) string {
	base := cmp.Or(s.Base, "HEAD")
	l, err := s.Ledger()
	if err != nil {
		return ""
	}
	if !route.GoesAtOnce() {
		if s.Parent != nil {
			if receipt, _ := l.Receipt(kernel.Report{Header: s.Parent.Header}); receipt.By == nil {
				return "" // It answers a proposal that came by hand, and goes back the same way.
			}
		}
		return base
	}
	target, _ := s.ProjectTarget(ctx) // Without one there is no own remote.
	own := s.Repo(target)
	if others, err := mirror.Remotes(l); err != nil || own.Mirror == "" || route == ledger.Leaves && len(others) > 0 {
		return ""
	}
	return worktree.LastPushed(ctx, own.Root, base, own.Mirror)
}

// ScreenForSending asks the person, in one question, about the entries with these ids
// that hold a secret which may have passed only because they were to stay.
func ScreenForSending(ctx context.Context, c *verb.Call, l ledger.Ledger, ids []string) error {
	var unseen []secret.Field
	for _, id := range ids {
		row, err := l.Find(id)
		if err != nil {
			continue // Rerouting says what is wrong with it.
		}
		entry, _ := l.Open(row)
		if receipt, _ := l.Receipt(row.Report); entry == nil || entry.Kind != kernel.Proposal || receipt.Route == ledger.Leaves {
			continue
		}
		err = entry.Screen(func(fields []secret.Field, findings []secret.Finding) error {
			// With no base, it was screened against a HEAD that may have moved since.
			if entry.Base == "" || len(c.Uncommitted(ctx, entry.Base, fields, findings)) < len(findings) {
				unseen = append(unseen, fields...)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return c.Screen(ctx, unseen...)
}
