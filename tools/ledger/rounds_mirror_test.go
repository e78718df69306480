package ledger_test

import (
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

func TestThreeRoundsBetweenHomes(t *testing.T) {
	alice, bob, _ := twoHomes(t)
	threeRounds(alice, bob, "bob", syncAll)
	alice.wantRecords("landing", 0)
}

func TestOnlyTheAuthorSupersedesOrWithdraws(t *testing.T) {
	alice, bob, _ := twoHomes(t)
	id := alice.offerLimit(9, rig.Args{"to": "bob"}).Get("id")
	syncAll(alice, bob)
	bob.agent.Call("ledger_withdraw", rig.Args{"id": id}).Refused("ledger-not-author")
	bob.wantRecords("withdrawal", 0)
	bob.offerLimit(3, rig.Args{"revises": id}).Want("suggestion", "true")
	bob.Git("restore", "limit")
	question := bob.tryLand(id).Refused("human-required").Get("question")

	alice.agent.Call("ledger_withdraw", rig.Args{"id": id}).OK()
	syncAll(alice, bob)
	bob.agent.Call("ask", rig.Args{"id": question, "wait": 0}).Want("status", "deny", "by", "system")
	bob.tryLand(id).Refused("ledger-withdrawn")
}

func TestARevisionGoesWhereItsParentGoes(t *testing.T) {
	alice, _, mirror := twoHomes(t)
	private := alice.offerLimit(9, rig.Args{"title": "Private"}).Get("id")
	stays := alice.offerLimit(8, rig.Args{"revises": private, "to": "bob"})
	rig.Contains(t, stays.Get("notes"), "stays in this project")
	alice.agent.Call("ledger_withdraw", rig.Args{"id": stays.Get("id")}).OK()
	public := alice.offerLimit(7, rig.Args{"to": "bob", "depends_on": []string{private}})
	rig.Contains(t, public.Get("notes"), "remote send "+private)
	leaves := alice.offerLimit(6, rig.Args{"revises": public.Get("id"), "to": "codex"}).Get("id")
	kept := alice.offerLimit(5, rig.Args{"to": "bob"}).Get("id")
	alice.offerLimit(4, rig.Args{"revises": kept})
	alice.Run("remote", "keep", kept).Want(0)
	syncAll(alice)
	files := mirror.Git("ls-tree", "-r", "--name-only", "main")
	rig.Contains(t, files, public.Get("id"), leaves)
	if len(strings.Fields(files)) != 2 {
		t.Errorf("the mirror has\n%s", files)
	}
	alice.Run("remote", "send", private).Want(0)
	rig.Contains(t, mirror.Git("ls-tree", "-r", "--name-only", "main"), private, stays.Get("id"), "records/")
}

func TestARevisionGoesOnlyToTheMirrorThatBroughtItsParent(t *testing.T) {
	alice, bob, team := twoHomes(t)
	other := newMirror("other", bob.Project)
	theirs := alice.offerLimit(9, rig.Args{"to": "bob"}).Get("id")
	syncAll(alice, bob)
	first := bob.offerLimit(8, rig.Args{"revises": theirs}).Get("id")
	second := bob.offerLimit(7, rig.Args{"revises": first}).Get("id")
	review := bob.judge(first, "rejected", "Too many.").Get("id")
	record := bob.agent.Call("ledger_withdraw", rig.Args{"id": second}).OK().Get("record")
	public := bob.offerLimit(6, rig.Args{"to": "carol"}).Get("id")
	wantOnOther := func(ids ...string) {
		t.Helper()
		files := other.Git("ls-tree", "-r", "--name-only", "main")
		rig.Contains(t, files, ids...)
		if len(strings.Fields(files)) != len(ids) {
			t.Errorf("the other mirror has\n%s", files)
		}
	}
	bob.agent.Call("ledger_sync", nil).OK().Want("unsent", "[]")
	rig.Contains(t, team.Git("ls-tree", "-r", "--name-only", "main"), first, second, review, record, public)
	wantOnOther(public)

	bob.Run("remote", "remove", "team").Want(0)
	syncAll(bob)
	wantOnOther(public)
	bob.Run("remote", "send", first).Want(0)
	wantOnOther(public, first, second, review, record)
}

func TestARevisionFromAnotherMirrorIsEvidenceOnceCommitted(t *testing.T) {
	t.Parallel()
	p, origin := governed(t)
	outsider := rig.New(t)
	outsider.Git("config", "user.email", "bob@example.com")
	newMirror("team", p, outsider)
	theirs := proposeNewFile(outsider, "first", "--to", "app").Get("id")
	outsider.Run("sync").Want(0)
	p.Run("sync").Want(0)
	revision := proposeNewFile(p, "second", "--revises", theirs).Get("id")
	p.Run("review", "--agent", "codex", "--target", revision, "--verdict", "approved").Want(0)
	p.Run("sync").Want(0, "team: sent 2", "@origin: sent 0")
	p.Run("land", "--commit", revision).Want(0)
	p.Git("push", "-q", "origin", "main")
	p.Run("sync").Want(0, "@origin: sent 2")
	teammate(origin, "ci").Run("audit", "HEAD~..HEAD").Want(0, "codex")
}

func TestNoEntryIsHandedOnToARecipientThatHasSinceWorkedHere(t *testing.T) {
	t.Parallel()
	p := rig.New(t)
	ana, ben := p.Serve("codex", "--agent", "ana"), p.Serve("codex", "--agent", "ben")
	for _, round := range []struct {
		to     string
		byHand bool
	}{{"ben", false}, {"bob/app", true}} {
		args := rig.Args{"to": round.to, "title": "T", "rationale": "R", "diff": rig.AddFile("a", round.to)}
		first := ana.Call("ledger_propose", args).Want("entry.to", round.to).Get("id")
		review := ben.Call("ledger_review", rig.Args{"target": first, "verdict": "rejected", "findings": []string{"F"}}).OK()
		args["revises"] = first
		for _, minted := range []rig.JSON{review, ana.Call("ledger_propose", args).OK()} {
			if (minted.At("entry").Raw != nil) != round.byHand || strings.Contains(minted.Get("notes"), "Pass the entry on") != round.byHand {
				t.Errorf("to %s: %s", round.to, minted)
			}
		}
	}
}
