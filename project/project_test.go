package project_test

import (
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/project"
)

func open(t *testing.T, p *rig.Project, agent string) *project.Project {
	t.Helper()
	opened, err := project.Open(project.Options{Agent: agent, Dir: p.Dir, Home: filepath.Join(p.Home, ".ledger-mcp")})
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, opened.Close()) })
	return opened
}

func TestReviseDependAndWithdraw(t *testing.T) {
	p := rig.New(t)
	open := rig.Value(project.Open(project.Options{Agent: "bot", Dir: p.Dir, Home: t.TempDir()}))
	defer open.Close()
	propose := func(proposal project.Proposal) project.Saved {
		proposal.Rationale, proposal.Diff = "Why", rig.Retitle
		return rig.Value(open.Propose(t.Context(), proposal))
	}
	bottom := propose(project.Proposal{To: "any", Title: "Bottom"}).Entry
	top := propose(project.Proposal{To: "any", Title: "Top", DependsOn: []string{bottom.ID}}).Entry
	if dry := propose(project.Proposal{Revises: top.ID, DependsOn: []string{}, DryRun: true}); dry.Entry != nil || dry.WouldSeal.Title != "Top" || dry.WouldSeal.DependsOn != nil {
		t.Errorf("a dry run gave %+v", dry)
	}
	revision := propose(project.Proposal{Revises: top.ID}).Entry
	if revision.Title != "Top" || revision.Revises != top.Digest || string(revision.DependsOn) != bottom.Digest {
		t.Errorf("the revision is %+v", revision.Header)
	}
	rig.Must(t, open.Withdraw(t.Context(), revision.ID, "Not needed"))
	p.Run("land", revision.ID, "--dry-run", "--json").JSON().Refused("ledger-withdrawn")
}

func TestAProgramAndTheCommandShareALedger(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	bot := open(t, p, "bot")
	p.Write("retry.txt", "limit 3\n")
	p.Git("add", "retry.txt")
	proposed, err := bot.Propose(t.Context(), project.Proposal{To: "codex", Title: "Retry", Rationale: "It drops", GitDiff: "staged"})
	rig.Must(t, err)
	id := proposed.Entry.ID
	p.Run("verify", id).Want(0).JSON().Want("signer.status", kernel.Trusted)

	_, err = bot.Review(t.Context(), project.Review{Target: id, Verdict: kernel.Approve})
	rig.Must(t, err)
	if standings := must(bot.List(t.Context())); standings[0].Resolution != kernel.Pending {
		t.Errorf("after its author's approval the proposal is %s", standings[0].Resolution)
	}
	p.Run("--agent", "codex", "review", "--target", id, "--verdict", "rejected").Want(0)
	if standings := must(bot.List(t.Context())); standings[0].Resolution != kernel.Rejected {
		t.Errorf("after a rejection the proposal is %s", standings[0].Resolution)
	}
	entry, signer, err := bot.Entry(id)
	if err != nil || signer.Status != kernel.Trusted || !strings.Contains(entry.SuggestedDiff, "+limit 3\n") {
		t.Errorf("Entry gives %+v, %+v, %v", entry, signer, err)
	}
}

func TestAProgramGetsTheToolsRefusals(t *testing.T) {
	t.Parallel()
	bot := open(t, rig.New(t), "bot")
	for code, proposal := range map[string]project.Proposal{
		"invalid-argument":      {To: "codex", Title: "Retry"},
		"ledger-malformed-diff": {To: "codex", Title: "Retry", Rationale: "Why", Diff: "--- a/a\n+++ b/a\n@@ -1,3 +1,3 @@\n-one\n"},
		"ledger-empty-diff":     {To: "codex", Title: "Retry", Rationale: "Why", GitDiff: "worktree"},
		"secret-detected":       {To: "codex", Title: "Retry", Rationale: "Use postgres://app:" + "x7Kq2mZp9vRt4@db/app"},
	} {
		if _, err := bot.Propose(t.Context(), proposal); !fault.Is(err, code) {
			t.Errorf("%+v gives %v, want %s", proposal, err, code)
		}
	}
	if standings := must(bot.List(t.Context())); len(standings) != 0 {
		t.Errorf("refused proposals were saved: %+v", standings)
	}
	if _, _, err := bot.Entry("ldg-0123456789abcdef"); !fault.Is(err, fault.NotFound) {
		t.Errorf("an unknown id gives %v", err)
	}
	if _, err := project.Open(project.Options{Dir: t.TempDir()}); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("opening with no agent gives %v", err)
	}
}
