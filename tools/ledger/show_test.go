package ledger_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// A pairing is an author and a reviewer in a project that has committed the files a.txt and b.txt of forty lines.
type pairing struct {
	*rig.Project
	author, reviewer *rig.Server
}

func newPairing(t *testing.T) pairing {
	t.Parallel()
	p := rig.New(t)
	p.Write("a.txt", fortyLines())
	p.Write("b.txt", fortyLines())
	p.Commit()
	return pairing{p, p.Serve("claude-code"), p.Serve("codex")}
}

// fortyLines returns "line 1" to "line 40", with some replaced: "line 5", "five" and so on.
func fortyLines(replacements ...string) string {
	var text string
	for n := 1; n <= 40; n++ {
		text += fmt.Sprintf("line %d\n", n)
	}
	for i := 0; i < len(replacements); i += 2 {
		text = strings.Replace(text, replacements[i]+"\n", replacements[i+1]+"\n", 1)
	}
	return text
}

// propose proposes files, and leaves the work tree as it was.
func (p pairing) propose(files map[string]string, more rig.Args) string {
	p.T.Helper()
	for name, content := range files {
		p.Write(name, content)
	}
	p.Git("add", "-A")
	args := rig.Args{"to": "codex", "title": "Change", "rationale": "Why", "git_diff": "staged"}
	maps.Copy(args, more)
	id := p.author.Call("ledger_propose", args).OK().Get("id")
	p.Git("reset", "-q", "--hard")
	return id
}

func (p pairing) reject(id string, findings ...string) rig.JSON {
	p.T.Helper()
	return p.reviewer.Call("ledger_review", rig.Args{"target": id, "verdict": "rejected", "findings": findings})
}

// elsewhere returns an agent in a repository with other commits, which holds the entries.
func (p pairing) elsewhere(ids ...string) (*rig.Project, *rig.Server) {
	other := p.Sibling("other")
	for _, id := range ids {
		other.Run("import", filepath.Join(p.Store(), "ledger", id+".json")).Want(0)
	}
	return other, other.Serve("cursor")
}

// changedLines returns the removed and added lines of a result's diff.
func changedLines(shown rig.JSON) string {
	var changed []string
	for line := range strings.SplitSeq(shown.OK().Get("diff"), "\n") {
		if strings.IndexAny(line, "+-") == 0 && !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") {
			changed = append(changed, line)
		}
	}
	return strings.Join(changed, "|")
}

func wantChanges(shown rig.JSON, want string) rig.JSON {
	shown.T.Helper()
	if got := changedLines(shown); got != want {
		shown.T.Fatalf("the diff has %q, want %q, in %s", got, want, shown)
	}
	return shown
}

func TestAReviewNamesRealLines(t *testing.T) {
	p := newPairing(t)
	id := p.propose(map[string]string{"a.txt": fortyLines("line 5", "five"), "my dir/new file.txt": "one\ntwo\n"}, nil)
	p.reject(id, "fine", "c.txt:1: x").Refused("invalid-argument", "findings[1]", "a.txt, my dir/new file.txt")
	p.reject(id, "a.txt:41: x").Refused("invalid-argument", "lines 1-40")
	p.reject(id, "my dir/new file.txt:2-1: x").Refused("invalid-argument", "lines 1-2")
	p.author.Call("ledger_show", rig.Args{"id": id}).Want("resolution", "pending")
	_, far := p.elsewhere(id)
	far.Call("ledger_review", rig.Args{"target": id, "verdict": "rejected", "findings": []string{"a.txt:30: x"}}).Refused("invalid-argument", "2-8", "base is not at hand")

	review := p.Run("review", "--target", id[:9], "--verdict", "rejected", "--findings", "TODO:1: x,y",
		"--finding", "a.txt:5: short, and wrong", "--finding", "a.txt:30-31: far").Want(0).JSON().Want("target", id).WantLen("findings", 4).Get("id")
	shown := p.author.Call("ledger_show", rig.Args{"id": id}).Want("state", "open", "reviews.0.lines.0.finding", "2", "reviews.0.lines.1.at", "a.txt:30-31")
	rig.Contains(t, shown.Get("reviews.0.lines.0.code"), "<untrusted", "5: five\n")
	rig.Contains(t, shown.Get("reviews.0.lines.1.code"), "30: line 30\n31: line 31\n")
	rig.Contains(t, shown.String()[:60], `"needs":["A new review`)
	p.Run("show", review).Want(0, "│ a.txt:5: short, and wrong\n      │ 5: five\n")
	p.Run("review", "--target", "1234", "--to", "app", "--verdict", "approved").Want(0).JSON().Want("target", "1234")
}

func TestFindingsFollowRevisions(t *testing.T) {
	p := newPairing(t)
	first := p.propose(map[string]string{"a.txt": fortyLines("line 5", "five", "line 20", "twenty\nextra"), "old.txt": "p\nq\nr\n"}, nil)
	review := p.reject(first, "a.txt:5: fix", "a.txt:20: keep", "a.txt:21: drop", "a.txt:36: far", "old.txt:2: name").OK().Get("id")
	second := p.propose(map[string]string{"a.txt": fortyLines("line 5", "FIVE\n5b", "line 20", "twenty"), "new.txt": "o\np\nq\nr\n"}, rig.Args{"revises": first})
	want := func(shown rig.JSON, far ...string) {
		t.Helper()
		shown.Want("revises", first, "earlier_reviews.0.of", first, "earlier_reviews.0.stands", "true").At("earlier_reviews.0.lines").Want(far...).Want(
			"0.status", "changed", "0.now", "a.txt:5-6", "1.status", "unchanged", "1.now", "a.txt:21", "2.status", "removed", "4.now", "new.txt:3")
	}
	want(p.reviewer.Call("ledger_show", rig.Args{"id": second}), "3.status", "unchanged", "3.now", "a.txt:36")
	_, far := p.elsewhere(first, review, second)
	want(far.Call("ledger_show", rig.Args{"id": second}), "3.status", "unknown")
	wantChanges(far.Call("ledger_show", rig.Args{"id": second, "since": "previous", "path": "a.txt"}), "-five|+FIVE|+5b|-extra").
		Want("since", first).WantLen("earlier_reviews.0.findings", 4).WantNo("notes")
	p.Run("show", second, "--since", "previous").Want(0, "To land: A new review", "still stands", "changed, now at a.txt:5-6", "│ -5: five", "│ +6: 5b", "Changes since "+first)

	sibling := p.propose(map[string]string{"a.txt": "other\n"}, rig.Args{"revises": first})
	p.reviewer.Call("ledger_show", rig.Args{"id": first}).Want("state", "superseded").WantLen("revisions", 2)
	rig.Contains(t, p.reject(first).OK().Get("notes"), "already superseded", second, sibling)
	p.reviewer.Call("ledger_show", rig.Args{"id": first, "since": "previous"}).Refused("invalid-argument", "revises no proposal")
	p.reviewer.Call("ledger_show", rig.Args{"id": first, "path": "b.txt"}).Refused("invalid-argument", "a.txt, old.txt")
}

func TestSinceLeavesOutARebase(t *testing.T) {
	p := newPairing(t)
	first := p.propose(map[string]string{"a.txt": fortyLines("line 20", "twenty"), "b.txt": fortyLines("line 9", "nine", "line 30", "thirty")}, nil)
	p.reject(first, "a.txt:20: louder").OK()
	upstream := []string{"line 1", "top\nline 1", "line 18", "upstream"}
	p.Write("a.txt", fortyLines(upstream...))
	p.Commit()
	a := fortyLines(append(upstream, "line 20", "TWENTY")...)
	second := p.propose(map[string]string{"a.txt": a, "b.txt": fortyLines("line 9", "nine", "line 30", "thirty")}, rig.Args{"revises": first})
	wantChanges(p.reviewer.Call("ledger_show", rig.Args{"id": second, "since": "previous"}), "-twenty|+TWENTY").
		Want("earlier_reviews.0.lines.0.now", "a.txt:21").WantNo("notes")

	_, far := p.elsewhere(first, second)
	shown := wantChanges(far.Call("ledger_show", rig.Args{"id": second, "since": "previous"}), "-line 20|+TWENTY")
	rig.Contains(t, shown.Get("notes"), "could not be put on one base", "whole change to: a.txt.")

	p.Write("b.txt", fortyLines("line 9", "theirs"))
	p.Commit()
	third := p.propose(map[string]string{"a.txt": a, "b.txt": fortyLines("line 9", "both", "line 30", "thirty")}, rig.Args{"revises": second})
	shown = wantChanges(p.reviewer.Call("ledger_show", rig.Args{"id": third, "since": first[:10]}), "-twenty|+TWENTY|-theirs|+both")
	rig.Contains(t, shown.Get("notes"), "conflicts", "from that base: b.txt:9.")

	p.Git("rm", "-q", "b.txt")
	p.Commit()
	fourth := p.propose(map[string]string{"a.txt": a, "b.txt": "anew\n"}, rig.Args{"revises": third})
	shown = wantChanges(p.reviewer.Call("ledger_show", rig.Args{"id": fourth, "since": first}), "-twenty|+TWENTY|+anew")
	rig.Contains(t, shown.Get("notes"), "conflicts", "Only the earlier revision changes: b.txt.")
}

func TestBinaryDataIsSummarisedAndCursorsKeepTheirDiff(t *testing.T) {
	p := newPairing(t)
	id := p.propose(map[string]string{"a.bin": "\x00\x01\x02", "long.txt": strings.Repeat("some words\n", 3000)}, nil)
	shown := p.reviewer.Call("ledger_show", rig.Args{"id": id, "path": "a.bin"}).WantNo("next_cursor")
	if diff := shown.Get("diff"); !strings.Contains(diff, "Binary files of 0 and 3 bytes differ") || strings.Contains(diff, "literal") {
		t.Errorf("the diff is %s", diff)
	}
	p.Run("apply", id).Want(0, "GIT binary patch")
	cursor := p.reviewer.Call("ledger_show", rig.Args{"id": id, "path": "long.txt"}).Get("next_cursor")
	p.reviewer.Call("ledger_show", rig.Args{"id": id, "cursor": cursor}).Refused("invalid-argument", "another since or path")
	rig.Contains(t, p.reviewer.Call("ledger_show", rig.Args{"id": id, "path": "long.txt", "cursor": cursor}).Get("diff"), "+some words")
}

func TestWaitEndsAtAVerdictNotYetGiven(t *testing.T) {
	p := newPairing(t)
	id := p.propose(map[string]string{"a.txt": "new\n"}, nil)
	long, brief := rig.Args{"id": id, "wait": 600}, rig.Args{"id": id, "wait": 0.05}
	waiting := p.author.Go("ledger_show", long)
	p.reject(id, "no").OK()
	waiting().Want("resolution", "rejected").WantNo("diff")
	for _, s := range []*rig.Server{p.Serve("claude-code"), p.reviewer} { // one was given it, and one wrote it
		rig.Contains(t, s.Call("ledger_show", brief).Get("notes.0"), "No new verdict yet")
	}
	p.Serve("cursor").Call("ledger_show", long).WantLen("reviews", 1)

	waiting = p.author.Go("ledger_show", long)
	p.Run("withdraw", id, "--from", p.reviewer.Call("ledger_show", rig.Args{"id": id}).Get("from")).Want(0)
	waiting().Want("state", "withdrawn")
}

func TestWaitEndsAtASync(t *testing.T) {
	t.Parallel()
	alice, bob := rig.New(t), rig.New(t)
	bob.Git("config", "user.email", "bob@example.com")
	newMirror("team", alice, bob)
	author := alice.Serve("claude-code")
	id := author.ProposeTo("bob", "Goes out").Get("id")
	alice.Run("sync").Want(0)
	waiting := author.Go("ledger_show", rig.Args{"id": id, "wait": 600})
	bob.Run("sync").Want(0)
	bob.Run("review", "--target", id, "--verdict", "rejected").Want(0)
	bob.Run("sync").Want(0)
	alice.Run("sync").Want(0)
	waiting().WantLen("reviews", 1)
}

// checkOut runs the command with a temporary folder of the test's own.
func checkOut(p *rig.Project, id string) *rig.Project {
	p.T.Helper()
	cmd, temp := p.Command("checkout", id), p.T.TempDir()
	cmd.Env = append(cmd.Env, "TMPDIR="+temp, "TMP="+temp)
	var log strings.Builder
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		p.T.Fatalf("%v: %s", err, &log)
	}
	return p.In(strings.TrimSpace(string(out)))
}

func TestCheckoutHasTheBaseTheDependenciesAndTheDiff(t *testing.T) {
	p := newPairing(t)
	bottom := p.propose(map[string]string{"a.txt": fortyLines("line 5", "five")}, nil)
	middle := p.author.Call("ledger_propose", rig.Args{"to": "codex", "title": "Middle", "rationale": "Why", "depends_on": []string{bottom},
		"diff": "--- a/a.txt\n+++ b/a.txt\n@@ -4,3 +4,3 @@\n line 4\n-five\n+FIVE\n line 6\n"}).OK().Get("id")
	top := p.propose(map[string]string{"new.txt": "new\n"}, rig.Args{"depends_on": []string{middle}})
	p.Write("b.txt", "later\n")
	p.Commit()
	p.Write("a.txt", "not committed\n")
	before := p.Git("count-objects") + p.Git("worktree", "list") + p.Git("status", "--short")

	there := checkOut(p.Project, top[:9])
	if there.Read("a.txt") != fortyLines("line 5", "FIVE") || there.Read("b.txt") != fortyLines() || there.Git("show", "--format=", "--name-only") != "new.txt" {
		t.Errorf("the checkout has\n%s", there.Git("log", "-p"))
	}
	there.Write("new.txt", "edited\n")
	if status := there.Git("status", "--short"); status != "M new.txt" {
		t.Errorf("its status is %q", status)
	}
	there.Git("-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qam", "An experiment")
	if after := p.Git("count-objects") + p.Git("worktree", "list") + p.Git("status", "--short"); after != before {
		t.Errorf("the project went from %s to %s", before, after)
	}

	other, far := p.elsewhere(bottom)
	far.Call("ledger_checkout", rig.Args{"id": bottom}).Refused("ledger-drift", "base is not at hand")
	other.Write("a.txt", "first\n"+fortyLines())
	other.Commit()
	if got := checkOut(other, bottom).Read("a.txt"); got != "first\n"+fortyLines("line 5", "five") {
		t.Errorf("on HEAD it has\n%s", got)
	}
}

func TestCheckoutWritesThroughNoLink(t *testing.T) {
	p := newPairing(t)
	outside := t.TempDir()
	link := "diff --git a/out b/out\nnew file mode 120000\n--- /dev/null\n+++ b/out\n@@ -0,0 +1 @@\n+" + outside + "\n\\ No newline at end of file\n"
	propose := func(diff string, dependsOn ...string) string {
		return p.author.Call("ledger_propose", rig.Args{"to": "codex", "title": "Link", "rationale": "Why", "diff": diff, "depends_on": dependsOn}).OK().Get("id")
	}
	p.reviewer.Call("ledger_checkout", rig.Args{"id": propose(link + rig.AddFile("out/x", "x"))}).Refused("unsafe-path")
	p.reviewer.Call("ledger_checkout", rig.Args{"id": propose(rig.AddFile("out/x", "x"), propose(link))}).Refused("ledger-drift")
	p.reviewer.Call("ledger_checkout", rig.Args{"id": propose(rig.AddFile(".git/hooks/post-checkout", "x"))}).Refused("unsafe-path")
	if left := rig.Value(os.ReadDir(outside)); len(left) > 0 {
		t.Errorf("outside there is %v", left)
	}
}
