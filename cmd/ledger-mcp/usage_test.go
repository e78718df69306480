package main_test

import (
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestATypingMistakeIsToldInTheCommandsOwnWords(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	for line, want := range map[string][]string{
		"int":                        {`unknown command "int" for "ledger-mcp" [invalid-argument]`, "Did you mean init"},
		"trust lst":                  {"Did you mean list?"},
		"checks":                     {"Usage: ledger-mcp checks ID"},
		"check ldg-1234":             {"`ledger-mcp checks ID`"},
		"doctor now":                 {`doctor does not take "now"`},
		"propose --title T":          {"propose needs --rationale", "See `ledger-mcp propose --help`."},
		"withdraw":                   {"withdraw needs ID"},
		"list --state opne":          {`"open"`, "See `ledger-mcp list --help`."},
		"review ldg-1234 --target x": {"one proposal"},
	} {
		p.Run(strings.Fields(line)...).Want(2, want...)
	}
}

func TestReviewTakesTheIDAsAWord(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	id := p.Serve("codex").ProposeTo("any", "Add a").Get("id")
	p.Run("review", id, "--verdict", "rejected", "--finding", "No, thanks").Want(0).JSON().Want("target", id, "findings.0", "No, thanks")
}
