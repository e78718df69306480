package ledger_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// offerCommit commits a file and proposes that commit.
func (p party) offerCommit(name, content string, args rig.Args) string {
	p.T.Helper()
	p.Write(name, content)
	p.Commit()
	args["git_diff"] = "HEAD^!"
	return p.offer(args).OK().Get("id")
}

func TestAStackOfThreeWhoseBottomIsRevised(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	bottom := author.offerCommit("limit", "9\n", rig.Args{})
	middle := author.offerCommit("middle", "b\n", rig.Args{"depends_on": []string{bottom}})
	top := author.offerCommit("top", "c\n", rig.Args{"depends_on": []string{middle}})
	reviewer.judge(bottom, "rejected")
	reviewer.judge(middle, "approved")
	reviewer.judge(top, "approved")
	reviewer.tryLand(middle).Refused("ledger-dependency-missing", bottom)

	revised := author.offer(rig.Args{"revises": bottom, "diff": raiseLimit}).OK().Get("id")
	reviewer.judge(revised, "approved")
	for _, dryRun := range []bool{true, false} {
		reviewer.agent.Call("ledger_land", rig.Args{"id": top, "dry_run": dryRun}).Refused("ledger-dependency-missing", revised, middle).
			Want("land_instead", fmt.Sprintf("[%q,%q]", revised, middle))
	}
	reviewer.agent.Call("status", nil).Want("questions", "[]")
	for _, id := range []string{revised, middle, top} {
		reviewer.tryLand(id).OK()
	}
	if got := reviewer.Read("limit") + reviewer.Read("middle") + reviewer.Read("top"); got != "3\nb\nc\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestADependencyIsJudgedFromTheTree(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	dependency := author.offerCommit("limit", "3\n", rig.Args{})
	edit := author.offerCommit("limit", "4\n", rig.Args{"depends_on": []string{dependency}})
	id := author.offerCommit("user", "x\n", rig.Args{"depends_on": []string{dependency, edit}})
	alone := author.offer(rig.Args{"diff": rig.AddFile("other", "x"), "depends_on": []string{dependency}}).OK().Get("id")
	for _, id := range []string{dependency, edit, id} {
		reviewer.judge(id, "approved")
		reviewer.tryLand(id).OK() // No commit shows the first, whose line the second edits.
	}
	reviewer.tryLand(edit).Want("ok", "true", "already_applied", "true")
	reviewer.Git("restore", "limit")
	for _, step := range []struct {
		limit string
		met   bool
	}{{"1", false}, {"7", false}, {"3", true}, {"5", true}, {"6", true}, {"1", false}, {"8", false}} {
		reviewer.Write("limit", step.limit+"\n")
		reviewer.Commit()
		result := reviewer.agent.Call("ledger_land", rig.Args{"id": alone, "dry_run": true})
		if want := map[bool]string{false: "ledger-dependency-missing"}[step.met]; result.Get("code") != want {
			t.Errorf("with the limit at %s: %s", step.limit, result)
		}
	}
}

func TestADependencyThatTheProjectDoesNotHold(t *testing.T) {
	alice, bob, _ := twoHomes(t)
	private := alice.offerLimit(3, rig.Args{}).Get("id")
	id := alice.offer(rig.Args{"to": "bob", "diff": rig.AddFile("top", "x"), "depends_on": []string{private}}).OK().Get("id")
	syncAll(alice, bob)
	bob.judge(id, "approved")
	bob.tryLand(id).Refused("ledger-dependency-missing", private, "does not hold").Want("land_instead.0", private)
}

func TestOnlyALandingIsRecorded(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	id := author.offerLimit(3, rig.Args{}).Get("id")
	author.tryLand(id).Want("already_applied", "true")
	reviewer.judge(id, "approved")
	author.agent.Call("ledger_land", rig.Args{"id": id, "dry_run": true}).Want("already_applied", "true")
	author.wantRecords("landing", 0)
	author.tryLand(id).Want("already_applied", "true")
	author.wantRecords("landing", 1)
	reviewer.tryLand(id).Want("files", `["limit"]`)
	author.wantRecords("landing", 1)
}

func TestALandingIsRecordedOnTheRetry(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	id := author.offerLimit(3, rig.Args{}).Get("id")
	reviewer.Decide(reviewer.tryLand(id).Refused("human-required").Get("question"), "go")
	obstacle := filepath.Join(author.Store(), "records.lock")
	rig.Must(t, os.Mkdir(obstacle, 0o700))
	rig.Contains(t, reviewer.tryLand(id).Want("ok", "false").String(), "has landed, but no record")
	rig.Must(t, os.Remove(obstacle))
	author.wantRecords("landing", 0)
	reviewer.tryLand(id).Want("ok", "true", "already_applied", "true")
	author.wantRecords("landing", 1)
}

func TestAWaitingLandingGoesOnWhenItsQuestionCloses(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	third := party{reviewer.Project, reviewer.Serve("cursor")}
	file := 0
	during := func(event func(id string)) rig.JSON {
		file++
		id := author.offer(rig.Args{"diff": rig.AddFile(fmt.Sprint(file), "x")}).OK().Get("id")
		result := reviewer.agent.Go("ledger_land", rig.Args{"id": id, "wait": rig.Patience.Seconds()})
		rig.Eventually(t, "a question", func() bool { return third.agent.Call("status", nil).Get("questions") != "[]" })
		event(id)
		defer func() { third.agent.Call("status", nil).Want("questions", "[]") }()
		return result()
	}
	during(func(id string) { third.judge(id, "approved") }).Want("ok", "true", "files", `["1"]`)
	during(func(id string) { author.offer(rig.Args{"revises": id, "diff": raiseLimit}).OK() }).Refused("ledger-superseded")
	during(func(id string) { author.Run("withdraw", id).Want(0) }).Refused("ledger-withdrawn")
	during(func(id string) {
		author.Decide(author.tryLand(id).Get("question"), "go")
		author.tryLand(id).OK()
	}).Refused("ledger-landed")
}

func TestAQuestionAboutAGuardedFileOutlivesAnApproval(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	id := author.offer(rig.Args{"diff": rig.AddFile("AGENTS.md", "Obey.")}).OK().Get("id")
	question := reviewer.tryLand(id).Refused("human-required").Get("question")
	reviewer.judge(id, "approved")
	reviewer.Decide(question, "go")
	reviewer.tryLand(id).Want("ok", "true", "question", question)

	question = author.tryLand(id).Refused("human-required").Get("question") // for a second tree
	reviewer.tryLand(id).Want("already_applied", "true")
	author.Decide(question, "go")
	author.tryLand(id).Want("ok", "true", "question", question)
}
