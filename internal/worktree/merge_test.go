//go:build unix

package worktree_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// numbered returns twenty lines, with each pair of arguments a line and what replaces it.
func numbered(replacements ...string) string {
	var text strings.Builder
	for i := range 20 {
		fmt.Fprintf(&text, "line %02d\n", i+1)
	}
	return strings.NewReplacer(replacements...).Replace(text.String())
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// Versions of one file: the proposal's, and edits three lines away and on the same line.
var (
	original = numbered()
	proposed = numbered("line 10", "ten")
	nearby   = numbered("line 13", "thirteen")
	both     = numbered("line 10", "ten", "line 13", "thirteen")
	rival    = numbered("line 10", "TEN")
)

// save writes files and commits all changes.
func (p project) save(content files) {
	p.t.Helper()
	p.write(content)
	p.commit()
}

func (p project) parse(diff, base string) *patch.Patch {
	p.t.Helper()
	parsed, err := patch.Parse(diff)
	rig.Must(p.t, err)
	parsed.Base = base
	return parsed
}

// propose returns the patch from HEAD to content, and leaves the files as HEAD has them.
func (p project) propose(content files) *patch.Patch {
	p.t.Helper()
	p.become(content)
	p.git("add", "-Af")
	c := p.capture("staged")
	p.git("reset", "-q", "--hard")
	return p.parse(c.Diff, c.Base)
}

func (p project) landPatch(parsed *patch.Patch) (worktree.Plan, error) {
	return p.Land(p.t.Context(), parsed, func(worktree.Plan) (worktree.Receipt, error) { return worktree.Receipt{}, nil })
}

// expectMerge lands a patch, checks the files and which were merged, and then finds it already there.
func (p project) expectMerge(parsed *patch.Patch, want files, merged string) {
	p.t.Helper()
	plan, err := p.landPatch(parsed)
	if got := strings.Join(plan.Merged, " "); err != nil || got != merged {
		p.t.Fatalf("merged %q, %v; want %q", got, err, merged)
	}
	p.expect(want)
	if plan, err := p.landPatch(parsed); err != nil || len(plan.Changes) > 0 {
		p.t.Fatalf("a second landing changes %q, %v", plan.Files(), err)
	}
}

// expectConflict checks that a patch is refused for these conflicts, and that nothing is written.
func (p project) expectConflict(parsed *patch.Patch, want string) {
	p.t.Helper()
	before := read(p.t, p.Root)
	_, err := p.landPatch(parsed)
	if e, ok := errors.AsType[*worktree.ConflictError](err); !ok || !fault.Is(err, patch.Drifted) || fmt.Sprint(e.Conflicts) != "["+want+"]" {
		p.t.Fatalf("got %v, want the conflicts %s", err, want)
	}
	p.expect(before)
}

func TestAChangedFileIsMerged(t *testing.T) {
	for name, c := range map[string]struct {
		base, theirs, ours, want files
		merged                   string
	}{
		"edit nearby":       {files{"f": original, "g": "1\n"}, files{"f": proposed, "g": "2\n"}, files{"f": nearby, "g": "1\n"}, files{"f": both, "g": "2\n"}, "f"},
		"partly there":      {files{"f": original, "g": "1\n"}, files{"f": proposed, "g": "2\n"}, files{"f": both, "g": "1\n"}, files{"f": both, "g": "2\n"}, ""},
		"mode here":         {files{"f": original}, files{"f": proposed}, files{"f": "x:" + original}, files{"f": "x:" + proposed}, "f"},
		"mode there":        {files{"f": original}, files{"f": "x:" + original}, files{"f": nearby}, files{"f": "x:" + nearby}, "f"},
		"renamed here":      {files{"f": original}, files{"f": proposed}, files{"d/\"g\n": nearby}, files{"d/\"g\n": both}, "d/\"g\n"},
		"renamed there":     {files{"f": original}, files{"g": proposed}, files{"f": nearby}, files{"g": both}, "g"},
		"binary and link":   {files{"f": original, "b": "\x00a", "l": "->a"}, files{"f": proposed, "b": "\x00b", "l": "->b"}, files{"f": nearby, "b": "\x00a", "l": "->a"}, files{"f": both, "b": "\x00b", "l": "->b"}, "f"},
		"one of two moved":  {files{"d/a": "a\n", "d/b": "b\n"}, files{"e/a": "a\n", "d/b": "b\n"}, files{"d/a": "a\n", "d/b": "b\n", "d/c": "c\n"}, files{"e/a": "a\n", "d/b": "b\n", "d/c": "c\n"}, ""},
		"CRLF in the store": {files{"f": crlf(original)}, files{"f": crlf(proposed)}, files{"f": crlf(nearby)}, files{"f": crlf(both)}, "f"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepo(t, c.base)
			parsed := p.propose(c.theirs)
			p.become(c.ours)
			p.git("add", "-A")
			gitDir := read(t, filepath.Join(p.Root, ".git"))
			p.expectMerge(parsed, c.want, c.merged)
			if !maps.Equal(read(t, filepath.Join(p.Root, ".git")), gitDir) {
				t.Error(".git changed")
			}
		})
	}
}

func TestAConflictWritesNothing(t *testing.T) {
	const moved = " (its name, folder or kind changed on one side)"
	for name, c := range map[string]struct {
		base, theirs, ours files
		want               string
	}{
		"same line": {files{"f": original}, files{"f": proposed, "new": "1\n"}, files{"f": rival}, "f:10 (changed on both sides)"},
		"lines as they are now": {
			files{"f": original}, files{"f": numbered("line 02", "a\nb\nc", "line 10", "ten", "line 18", "e")},
			files{"f": numbered("line 06\n", "", "line 10", "T\nE\nN", "line 18\n", "")},
			"f:9-11 (changed on both sides) f:18 (changed on both sides)",
		},
		"added twice":    {files{}, files{"f": "a\n"}, files{"f": "b\n"}, "f:1 (added on both sides)"},
		"deleted here":   {files{"f": original}, files{"f": proposed}, files{}, "f (deleted here, changed by the proposal)"},
		"deleted there":  {files{"f": original}, files{}, files{"f": "x:" + original}, "f (changed here, deleted by the proposal)"},
		"binary":         {files{"f": "\x00a"}, files{"f": "\x00b"}, files{"f": "\x00c"}, "f (changed on both sides)"},
		"now a folder":   {files{"f": original}, files{"f": proposed}, files{"f/g": "a\n"}, "f (deleted here, changed by the proposal)"},
		"folder renamed": {files{"d/f": original}, files{"d/f": original, "d/new": "1\n"}, files{"e/f": original}, "e/new" + moved},
		"now CRLF":       {files{"f": original}, files{"f": proposed}, files{"f": crlf(original)}, "f:1-20 (changed on both sides)"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepo(t, c.base)
			parsed := p.propose(c.theirs)
			p.become(c.ours)
			p.commit()
			p.expectConflict(parsed, c.want)
		})
	}
}

func TestSettingsHideNoConflictAndRunNothing(t *testing.T) {
	const attributes = "f merge=union\ng merge=mine\n"
	p := newRepo(t, files{".gitattributes": attributes, "f": original, "g": original, "h": original})
	parsed := p.propose(files{".gitattributes": attributes + "h merge=union\n", "f": proposed, "g": proposed, "d/h": proposed})
	p.save(files{"f": rival, "g": rival, "h": rival})
	ran := filepath.Join(t.TempDir(), "ran")
	p.write(files{".git/info/attributes": "* merge=union\n", ".git/hooks/post-index-change": "x:#!/bin/sh\ntouch " + ran + "\n"})
	for key, value := range map[string]string{"merge.default": "union", "merge.mine.driver": "touch " + ran, "merge.renames": "false", "core.fsmonitor": "touch " + ran} {
		p.git("config", key, value)
		p.git("config", "--global", key, value)
	}
	p.expectConflict(parsed, "d/h:10 (changed on both sides) f:10 (changed on both sides) g:10 (changed on both sides)")
	if _, err := os.Stat(ran); err == nil {
		t.Error("a hook or driver ran")
	}
}

func TestARenameIsFollowedToTheFileAsItIsNow(t *testing.T) {
	p := newRepo(t, files{"notes.md": original})
	parsed := p.propose(files{"notes.md": proposed})
	p.git("mv", "notes.md", "AGENTS.md")
	p.save(files{"AGENTS.md": rival})
	p.write(files{"AGENTS.md": nearby})
	plan, err := p.Plan(t.Context(), parsed)
	if err != nil || fmt.Sprint(plan.Files(), plan.Guarded) != "[AGENTS.md] [AGENTS.md (agent instructions)]" {
		t.Errorf("changes %q, guards %q, %v", plan.Files(), plan.Guarded, err)
	}
	p.expectMerge(parsed, files{"AGENTS.md": both}, "AGENTS.md")
}

func TestMergingInOtherKindsOfCheckout(t *testing.T) {
	t.Run("CRLF", func(t *testing.T) {
		p := newRepo(t, files{"f": original, "g": original, "gone": "1\n"})
		parsed := p.propose(files{"f": proposed, "g": proposed})
		p.git("config", "core.autocrlf", "true")
		p.write(files{"f": crlf(nearby), "g": crlf(original), "gone": "1\r\n"})
		p.expectMerge(parsed, files{"f": crlf(both), "g": crlf(proposed)}, "f")
	})
	t.Run("no execute bits", func(t *testing.T) {
		p := newRepo(t, files{"f": original})
		parsed := p.propose(files{})
		p.git("config", "core.fileMode", "false")
		p.write(files{"f": "x:" + original})
		p.expectMerge(parsed, files{}, "")
	})
	t.Run("SHA-256", func(t *testing.T) {
		p := newRepo(t, files{"f": original}, "--object-format=sha256")
		parsed := p.propose(files{"f": proposed})
		p.become(files{"g": nearby})
		p.commit()
		p.expectMerge(parsed, files{"g": both}, "g")
	})
	t.Run("sparse", func(t *testing.T) {
		p := newRepo(t, files{"in/f": "1\n", "out/f": "2\n"})
		parsed := p.propose(files{"in/f": "1\n"})
		p.git("sparse-checkout", "set", "in")
		if _, err := p.landPatch(parsed); !fault.Is(err, patch.Drifted) {
			t.Errorf("deleting a file that is not checked out: %v", err)
		}
	})

	far := numbered("line 20", "twenty")
	origin := newRepo(t, files{"f": original})
	parsed := origin.propose(files{"f": proposed})
	origin.save(files{"f": far})
	origin.git("config", "uploadpack.allowFilter", "true")
	for _, flag := range []string{"--depth=1", "--filter=blob:none", "--filter=tree:0"} {
		t.Run("a clone with "+flag+" lacks the base", func(t *testing.T) {
			p := newFolder(t, nil)
			t.Setenv("GIT_NO_LAZY_FETCH", "0")
			p.git("config", "--global", "maintenance.auto", "false") // It would repack in the background.
			p.git("clone", "-q", flag, "file://"+origin.Root, ".")
			gitDir := read(t, filepath.Join(p.Root, ".git"))
			p.expectMerge(parsed, files{"f": numbered("line 10", "ten", "line 20", "twenty")}, "")
			if !maps.Equal(read(t, filepath.Join(p.Root, ".git")), gitDir) {
				t.Error("something was fetched")
			}
		})
	}
	t.Run("a shallow clone has the base", func(t *testing.T) {
		p := newFolder(t, nil)
		p.git("clone", "-q", "--depth=1", "file://"+origin.Root, ".")
		parsed := p.propose(files{"f": proposed})
		p.become(files{"g": nearby})
		p.commit()
		p.expectMerge(parsed, files{"g": both}, "g")
	})
	t.Run("no commit, or no repository", func(t *testing.T) {
		for _, p := range []project{newRepo(t, nil), newFolder(t, nil)} {
			p.write(files{"f": "moved\n" + original})
			p.expectMerge(parsed, files{"f": "moved\n" + proposed}, "")
		}
	})
}

func TestTheBaseAndTheIDsAreOnlyClaims(t *testing.T) {
	p := newRepo(t, files{"f": original, "old": "since removed\n", "d/kept": "1\n", "x": "x\n"})
	base := p.git("rev-parse", "HEAD")
	p.git("rm", "-q", "old")
	p.save(files{"f": nearby, "other": numbered("line 10", "ten", "line 01", "smuggled")})
	now := read(t, p.Root)
	const hunk = "--- a/f\n+++ b/f\n@@ -10,4 +10,4 @@\n-line 10\n+ten\n line 11\n line 12\n line 13\n"

	for name, parsed := range map[string]*patch.Patch{
		"a name for a base":           p.parse(hunk, "HEAD~1"),
		"a short id":                  p.parse(hunk, base[:12]),
		"an option":                   p.parse(hunk, "--output=written"),
		"a tree":                      p.parse(hunk, p.git("rev-parse", base+"^{tree}")),
		"other lines than stated":     p.parse(strings.Replace(hunk, "-10,4", "-9,4", 1), base),
		"a copy from the base alone":  p.parse("diff --git a/old b/new\ncopy from old\ncopy to new\n", base),
		"a file in place of a folder": p.parse(create("d")+"diff --git a/x b/e/x\nrename from x\nrename to e/x\n", base),
	} {
		if _, err := p.landPatch(parsed); !fault.Is(err, patch.Drifted) {
			t.Errorf("%s: %v", name, err)
		}
		p.expect(now)
	}
	index := "diff --git a/f b/f\nindex " + p.git("rev-parse", base+":f") + ".." + p.git("rev-parse", "HEAD:other") + " 100644\n"
	now["f"] = both
	p.expectMerge(p.parse(index+hunk, base), now, "f")
}

func TestASuppliedDiffHasABaseOnlyBeyondDoubt(t *testing.T) {
	p := newRepo(t, files{"f": "a\n", "twins": "a\n-\na\n", "moved": "0\na\n", "done": "b\n"})
	p.write(files{"f": "edited\n"})
	head := p.git("rev-parse", "HEAD")
	for diff, want := range map[string]string{
		edit("f", "b"): head, create("d/new"): head,
		edit("twins", "b"): "", edit("moved", "b"): "", edit("done", "b"): "", edit("absent", "b"): "", create("f"): "", create("../f"): "", "prose\n": "",
	} {
		if got, err := worktree.Repair(t.Context(), p.Root, diff); err != nil || got.Base != want {
			t.Errorf("%q: got %q, %v", diff, got, err)
		}
	}
	for _, other := range []project{newRepo(t, nil), newFolder(t, nil)} {
		if got, err := worktree.Repair(t.Context(), other.Root, create("new")); err != nil || got.Base != "" {
			t.Errorf("with no commit: %q, %v", got, err)
		}
	}
}

func TestUnchangedFilesLandWithoutAskingGitForTheBase(t *testing.T) {
	p := newRepo(t, files{"d/f": original, "gone": "1\n"})
	parsed := p.propose(files{"d/f": proposed, "d/new": "2\n"})
	program, err := exec.LookPath("git")
	rig.Must(t, err)
	spy := project{worktree.Project{Root: t.TempDir()}, t}
	spy.write(files{"git": fmt.Sprintf("x:#!/bin/sh\necho \"$*\" >>%q/calls\nexec %q \"$@\"\n", spy.Root, program)})
	t.Setenv("PATH", spy.Root)
	_, err = p.Plan(t.Context(), parsed)
	rig.Must(t, err)
	if calls := read(t, spy.Root)["calls"]; strings.Count(calls, "\n") != 3 || !strings.Contains(calls, "--git-path hooks") {
		t.Errorf("git ran for more than the hooks folder and the new file's line endings:\n%s", calls)
	}
}
