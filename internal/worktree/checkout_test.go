//go:build unix

package worktree_test

import (
	"maps"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/worktree"
)

// landAsCheckedOut lands a commit with the settings, as a patch and as a commit, and holds the files to git's own checkout.
func landAsCheckedOut(t *testing.T, before, after files, settings ...string) {
	t.Helper()
	p := newRepo(t, before)
	p.become(after)
	p.commit()
	commit, c := p.git("rev-parse", "HEAD"), p.capture("HEAD^!")
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		p.git("config", key, value)
	}
	checkOut := func(commit string) files {
		p.become(nil)
		p.git("reset", "-q", "--hard", commit)
		return read(t, p.Root)
	}
	want := checkOut("HEAD")
	checkOut(c.Base)
	for again := range 2 {
		plan, err := p.landPatch(p.parse(c.Diff, c.Base))
		if err != nil || again == 1 && len(plan.Changes) > 0 {
			t.Fatalf("landing %d changed %q: %v", again+1, plan.Files(), err)
		}
		p.expect(want)
	}

	checkOut(c.Base)
	trees := p.trees()
	m := rig.Value(trees.Merge(t.Context(), c.Base, p.parse(c.Diff, c.Base)))
	rig.Must(t, trees.Advance(t.Context(), worktree.Advance{
		Move: worktree.Move{Parent: c.Base}, Changes: m.Changes, Begin: func() (string, error) { return commit, nil }, Done: func() {},
	}))
	p.expect(want)
}

func TestNewFilesGetTheLineEndingsOfACheckout(t *testing.T) {
	before := files{".gitattributes": "*.bat eol=crlf\n*.txt text\n*.sh eol=lf\n*.raw -text\n", "was-empty.bat": ""}
	after := maps.Clone(before)
	for _, name := range []string{"a.bat", "d/b.bat", "was-empty.bat", "a.txt", "a.sh", "a.raw", "other"} {
		after[name] = name + "\n2\n"
	}
	landAsCheckedOut(t, before, after)
	t.Run("settings and new rules", func(t *testing.T) {
		rig.Long(t)
		after["d/.gitattributes"], after["d/new.cmd"] = "*.cmd eol=crlf\n", "1\n"
		for _, setting := range []string{"core.eol=crlf", "core.autocrlf=yes", "core.autocrlf=input"} {
			landAsCheckedOut(t, before, after, setting)
		}
	})
}

func TestLinksArePlainFilesWhereGitHasThemSo(t *testing.T) {
	landAsCheckedOut(t,
		files{"changed": "->a", "gone": "->bb", "moved": "->a long target", "to-file": "->d", "to-link": "text\n"},
		files{"changed": "->e", "new": "->f", "there": "->a long target", "to-file": "other text\n", "to-link": "->g"},
		"core.symlinks=false")
}

func TestASuppliedDiffIsRepairedFromHead(t *testing.T) {
	p := newRepo(t, files{"d/odd\nname": "a\n", "d/sub/f": "x:a\n"})
	p.write(files{"d/sub/f": "x:b\n"})
	c, err := worktree.Repair(t.Context(), p.Root, "*** Begin Patch\n*** Update File: "+p.Root+"/d/sub/f\n-a\n+b\n*** End Patch\n"+
		`--- "a/d/odd\nname"`+"\n"+`+++ "b/d/odd\nname"`+"\n@@\n-a\n+b\n")
	rig.Must(t, err)
	if c.Base != p.git("rev-parse", "HEAD") {
		t.Errorf("the base is %q, with the notes %q", c.Base, c.Notes)
	}
	p.write(files{"d/sub/f": "x:a\n", ".git/repaired": c.Diff})
	p.git("apply", ".git/repaired")
	p.expect(files{"d/odd\nname": "b\n", "d/sub/f": "x:b\n"})

	if c, err := worktree.Repair(t.Context(), p.Root, create("d")); err != nil || !strings.Contains(strings.Join(c.Notes, ""), "is a folder") {
		t.Errorf("a file in a folder's place: %q, %v", c.Notes, err)
	}
}
