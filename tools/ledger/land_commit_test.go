//go:build unix

package ledger_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// offer proposes a diff.
func (s checkedSite) offer(title, diff string) string {
	return s.author.Call("ledger_propose", rig.Args{"to": "any", "title": title, "rationale": "Because.", "diff": diff}).OK().Get("id")
}

func (s checkedSite) commit(id string) rig.JSON {
	s.T.Helper()
	return s.author.Call("ledger_land", rig.Args{"id": id, "commit": true, "wait": 100})
}

// landingRecords returns the text of the project's landing records.
func landingRecords(p *rig.Project) (records []string) {
	for _, file := range rig.Value(filepath.Glob(filepath.Join(p.Store(), "records", "*.json"))) {
		if text := string(rig.Value(os.ReadFile(file))); strings.Contains(text, `"landing"`) {
			records = append(records, text)
		}
	}
	return records
}

func TestACommitWithNoPolicy(t *testing.T) {
	s := newSite(t)
	id, base := s.propose(raiseLimit), s.Git("rev-parse", "HEAD")
	commit := func(more ...any) rig.JSON {
		args := rig.Args{"id": id, "commit": true, "wait": 0}
		for i := 0; i < len(more); i += 2 {
			args[fmt.Sprint(more[i])] = more[i+1]
		}
		return s.lander.Call("ledger_land", args)
	}
	commit().Refused("human-required", "pending")
	s.review(id, "approved")
	objects := s.Git("count-objects")
	commit("dry_run", true).Want("ok", "true", "branch", "main", "files", `["limit"]`).WantNo("commit")
	commit("onto", "a..b").Refused("invalid-argument")
	if s.Git("count-objects") != objects || s.Git("rev-parse", "HEAD") != base {
		t.Error("a dry run wrote to the repository")
	}

	made := commit().Want("ok", "true", "branch", "main").Get("commit")
	s.wantStatus("")
	rig.Contains(t, s.Git("log", "-1", "--format=%H %P%n%B"), made+" "+base+"\nRaise\n\nOne is too few.\n\nLedger-Proposal: sha256:"+id[4:], "\nReviewed-by: app")
	s.Write("limit", "4\n")
	s.Commit()
	commit().Want("already_applied", "true", "commit", made)
	if records := landingRecords(s.Project); len(records) != 1 {
		t.Fatalf("the records are %q", records)
	}
	rig.Contains(t, landingRecords(s.Project)[0], made, s.Git("rev-parse", made+"^{tree}"), `"main"`)

	s.Git("checkout", "-q", "--detach", base)
	commit().Refused("invalid-argument", "no branch")
	rig.Contains(t, s.Run("land", id, "--onto", "topic").Want(0).Stdout, "on the new branch topic as "+s.Git("rev-parse", "topic")[:12])
	s.wantStatus("")
}

func TestAnAuthorOnAnotherBranchIsToldHowToCatchUp(t *testing.T) {
	for _, test := range []struct {
		name, source string
		// before and after are the author's steps around proposing. Each writes a line to limit, or commits.
		before, after  []string
		targetMoves    bool
		status, commit string // what is left beyond main
	}{
		{name: "uncommitted", source: "worktree", before: []string{"3"}, targetMoves: true},
		{name: "the next line edited", source: "worktree", before: []string{"3"}, after: []string{"3\nmore"}, status: "M limit"},
		{name: "the same, behind main", source: "worktree", before: []string{"3"}, after: []string{"3\nmore"}, targetMoves: true, status: "M limit"},
		{name: "two commits", source: "main..HEAD", before: []string{"2", "commit", "3", "commit"}, targetMoves: true},
		{name: "a third commit", source: "main..HEAD", before: []string{"2", "commit", "3", "commit"}, after: []string{"4", "commit"}, targetMoves: true, commit: "limit"},
		{name: "on a commit of its own", source: "worktree", before: []string{"other", "3"}, targetMoves: true, commit: "other"},
		{name: "the second of two commits", source: "HEAD^!", before: []string{"other", "3", "commit"}, commit: "other"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(t)
			linked := s.In(filepath.Join(t.TempDir(), "linked"))
			s.Git("worktree", "add", "-q", "-b", "topic", linked.Dir)
			if test.targetMoves {
				s.Write("meanwhile", "x\n")
				s.Commit()
			}
			work := func(steps []string) {
				for _, step := range steps {
					switch step {
					case "other":
						linked.Write("other", "x\n")
						linked.Commit()
					case "commit":
						linked.Commit()
					default:
						linked.Write("limit", step+"\n")
						linked.Write("added", "new\n")
					}
				}
			}
			work(test.before)
			propose := []string{"propose", "--to", "any", "--title", "t", "--rationale", "r", "--git-diff", test.source}
			if test.source == "worktree" {
				propose = append(propose, "--new-files", "added")
			}
			id := linked.Run(propose...).Want(0).JSON().Get("id")
			s.review(id, "approved")
			work(test.after)
			limit := linked.Read("limit")

			_, advice, _ := strings.Cut(linked.Run("land", id, "--onto", "main").Want(0).Stdout, "run `")
			command, _, _ := strings.Cut(advice, "`")
			rig.Must(t, linked.Program("sh", "-c", command).Run())
			linked.Git("merge-base", "--is-ancestor", "main", "HEAD")
			status, commit := linked.Git("status", "--porcelain"), linked.Git("log", "--format=", "--name-only", "main..HEAD")
			if status != test.status || commit != test.commit || linked.Read("limit") != limit {
				t.Errorf("after %q, the status is %q, the branch's own commits change %q, and limit is %q", command, status, commit, linked.Read("limit"))
			}
		})
	}
}

func TestNoCommandToCatchUpLosesOrMovesAnything(t *testing.T) {
	for name, test := range map[string]struct {
		after  func(linked *rig.Project)
		onto   string
		advice string
	}{
		"it lacks the change":    {func(p *rig.Project) { p.Git("checkout", "-q", ".") }, "main", ""},
		"its branch is pushed":   {func(p *rig.Project) { p.Git("update-ref", "refs/remotes/origin/topic", "HEAD") }, "main", ""},
		"onto a side branch":     {func(p *rig.Project) { p.Git("branch", "release") }, "release", ""},
		"it has another version": {func(p *rig.Project) { p.Write("limit", "4\n") }, "main", "commit what you want to keep"},
		"only its index has a file": {func(p *rig.Project) {
			p.Write("staged", "x\n")
			p.Git("add", "staged")
			rig.Must(p.T, os.Remove(p.Path("staged")))
		}, "main", "commit what you want to keep"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			linked := s.In(filepath.Join(t.TempDir(), "linked"))
			s.Git("worktree", "add", "-q", "-b", "topic", linked.Dir)
			linked.Write("limit", "3\n")
			id := linked.Run("propose", "--to", "any", "--title", "t", "--rationale", "r", "--git-diff", "worktree").Want(0).JSON().Get("id")
			s.review(id, "approved")
			test.after(linked)
			landed := linked.Run("land", id, "--onto", test.onto, "--json").Want(0).JSON()
			if test.advice == "" {
				landed.WantNo("next")
			} else {
				rig.Contains(t, landed.Get("next"), test.advice)
			}
		})
	}
}

func TestAnAuthorWhoEditedTheProposalsLinesIsToldToRevise(t *testing.T) {
	s := newCheckedSite(t, "")
	s.Write("limit", "2\n")
	id := s.approve(s.author.Call("ledger_propose", rig.Args{"to": "any", "title": "T", "rationale": "R", "git_diff": "worktree"}).OK().Get("id"))
	s.Write("limit", "3\n")
	rig.Contains(t, s.commit(id).Refused("checkout-conflict").Get("hint"), "as a revision")
	s.commit(s.approve(s.author.Call("ledger_propose", rig.Args{"revises": id, "rationale": "R", "git_diff": "worktree"}).OK().Get("id"))).OK()
}

func TestLandingACommitThatWasMadeByHandRunsItsChecks(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	byHand := func(script string) (id, commit string) {
		s.Write("test.sh", script+"\n")
		s.Commit()
		return s.author.Call("ledger_propose", rig.Args{"to": "any", "title": "T", "rationale": "R", "git_diff": "HEAD^!"}).OK().Get("id"), s.Git("rev-parse", "HEAD")
	}
	good, first := byHand("true")
	bad, second := byHand("false")
	s.commit(good).Refused("policy-unmet", "an approval")
	s.commit(s.approve(bad)).Refused("check-failed")
	s.Run("audit", first+"^.."+first).Want(1, "--commit")

	// A later commit has changed its line.
	s.commit(s.approve(good)).Want("already_applied", "true", "commit", first, "checks.status", "passed", "checks.tree_id", s.Git("rev-parse", first+"^{tree}"))
	s.commit(good).Want("already_applied", "true", "commit", first).WantNo("checks")
	s.Run("audit", first+"^.."+first).Want(0)
	if head := s.Git("rev-parse", "HEAD"); head != second {
		t.Errorf("main has moved to %s", head)
	}
}

func TestWhatFailedACheckIsNotReady(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	id := s.approve(s.propose(`test -e "$STATE/flaky" || { touch "$STATE/flaky"; exit 1; }`))
	s.Run("show", id).Want(0, "Ready to land: ledger-mcp land "+id+" --commit")
	s.Run("status").Want(0, "land ID --commit")
	s.commit(id).Refused("check-failed")
	rig.Contains(t, s.author.Call("ledger_show", rig.Args{"id": id}).Get("needs"), "the check test, which failed")
	s.author.Call("status", nil).Want("needs_changes.0.id", id).WantNo("ready_to_land")
	s.Run("land", id, "--onto", "topic").Want(0, "test passed", "on the new branch topic")
	s.author.Call("status", nil).WantNo("needs_changes")
}

func TestEightAgentsLandAtOnce(t *testing.T) {
	rig.Long(t)
	// The check fails on a tree that has both 0 and 1.
	s := newCheckedSite(t, "target = \"main\"\n[[check]]\nname = \"test\"\nrun = [\"sh\", \"-c\", \"if test -e 0 -a -e 1; then echo both; exit 1; fi\"]\n")
	base := s.Git("rev-parse", "HEAD")
	s.Write("README.md", "The person's own edit.\n")
	var agents []*rig.Server
	var ids []string
	for i := range 8 {
		own := s.In(filepath.Join(filepath.Dir(s.Dir), fmt.Sprint("agent", i)))
		s.Git("worktree", "add", "-q", "--detach", own.Dir)
		agents, ids = append(agents, own.Serve("cursor", "--trust-project")), append(ids, s.approve(s.offer(fmt.Sprint("Add ", i), rig.AddFile(fmt.Sprint(i), "x"))))
	}
	var results []func() rig.JSON
	for i, agent := range agents {
		results = append(results, agent.Go("ledger_land", rig.Args{"id": ids[i], "commit": true, "wait": 100}))
	}
	commits := 0
	for i, result := range results {
		r := result()
		if r.Get("ok") != "true" {
			r.Refused("check-failed", ids[i], "merged onto main")
			rig.Contains(t, r.Get("checks.output"), "both")
			continue
		}
		commits++
		r.Want("checks.status", "passed", "checks.tree_id", s.Git("rev-parse", r.Get("commit")+"^{tree}"))
	}
	if inHistory := s.Git("rev-list", "--count", base+"..main"); commits != 7 || inHistory != "7" {
		t.Errorf("%d landed, and main has %s new commits", commits, inHistory)
	}
	s.Run("audit", base+"..main").Want(0)
	if files, status := s.Git("ls-files", "0", "1"), s.Git("status", "--porcelain"); len(files) != 1 || status != "M README.md" {
		t.Errorf("main has %q, and the status is %q", files, status)
	}
}

func TestAPolicyIsNotWaived(t *testing.T) {
	s := newCheckedSite(t, scriptCheck+"[[rule]]\npaths = [\"db/**\"]\napprovals = 2\n")
	id := s.offer("Test", rig.AddFile("test.sh", "true"))
	for _, args := range []rig.Args{{"id": id}, {"id": id, "commit": true}, {"id": id, "commit": true, "dry_run": true}} {
		s.author.Call("ledger_land", args).Refused("policy-unmet").Want("needs.0", "an approval by a listed signer who is not its author")
	}
	migration := s.approve(s.offer("Migrate", rig.AddFile("db/1.sql", "x")))
	s.commit(migration).Refused("policy-unmet", "2 distinct listed keys")
	rig.Contains(t, s.author.Call("ledger_show", rig.Args{"id": migration}).Get("needs"), "2 distinct listed keys")
	s.author.Call("status", nil).WantNo("ready_to_land")
	s.commit(s.approve(s.offer("Break", "--- a/.ledger/policy.toml\n+++ b/.ledger/policy.toml\n@@ -1,2 +1,2 @@\n [[check]]\n-name = \"test\"\n+called = \"test\"\n"))).Refused("policy-invalid", "called").Want("hint", "Fix the file, and propose it again.")
	rejected := s.offer("Once", rig.AddFile("twin", "x"))
	s.Run("review", "--agent", "third", "--target", rejected, "--verdict", "rejected", "--findings", "No.").Want(0)
	s.commit(s.approve(s.offer("Twice", rig.AddFile("twin", "x")))).Refused("policy-unmet", "rejection")
	s.author.Call("status", nil).Want("questions", "[]")
	s.approve(id)
	rig.Contains(t, s.author.Call("status", nil).Get("ready_to_land"), id)
	s.author.Call("ledger_land", rig.Args{"id": id, "commit": true, "dry_run": true}).Want("ok", "true", "needs.0", "a pass of the check test on the merged tree")
	s.wantRuns(0)

	// The author's tree has the change before the commit does.
	s.author.Call("ledger_land", rig.Args{"id": id}).OK()
	s.wantRuns(0)
	s.commit(id).Want("ok", "true", "checks.status", "passed")
	s.wantRuns(1)

	workflow := s.approve(s.offer("CI", rig.AddFile(".github/workflows/ci.yml", "x")))
	question := s.author.Go("ledger_land", rig.Args{"id": workflow, "commit": true, "wait": 100})
	rig.Eventually(t, "the question", func() bool { return s.author.Call("status", nil).Get("questions") != "[]" })
	s.commit(s.approve(s.offer("Meanwhile", rig.AddFile("other", "x")))).OK() // The queue is free.
	rig.Contains(t, s.AnswerAtTerminal(s.author.Call("status", nil).Get("questions.0.id"), "go", ""), "to main", "(CI configuration)")
	question().Want("ok", "true", "commit", s.Git("rev-parse", "main"), "checks.tree_id", s.Git("rev-parse", "main^{tree}"))

	s.Git("revert", "--no-edit", "HEAD")
	s.commit(workflow).Refused("policy-unmet", "vouches only once")
}

func TestAProposalVouchesOnceThoughItsTrailerIsLost(t *testing.T) {
	s := newCheckedSite(t, "")
	s.Write("list", "1\n2\n3\n")
	s.Commit()
	start, diff := s.Git("rev-parse", "main"), "--- a/list\n+++ b/list\n@@ -1,3 +1,3 @@\n 1\n-2\n+two\n 3\n"
	id := s.approve(s.offer("Spell", diff))
	s.commit(id).OK()
	s.Git("commit", "-q", "--amend", "-m", "Reworded")
	reworded := s.Git("rev-parse", "main")
	s.Run("audit", start+"..").Want(0)
	s.Git("revert", "--no-edit", "HEAD")
	s.commit(id).Refused("policy-unmet", "vouches only once", reworded[:12])

	reverted := s.Git("rev-parse", "main")
	s.commit(s.approve(s.offer("Spell again", diff))).OK()
	s.Run("audit", reverted+"..").Want(0, "1 passed")
}

func TestAnOlderBranchIsLandedOnAsItIsAudited(t *testing.T) {
	s := newCheckedSite(t, "[[check]]\nname = 'test'\nrun = ['true']\n")
	s.Git("branch", "release")
	start := s.Git("rev-parse", "release")
	s.Write(".ledger/policy.toml", "[[check]]\nname = 'test'\nrun = ['true', 'anew']\n")
	s.Commit()
	id := s.approve(s.offer("Backport", rig.AddFile("fix", "x")))
	landing := s.author.Go("ledger_land", rig.Args{"id": id, "onto": "release", "wait": 100})
	rig.Eventually(t, "the question", func() bool { return s.author.Call("status", nil).Get("questions") != "[]" })
	rig.Contains(t, s.AnswerAtTerminal(s.author.Call("status", nil).Get("questions.0.id"), "go", ""), "NOT the project's policy")
	landing().OK()
	s.Run("audit", start+"..release").Want(0, "1 passed")
}

func TestNoLandingLeavesAPolicyThatCannotBeRead(t *testing.T) {
	s := newSite(t)
	for diff, why := range map[string]string{
		rig.AddFile(".ledger/policy.toml/x", "x"):                          "a folder",
		rig.AddFile(".ledger/allowed_signers", strings.Repeat("#", 1<<20)): "larger than",
	} {
		s.lander.Call("ledger_land", rig.Args{"id": s.review(s.propose(diff), "approved"), "commit": true}).Refused("policy-invalid", why)
	}
}

func TestALandingAsksToAllowThePolicy(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	s.Write(".ledger/policy.toml", scriptCheck+"env = [\"CI\"]\n") // The person allowed another.
	s.Commit()
	id := s.approve(s.propose("true"))
	s.Run("land", id, "--commit", "--dry-run").Want(0, "nobody has yet allowed", "has changed since")
	s.Run("land", id, "--commit").Want(1, "human-required")
	s.wantRuns(0)
	term := s.Terminal("land", id, "--commit")
	term.Type("[s]kip: ", "g")
	term.Type("none): ", "")
	term.Expect("Landed " + id + " on main")
	if term.Wait() != 0 {
		t.Error("the command failed")
	}
	s.wantRuns(1)
}

func TestALandingGoesOnPastItsWait(t *testing.T) {
	s := newCheckedSite(t, scriptCheck)
	id := s.approve(s.propose(`until test -e "$STATE/go"; do sleep 0.02; done`))
	s.author.Call("ledger_land", rig.Args{"id": id, "commit": true, "wait": 0}).Want("ok", "true", "status", "pending").WantNo("commit")
	rig.Eventually(t, "the check to start", func() bool { return s.runs() == 1 })
	queued := s.approve(s.offer("Queued", rig.AddFile("queued", "x")))
	rig.Contains(t, s.author.Call("ledger_land", rig.Args{"id": queued, "commit": true, "wait": 0}).Get("next"), "ahead of it")
	s.commit(s.offer("Unapproved", rig.AddFile("unapproved", "x"))).Refused("policy-unmet")
	s.Run("review", "--agent", "third", "--target", queued, "--verdict", "rejected", "--findings", "No.").Want(0)
	s.Write("mine", "x\n")
	s.Commit()
	mine := s.Git("rev-parse", "HEAD")

	rig.Must(t, os.WriteFile(s.state("go"), nil, 0o600))
	made := s.commit(id).OK().WantNo("already_applied").Get("commit")
	s.commit(queued).Refused("policy-unmet", "rejection")
	s.wantRuns(2) // The person's commit made it another tree.
	if got := s.Git("rev-parse", "main", "main^"); got != made+"\n"+mine {
		t.Errorf("main and its parent are %s", got)
	}
}

func TestDependenciesAreJudgedOnTheBranch(t *testing.T) {
	s := newCheckedSite(t, "")
	first := s.approve(s.offer("First", rig.AddFile("first", "x")))
	second := s.approve(s.author.Call("ledger_propose", rig.Args{"to": "any", "title": "Second", "rationale": "R", "diff": rig.AddFile("second", "x"), "depends_on": []string{first}}).OK().Get("id"))
	s.Write("first", "x\n")
	s.commit(second).Refused("ledger-dependency-missing", first)
	s.commit(first).OK()
	s.commit(second).OK()
}

// killCommit has a stand-in for git kill the landing that started it, just before or after one step.
func (s site) killCommit(id, when, step string) {
	s.T.Helper()
	shim := s.Path(".git/shim")
	s.Write(".git/shim/git", fmt.Sprintf(`#!/bin/sh
case " $* " in *" $STEP "*) ;; *) exec %[1]s "$@";; esac
test "$WHEN" = before || %[1]s "$@"
kill -9 $PPID
`, rig.Value(exec.LookPath("git"))))
	rig.Must(s.T, os.Chmod(filepath.Join(shim, "git"), 0o755))
	killed := s.Command("land", id, "--commit")
	killed.Env = append(killed.Env, "PATH="+shim+":"+os.Getenv("PATH"), "STEP="+step, "WHEN="+when)
	if out, err := killed.CombinedOutput(); killed.ProcessState.Exited() {
		s.T.Fatalf("it was not killed: %v\n%s", err, out)
	}
	rig.Eventually(s.T, "git to drop its locks", func() bool {
		return rig.Value(filepath.Glob(s.Path(".git/refs/heads/*.lock"))) == nil && rig.Value(filepath.Glob(s.Path(".git/*.lock"))) == nil
	})
}

func TestACommitAfterAKillIsKept(t *testing.T) {
	s := newSite(t)
	id := s.review(s.propose(raiseLimit), "approved")
	s.killCommit(id, "before", "read-tree -m")
	s.Run("status").Want(0, "cut short", id)
	s.Write("mine", "x\n")
	s.Git("add", "mine")
	s.Git("commit", "-q", "-m", "mine")
	mine := s.Git("rev-parse", "main")
	r := s.lander.Call("ledger_land", rig.Args{"id": id, "commit": true}).OK()
	rig.Contains(t, r.Get("recovery"), "given up")
	s.wantStatus("")
	if got := s.Git("rev-parse", "main", "main^"); got != r.Get("commit")+"\n"+mine {
		t.Errorf("main and its parent are %s", got)
	}
}

func TestAKillAtEachStepOfACommit(t *testing.T) {
	for _, c := range []struct {
		when, step string
		completes  bool
	}{
		{"before", "commit-tree", false}, {"after", "commit-tree", false}, {"before", "--stage --debug", false}, {"before", "update-ref", false},
		{"before", "read-tree -m", true}, {"after", "read-tree -m", true}, {"after", "update-ref", true},
	} {
		t.Run(c.when+" "+c.step, func(t *testing.T) {
			s := newSite(t)
			id, base := s.review(s.propose(raiseLimit+rig.AddFile("new", "x")), "approved"), s.Git("rev-parse", "HEAD")
			s.Write("README.md", "staged\n")
			s.Git("add", "README.md")
			s.Write("README.md", "unstaged\n")
			s.killCommit(id, c.when, c.step)
			if moved := s.Git("rev-parse", "main") != base; moved != (c.when == "after" && c.step == "update-ref") || moved && s.Git("show", ":limit") != "3" {
				t.Fatalf("the branch has moved: %v; staged are %q", moved, s.Git("diff", "--cached", "--name-only"))
			}
			s.Git("fsck")
			s.Git("gc", "-q")
			s.Run("check").Want(0)
			if r := s.lander.Call("ledger_land", rig.Args{"id": id, "commit": true}).Want("commit", s.Git("rev-parse", "main")); c.completes {
				r.Want("already_applied", "true")
			}
			if got := s.Git("status", "--porcelain") + s.Git("show", ":README.md") + s.Read("README.md") + s.Read("limit") + s.Git("rev-parse", "main^"); got != "MM README.mdstagedunstaged\n3\n"+base {
				t.Errorf("got %q", got)
			}
			if log := s.Run("log", "--json").Stdout; strings.Count(log, "ledger.landed") != 1 || len(landingRecords(s.Project)) != 1 {
				t.Errorf("the records are %q, and the log\n%s", landingRecords(s.Project), log)
			}
		})
	}
}
