// Package ledger has the verbs of proposals and reviews: minting, verifying and exchanging them. The
// packages below it list, read, check and land a proposal.
package ledger

import (
	"ledger-mcp/internal/verb"
	"ledger-mcp/tools/ledger/checking"
	"ledger-mcp/tools/ledger/landing"
	"ledger-mcp/tools/ledger/lists"
	"ledger-mcp/tools/ledger/proposals"
	"ledger-mcp/tools/ledger/reading"
)

// The family's tools, beside those of the packages below this one.
var (
	Propose  = verb.NewTool("ledger_propose", verb.ScreensItself|verb.UsesTree, proposeForReview)
	Review   = verb.NewTool("ledger_review", verb.ScreensItself|verb.UsesTree, review)
	Verify   = verb.NewTool("ledger_verify", verb.ReadOnly|verb.UsesTree, verify)
	Import   = verb.NewTool("ledger_import", verb.Idempotent|verb.ScreensItself|verb.UsesTree, importEntry)
	Apply    = verb.NewTool("ledger_apply", verb.ReadOnly|verb.UsesTree, apply)
	Withdraw = verb.NewTool("ledger_withdraw", verb.Idempotent|verb.ScreensItself|verb.UsesTree, withdraw)
	Sync     = verb.NewTool("ledger_sync", verb.Idempotent|verb.OpenWorld|verb.UsesTree, syncMirrors)
)

// Family returns the toolset ledger.
func Family() verb.Family {
	// These questions hold the proposal's title.
	actions := []verb.Action{{Name: proposals.ActionLand, QuotesSubject: true}, {Name: checking.Action, QuotesSubject: true}}
	return verb.Family{
		Toolset: "ledger", Actions: append(actions, verb.GiveAllowance), UnreadInStore: lists.CountUnread, Landed: landing.Record, Unfinished: lists.Unfinished,
		Tools: []verb.AnyTool{Propose, Review, Verify, Import, reading.Show, reading.Checkout, Apply, checking.Check, landing.Land, Withdraw, lists.List, Sync},
	}
}
