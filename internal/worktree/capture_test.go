//go:build unix

package worktree_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

func touched(t *testing.T, c worktree.Captured) string {
	t.Helper()
	p, err := patch.Parse(c.Diff)
	rig.Must(t, err)
	return strings.Join(p.Files(), " ")
}

func leftOut(c worktree.Captured) string {
	var all []string
	for _, l := range c.LeftOut {
		all = append(all, l.String())
	}
	return strings.Join(all, ", ")
}

func TestCaptureTakesWhatWasAskedFor(t *testing.T) {
	p := newRepo(t, files{"staged": "1\n", "d/edited": "2\n", "d/*": "3\n", ".gitignore": "ignored\n"})
	p.git("branch", "side")
	p.write(files{"on-main": "4\n"})
	p.commit()
	p.git("switch", "-q", "side")
	p.write(files{"on-side": "5\n"})
	p.commit()
	p.write(files{"staged": "6\n"})
	p.git("add", "staged")
	p.write(files{"d/edited": "7\n", "d/*": "8\n", "d/new": "9\n", "ignored": "10\n"})
	gitDir := read(t, filepath.Join(p.Root, ".git"))

	const uncommitted = "d/* (not committed), d/edited (not committed), staged (not committed), d/new (untracked)"
	for _, c := range []struct{ source, names, added, want, base, left, note string }{
		{"worktree", "", "", "d/* d/edited staged", "HEAD", "d/new (untracked)", ""},
		{"worktree", "", "d/new", "d/* d/edited d/new staged", "HEAD", "", ""},
		{"worktree", "./d/", "", "d/* d/edited", "HEAD", "staged (not in files), d/new (untracked)", ""},
		{"worktree", "d/* d/new .gitignore", "", "d/* d/new", "HEAD", "d/edited (not in files), staged (not in files)", ": .gitignore."},
		{"worktree", "staged", "d/new", "d/new staged", "HEAD", "d/* (not in files), d/edited (not in files)", ""},
		{"staged", "", "", "staged", "HEAD", "d/* (not staged), d/edited (not staged), d/new (untracked)", ""},
		{"staged", "", "d/new", "d/new staged", "HEAD", "d/* (not staged), d/edited (not staged)", ""},
		{"main..side", "", "", "on-side", "main~1", uncommitted, ""},
		{"main...", "", "", "on-side", "main~1", uncommitted, ""},
		{"side..main", "", "", "on-main", "main~1", "", ""},
		{"main^!", "", "", "on-main", "main~1", "", ""},
		{"main~1^!", "d", "", "d/* d/edited", "", ".gitignore (not in files), staged (not in files)", ""},
	} {
		got, err := worktree.Capture(t.Context(), p.Root, worktree.Selection{Source: c.source, Files: strings.Fields(c.names), NewFiles: strings.Fields(c.added)})
		rig.Must(t, err)
		if c.base != "" {
			c.base = p.git("rev-parse", c.base)
		}
		notes := strings.Join(got.Notes, "")
		if touched(t, got) != c.want || got.Base != c.base || leftOut(got) != c.left || !strings.HasSuffix(notes, c.note) || (notes == "") != (c.note == "") {
			t.Errorf("%s %s %s: touches %q from %q, leaves out %q, notes %q", c.source, c.names, c.added, touched(t, got), got.Base, leftOut(got), notes)
		}
	}
	if !maps.Equal(read(t, filepath.Join(p.Root, ".git")), gitDir) {
		t.Error("capturing changed .git")
	}
}

func TestAFolderAddsOnlyItsUntrackedFiles(t *testing.T) {
	p := newRepo(t, files{"f": "1\n", "ex/tracked": "1\n", ".gitignore": ".env\n"})
	p.git("worktree", "add", "-q", "--detach", "ex/tree")
	p.write(files{"f": "2\n", "ex/tracked": "2\n", "ex/a": "3\n", "ex/deep/b": "4\n", "ex/.env": "5\n", "extra": "6\n", "private/.env": "7\n"})
	s := worktree.Selection{Source: "worktree", Files: []string{"f"}, NewFiles: []string{"ex/", "ex/deep"}, NewFolders: true}
	c := rig.Value(worktree.Capture(t.Context(), p.Root, s))
	if touched(t, c) != "ex/a ex/deep/b f" || leftOut(c) != "ex/tracked (not in files), ex/tree (nested worktree or repository), extra (untracked)" {
		t.Errorf("touches %q, leaves out %q", touched(t, c), leftOut(c))
	}
	rig.Contains(t, strings.Join(c.Notes, ""), "(2): ex/a, ex/deep/b.")
	for name, allowed := range map[string]bool{".": true, "private": true, "ex/tree": true, "ex": false} {
		s.NewFiles, s.NewFolders = []string{name}, allowed
		if _, err := worktree.Capture(t.Context(), p.Root, s); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCaptureRefuses(t *testing.T) {
	p := newRepo(t, files{"f": "1\n"})
	for source, code := range map[string]string{
		"worktree": patch.Empty, "HEAD": fault.InvalidArgument, "nowhere..HEAD": fault.InvalidArgument,
		"--output=written..HEAD": fault.InvalidArgument, "HEAD..--output=written": fault.InvalidArgument, "--output=written^!": fault.InvalidArgument,
	} {
		if _, err := worktree.Capture(t.Context(), p.Root, worktree.Selection{Source: source}); !fault.Is(err, code) {
			t.Errorf("%s: %v", source, err)
		}
	}
	if _, err := worktree.Capture(t.Context(), p.Root, worktree.Selection{Source: "worktree", Files: []string{"../x"}}); !fault.Is(err, paths.Unsafe) {
		t.Errorf("a file above the root: %v", err)
	}
	if _, err := worktree.Capture(t.Context(), p.Root, worktree.Selection{Source: "HEAD^!", Files: []string{"f", "mistyped"}}); !fault.Is(err, fault.NotFound) {
		t.Errorf("a name that stands for nothing: %v", err)
	}
	if _, err := worktree.Capture(t.Context(), t.TempDir(), worktree.Selection{Source: "worktree"}); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("no repository: %v", err)
	}
	p.expect(files{"f": "1\n"})
}

func TestOtherRepositoriesInsideAreLeftOut(t *testing.T) {
	library, p := newRepo(t, files{"f": "1\n"}), newRepo(t, files{"f": "1\n"})
	p.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.Root, "sub")
	p.git("config", "-f", ".gitmodules", "submodule.sub.ignore", "all")
	p.commit()
	p.git("worktree", "add", "-q", "--detach", "trees/fix")
	p.write(files{"f": "2\n", "sub/f": "2\n", "trees/fix/f": "3\n"})
	if c := p.capture("worktree"); touched(t, c) != "f" || leftOut(c) != "sub (submodule), trees/fix (nested worktree or repository)" {
		t.Errorf("got %q", c)
	}
	for _, s := range []worktree.Selection{
		{Source: "worktree", Files: []string{"trees/fix/f"}}, {Source: "worktree", NewFiles: []string{"trees/fix/f"}},
		{Source: "staged", NewFiles: []string{"sub/f"}}, {Source: "worktree", NewFiles: []string{"trees"}}, {Source: "HEAD^!", NewFiles: []string{"f"}},
	} {
		if c, err := worktree.Capture(t.Context(), p.Root, s); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%v: got %q, %v", s, c, err)
		}
	}
}

func TestARangeHoldsOnlyTheWorkThatItsStartLacks(t *testing.T) {
	p := newRepo(t, files{"f": "1\n"})
	p.git("branch", "topic")
	p.save(files{"early": "1\n"})
	p.git("switch", "-q", "topic")
	p.save(files{"mine": "1\n"})
	p.git("merge", "-q", "--no-edit", "main")
	p.git("switch", "-q", "main")
	p.save(files{"late": "1\n"})
	if c := p.capture("main..topic"); touched(t, c) != "mine" {
		t.Errorf("got %q", c)
	}
	p.git("merge", "-q", "--no-edit", "topic~1")
	if c, err := worktree.Capture(t.Context(), p.Root, worktree.Selection{Source: "main..topic"}); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("after a criss-cross merge: %q, %v", c, err)
	}
}

func TestGitSettingsChangeNothing(t *testing.T) {
	before := files{"é.txt": "func a\n\n1\n2\n3\n4\n5\n6\n7\n", "moved": "m\n", "z.bin": "\x00a"}
	after := files{"é.txt": "func a\n\n1\n2\n3\n4\n5 \n6\n7\n", "there": "m\n", "z.bin": "\x00b"}
	p := newRepo(t, before)
	p.become(after)
	want := p.capture("worktree", ".", "there").Diff

	p.write(files{".git/info/attributes": "*.txt -diff\n*.bin diff=hex\n", ".git/order": "z.bin\n", ".git/hooks/post-index-change": "x:#!/bin/sh\ntouch ran\n"})
	for key, value := range map[string]string{
		"diff.noprefix": "true", "diff.mnemonicPrefix": "true", "diff.context": "0", "diff.renames": "false", "diff.external": "false",
		"diff.suppressBlankEmpty": "true", "diff.orderFile": ".git/order", "diff.algorithm": "patience", "diff.hex.textconv": "od",
		"color.ui": "always", "core.quotePath": "false", "core.abbrev": "5", "core.compression": "0", "core.bigFileThreshold": "1",
		"core.splitIndex": "true", "core.autocrlf": "true", "core.safecrlf": "true", "apply.whitespace": "fix",
	} {
		p.git("config", key, value)
		p.git("config", "--global", key, value)
	}
	t.Setenv("GIT_DIFF_OPTS", "-u0")
	gitDir := read(t, filepath.Join(p.Root, ".git"))
	if got := p.capture("worktree", ".", "there").Diff; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	p.expect(after)
	p.become(before)
	p.landOnce(want)
	after["there"] = "m\r\n" // as git would check it out
	p.expect(after)
	if !maps.Equal(read(t, filepath.Join(p.Root, ".git")), gitDir) {
		t.Error(".git changed")
	}
}

func TestAFileThatGitStoresInAnotherFormIsRefused(t *testing.T) {
	p := newRepo(t, files{".gitattributes": "*.big filter=rot\n*.nb filter=strip\n*.ps1 working-tree-encoding=UTF-16\n"})
	for key, value := range map[string]string{"rot.clean": "tr a-z n-za-m", "rot.smudge": "tr a-z n-za-m", "strip.clean": "grep -v output", "strip.smudge": "cat"} {
		p.git("config", "filter."+key, value)
	}
	p.write(files{"a.big": "text\n", "a.ps1": "\xff\xfea\x00", "a.nb": "code\noutput\n"})
	for _, name := range []string{"a.big", "a.ps1"} {
		if _, err := worktree.Capture(t.Context(), p.Root, worktree.Selection{Source: "worktree", Files: []string{name}}); !fault.Is(err, patch.Unsupported) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if diff := p.capture("worktree", "a.nb").Diff; !strings.HasSuffix(diff, "@@\n+code\n") {
		t.Errorf("got %q", diff)
	}
}

func TestTextThatIsNotUTF8TravelsAsBinaryThatGitReads(t *testing.T) {
	before, after := files{"latin": "caf\xe9\n", "text": "a\n"}, files{"latin": "th\xe9\n", "text": "b\n"}
	p := newRepo(t, before)
	p.write(after)
	diff := p.capture("worktree").Diff
	if !utf8.ValidString(diff) || !strings.HasSuffix(diff, "-a\n+b\n") {
		t.Fatalf("the diff is %q", diff)
	}
	p.write(before)
	p.write(files{".git/p.diff": diff})
	p.git("apply", ".git/p.diff")
	p.expect(after)
}

func TestCaptureInOtherKindsOfRepository(t *testing.T) {
	t.Run("before the first commit, with SHA-256", func(t *testing.T) {
		p := newRepo(t, nil, "--object-format=sha256")
		p.write(files{"f": "\x00"})
		other := newFolder(t, nil)
		other.landOnce(p.capture("worktree", "f").Diff)
		other.expect(files{"f": "\x00"})
	})
	t.Run("linked work tree", func(t *testing.T) {
		p, linked := newRepo(t, files{"f": "1\n"}), filepath.Join(t.TempDir(), "linked")
		p.git("worktree", "add", "-q", linked)
		p.Root = linked
		rig.Must(t, os.Remove(filepath.Join(linked, "f")))
		if c := p.capture("worktree"); touched(t, c) != "f" {
			t.Errorf("got %q", c)
		}
	})
	t.Run("partial clone", func(t *testing.T) {
		origin := newRepo(t, files{"f": "1\n"})
		origin.git("config", "uploadpack.allowFilter", "true")
		p := newFolder(t, nil)
		t.Setenv("GIT_NO_LAZY_FETCH", "0")
		p.git("clone", "-q", "--no-checkout", "--filter=blob:none", "file://"+origin.Root, ".")
		if c := p.capture("HEAD^!"); !strings.HasSuffix(c.Diff, "+1\n") {
			t.Errorf("got %q", c)
		}
	})
	t.Run("shallow and partial clone", func(t *testing.T) {
		origin := newRepo(t, files{"f": "1\n", "g": "1\n"})
		origin.write(files{"f": "2\n"})
		origin.commit()
		origin.git("config", "uploadpack.allowFilter", "true")
		p := newFolder(t, nil)
		t.Setenv("GIT_NO_LAZY_FETCH", "0")
		p.git("clone", "-q", "--depth=1", "--filter=blob:none", "file://"+origin.Root, ".")
		if c := p.capture("HEAD^!"); touched(t, c) != "f" {
			t.Errorf("got %q", c)
		}
	})
	t.Run("grafted history", func(t *testing.T) {
		p := newRepo(t, files{"f": "1\n", "g": "1\n"})
		old := p.git("rev-parse", "HEAD")
		p.git("checkout", "-q", "--orphan", "imported")
		p.write(files{"f": "2\n"})
		p.commit()
		p.git("replace", "--graft", "HEAD", old)
		for _, source := range []string{"HEAD^!", "HEAD~..HEAD"} {
			if c := p.capture(source); touched(t, c) != "f" || c.Base != old {
				t.Errorf("%s gives %q", source, c)
			}
		}
	})
	t.Run("sparse checkout", func(t *testing.T) {
		p := newRepo(t, files{"in/f": "1\n", "out/absent": "1\n", "out/edited": "1\n"})
		p.git("sparse-checkout", "set", "in")
		p.write(files{"in/f": "2\n", "out/edited": "2\n"})
		if c := p.capture("worktree"); touched(t, c) != "in/f out/edited" {
			t.Errorf("got %q", c)
		}
	})
	t.Run("submodule", func(t *testing.T) {
		p := newRepo(t, files{"f": "1\n"})
		p.write(files{"f": "2\n"})
		p.git("add", "f")
		p.git("update-index", "--add", "--cacheinfo", "160000,"+p.git("rev-parse", "HEAD")+",sub")
		if c := p.capture("staged"); touched(t, c) != "f" || leftOut(c) != "sub (submodule)" {
			t.Errorf("got %q", c)
		}
	})
}
