package session

import (
	"cmp"
	"context"

	"ledger-mcp/internal/home"
	"ledger-mcp/internal/journal"
	"ledger-mcp/internal/ledger"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel"
)

// Keys returns the person's keys and trust.
func (s *Session) Keys() (home.Home, error) {
	dir, err := s.Home()
	return home.Home{Dir: dir, KeyFile: s.Config.Key, KeyText: s.Config.KeyText}, err
}

// Verifier judges entries by whom the person trusts now, with the signers of an allowed policy. It has no store, so it needs no project.
func (s *Session) Verifier() (ledger.Ledger, error) {
	keys, err := s.Keys()
	if err != nil {
		return ledger.Ledger{}, err
	}
	trust, err := keys.Trust()
	if err == nil && s.InProject() {
		trust, err = s.withProjectSigners(trust)
	}
	trust.Require = s.Config.RequireTrusted
	return ledger.Ledger{Trust: trust, Cache: &s.entries}, err
}

// Ledger returns the project's entries, judged by whom the person trusts now.
func (s *Session) Ledger() (ledger.Ledger, error) {
	project, err := s.Project()
	if err != nil {
		return ledger.Ledger{}, err
	}
	l, err := s.Verifier()
	l.Store, l.Index, l.History = project.Store, &s.index, s.history
	return l, err
}

func (s *Session) history() (*ledger.History, error) {
	j, err := s.Journal()
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	read := journal.Op[string, *ledger.History]{Rule: ledger.ReadHistory}
	return read.Run(ctx, j, journal.Request{Actor: s.Person()}, s.Origin(ctx).String())
}

// Inbox verifies the project's ledger and its mirrors.
func (s *Session) Inbox() (*ledger.Listing, error) {
	l, err := s.Ledger()
	if err != nil {
		return nil, err
	}
	return l.Inbox()
}

// Entry verifies the project's entry with the given id. The entry is nil unless
// the report is OK; an error means that there was nothing to verify.
func (s *Session) Entry(id string) (*kernel.Entry, kernel.Report, error) {
	l, err := s.Ledger()
	if err != nil {
		return nil, kernel.Report{}, err
	}
	row, err := l.Find(id)
	if err != nil {
		return nil, kernel.Report{}, err
	}
	entry, report := l.Open(row)
	return entry, report, nil
}

// Proposal is [Session.Entry] for an entry that must verify and be a proposal.
func (s *Session) Proposal(id string) (*kernel.Entry, kernel.Report, error) {
	entry, report, err := s.Entry(id)
	if err := cmp.Or(err, report.Err()); err != nil {
		return nil, report, err
	}
	return entry, report, entry.RequireProposal()
}

// WorkTree returns the project's files as a place to land patches.
func (s *Session) WorkTree() (worktree.Project, error) {
	project, err := s.Project()
	if err != nil {
		return worktree.Project{}, err
	}
	home, err := s.Home()
	return worktree.Project{Root: project.Root, Store: project.Store, Home: home}, err
}
