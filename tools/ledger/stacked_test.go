package ledger_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
)

// offerTree proposes all that is not committed, with the named new files.
func (p party) offerTree(args rig.Args, newFiles ...string) rig.JSON {
	p.T.Helper()
	args["git_diff"], args["new_files"] = "worktree", append([]string{}, newFiles...)
	return p.offer(args)
}

func TestAChangeIsStackedOnOneThatIsNotCommitted(t *testing.T) {
	author, reviewer := twoWorktrees(t)
	files := []string{"notes", "logo"}
	author.Write("limit", "2\n")
	author.Write("notes", "first\n")
	author.Write("logo", "\x00\x01")
	bottom := author.offerTree(rig.Args{}, files...).OK().Get("id")
	author.offerTree(rig.Args{"depends_on": []string{bottom}}, files...).Refused("ledger-empty-diff", "depends_on")

	author.Write("limit", "3\n")
	author.Write("notes", "first\nsecond\n")
	stacked := author.offerTree(rig.Args{"depends_on": []string{bottom}}, files...)
	rig.Contains(t, stacked.Get("notes"), "leaves out", bottom)
	diff := savedEntry(stacked).Want("targetFiles", `["limit","notes"]`).Get("suggestedDiff")
	rig.Contains(t, diff, "-2\n+3\n", " first\n+second\n")

	// The bottom is revised, and the top follows it without being told.
	author.Write("limit", "2\n")
	author.Write("notes", "zeroth\nfirst\n")
	revised := author.offerTree(rig.Args{"revises": bottom}, files...).OK().Get("id")
	author.Write("limit", "3\n")
	author.Write("notes", "zeroth\nfirst\nsecond\n")
	top := author.offerTree(rig.Args{"revises": stacked.Get("id")}, files...).OK().Get("id")
	reviewer.agent.Call("ledger_show", rig.Args{"id": top}).Want("depends_on.0", revised)
	reviewer.agent.Call("ledger_checkout", rig.Args{"id": top}).OK().Want("with.0", revised)
	for _, id := range []string{revised, top} {
		reviewer.judge(id, "approved")
		author.agent.Call("ledger_land", rig.Args{"id": id, "onto": "stack"}).OK()
	}
	if limit, notes := author.Git("show", "stack:limit"), author.Git("show", "stack:notes"); limit != "3" || notes != "zeroth\nfirst\nsecond" {
		t.Errorf("the limit is %q, and the notes are %q", limit, notes)
	}
}

func TestADiffThatLacksItsDependencyDoesNotUndoIt(t *testing.T) {
	author, other := twoWorktrees(t)
	author.Write("limit", "1\nfirst\n")
	bottom := author.offerTree(rig.Args{}).OK().Get("id")
	for content, conflicts := range map[string]bool{"1\nsecond\n": true, "0\n1\n": false} {
		other.Write("limit", content)
		top := other.offerTree(rig.Args{"depends_on": []string{bottom}})
		if diff := savedEntry(top).Get("suggestedDiff"); strings.Contains(diff, "first") || strings.Contains(top.Get("notes"), "conflicts") != conflicts {
			t.Errorf("the notes are %s for the diff\n%s", top.Get("notes"), diff)
		}
	}
}

func TestAStackedChangeNeverSilentlyUndoesOrKeepsItsDependency(t *testing.T) {
	author, _ := twoWorktrees(t)
	lines := func(edits ...string) string {
		return strings.NewReplacer(edits...).Replace("a\nb\nc\nd\ne\nf\ng\nh\ni\n")
	}
	author.Write("text", lines())
	author.Commit()
	author.Write("text", lines("a", "a\n1\n2\n3", "e", "e\nfix"))
	bottom := author.offerTree(rig.Args{}).OK().Get("id")

	author.Write("text", lines("a", "a\n1\n2\n3", "i", "I"))
	top := author.offerTree(rig.Args{"depends_on": []string{bottom}})
	rig.Contains(t, top.Get("notes"), "landing will keep: text")
	if diff := savedEntry(top).Get("suggestedDiff"); strings.Contains(diff, "-fix") {
		t.Errorf("the diff undoes its dependency:\n%s", diff)
	}
	author.Write("text", lines("a", "a\n1\n2\n3", "e", "e\nbetter fix"))
	top = author.offerTree(rig.Args{"depends_on": []string{bottom}})
	rig.Contains(t, top.Get("notes"), "replaces lines of the dependencies in text")
	rig.Contains(t, savedEntry(top).Get("suggestedDiff"), "-fix\n+better fix\n")
}

func TestAChangeNextToItsDependencyReplacesNothing(t *testing.T) {
	author, _ := twoWorktrees(t)
	author.Write("text", "a\nb\nold\n")
	author.Commit()
	author.Write("text", "a\nb\n1\n2\n3\n")
	bottom := author.offerTree(rig.Args{}).OK().Get("id")
	for content, replaces := range map[string]bool{
		"a\nb\n1\n2\n3\nmore\n": false, "a\nB\n1\n2\n3\n": false, "a\nb\n1\nmore\n2\n3\n": false, "a\nb\n1\n2\n": true, "a\nb\n1\n2\n3\nold\n": true,
	} {
		author.Write("text", content)
		if notes := author.offerTree(rig.Args{"depends_on": []string{bottom}}).OK().Get("notes"); strings.Contains(notes, "replaces lines") != replaces {
			t.Errorf("for %q the notes are %s", content, notes)
		}
	}
}

func TestAChangeIsStackedOnALinkThatBecameAFile(t *testing.T) {
	author, _ := twoWorktrees(t)
	rig.Must(t, os.Symlink("limit", author.Path("was-link")))
	author.Commit()
	rig.Must(t, os.Remove(author.Path("was-link")))
	author.Write("was-link", "1\n2\n3\n")
	bottom := author.offerTree(rig.Args{}).OK().Get("id")
	author.Write("was-link", "1\n2\n3\nmore\n")
	if diff := savedEntry(author.offerTree(rig.Args{"depends_on": []string{bottom}})).Get("suggestedDiff"); strings.Count(diff, "\n+more") != 1 || strings.Contains(diff, "\n+1") {
		t.Errorf("the diff is\n%s", diff)
	}
}

func TestARevisionTakesNoUntrackedFileThatItsParentOnlyDeletesOrNames(t *testing.T) {
	author, _ := twoWorktrees(t)
	author.Write("local", "shared\n")
	author.Commit()
	author.Git("rm", "-q", "--cached", "local")
	deletes := author.offerTree(rig.Args{}).OK().Get("id")
	names := author.offer(rig.Args{"files": []string{"local"}}).OK().Get("id")
	author.Write("local", "shared\nprivate\n")
	for i, parent := range []string{deletes, names} {
		if diff := savedEntry(author.offerLimit(2+i, rig.Args{"revises": parent})).Get("suggestedDiff"); strings.Contains(diff, "private") {
			t.Errorf("the diff is\n%s", diff)
		}
	}
}

func TestARevisionKeepsItsAuthorsUntrackedFiles(t *testing.T) {
	author, other := twoWorktrees(t)
	for _, p := range []party{author, other} {
		p.Write("docs/notes", "first\n")
		p.Write("scratch", "mine\n")
	}
	first := author.offerTree(rig.Args{}, "docs/notes").OK().Get("id")
	savedEntry(author.offerLimit(2, rig.Args{"revises": first})).Want("targetFiles", `["docs/notes","limit"]`)
	savedEntry(author.offerLimit(3, rig.Args{"revises": first, "new_files": []string{}})).Want("targetFiles", `["limit"]`)
	savedEntry(other.offerLimit(4, rig.Args{"revises": first})).Want("targetFiles", `["limit"]`)
}

func TestAWorktreeThatIsBehindThePolicysTarget(t *testing.T) {
	t.Parallel()
	p, _ := governed(t)
	tree := p.In(filepath.Join(t.TempDir(), "second"))
	p.Git("worktree", "add", "-q", tree.Dir)
	author, behind := party{p, p.Serve("claude-code")}, party{tree, tree.Serve("codex")}
	p.Write("notes", "first\n")
	bottom := author.offerTree(rig.Args{}, "notes").OK().Get("id")
	p.Write("more", "second\n")
	top := author.offerTree(rig.Args{"depends_on": []string{bottom}}, "more").OK().Get("id")
	behind.judge(bottom, "approved")
	behind.judge(top, "approved")
	rig.Contains(t, behind.agent.Call("ledger_show", rig.Args{"id": top}).Get("needs"), "First, land "+bottom)
	author.agent.Call("ledger_land", rig.Args{"id": bottom, "commit": true}).OK()
	behind.agent.Call("ledger_show", rig.Args{"id": top}).Want("needs", "[]")

	for file, conflicts := range map[string]bool{"notes": true, "other": false} {
		tree.Write(file, "another\n")
		if notes := behind.offerTree(rig.Args{}, file).OK().Get("notes"); strings.Contains(notes, "conflicts with main") != conflicts {
			t.Errorf("the notes on %s are %s", file, notes)
		}
	}
}
