//go:build unix

package worktree_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

func TestEachRefusalLeavesTheTreeAsItWas(t *testing.T) {
	outside := t.TempDir()
	content := files{"good": "a\n", "other": "z\n", "d/f": "a\n", "in": "->d", "out": "->" + outside, "alias": "->d/f"}
	p := newRepo(t, content)
	for diff, code := range map[string]string{
		create("../escaped"):                    paths.Unsafe,
		create(outside + "/f"):                  paths.Unsafe,
		create(".git/hooks/pre-commit"):         paths.Unsafe,
		create("d/.GIT/config"):                 paths.Unsafe,
		create("out/f"):                         paths.Unsafe,
		edit("in/f", "b"):                       paths.Unsafe,
		edit("alias", "b"):                      paths.Unsafe,
		edit("other", "b"):                      patch.Drifted,
		create("d"):                             patch.Drifted,
		create("other/f"):                       patch.Drifted,
		create("short") + "+more\n":             patch.Malformed,
		"Binary files a and b differ\n":         patch.Unsupported,
		create("n/" + strings.Repeat("n", 300)): fault.IO,
	} {
		if _, err := p.land(edit("good", "b") + diff); err == nil || fault.From(err).Code != code {
			t.Errorf("%q: got %v, want %s", diff, err, code)
		}
		p.expect(content)
	}
	parsed, err := patch.Parse(edit("good", "b"))
	rig.Must(t, err)
	if _, err := p.Land(t.Context(), parsed, func(worktree.Plan) (worktree.Receipt, error) { return worktree.Receipt{}, fs.ErrPermission }); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("not allowed: %v", err)
	}
	p.expect(content)
	if leaked := read(t, outside); len(leaked) > 0 {
		t.Errorf("wrote %q outside", leaked)
	}
}

// From a subfolder, git apply skips the files above it and exits 0.
func TestLandingFromASubfolderSkipsNothing(t *testing.T) {
	p := newRepo(t, files{"top": "a\n", "sub/f": "a\n"})
	t.Chdir(filepath.Join(p.Root, "sub"))
	p.landOnce(edit("top", "b") + edit("sub/f", "b"))
	p.expect(files{"top": "b\n", "sub/f": "b\n"})
}

func TestPermissionsSurvive(t *testing.T) {
	p := newFolder(t, files{"private": "a\n", "from": "a\n", "script": "a\n"})
	for _, name := range []string{"private", "from", "script"} {
		rig.Must(t, os.Chmod(filepath.Join(p.Root, name), 0o600))
	}
	p.landOnce(edit("private", "b") + "diff --git a/from b/to\nrename from from\nrename to to\n" +
		"diff --git a/script b/script\nold mode 100644\nnew mode 100755\n")
	for name, want := range map[string]fs.FileMode{"private": 0o600, "to": 0o600, "script": 0o700} {
		if info, err := os.Stat(filepath.Join(p.Root, name)); err != nil || info.Mode() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestFilesThatAreGuardedOnlyInThisProject(t *testing.T) {
	p := newRepo(t, files{
		"CLAUDE.md": "->docs/rules.md", "docs/rules.md": "a\n", "AGENTS.md": "->docs/later.md", ".claude/skills": "->../skills", "lint.sh": "a\n",
		"scripts/git/pre-push": "->../../lint.sh", "scripts/git/post-merge": "->../../tools/later.sh", "scripts/git/pre-rebase": "->../../hop", "hop": "->end.sh",
	})
	rig.Must(t, os.Symlink(filepath.Join(p.Root, "docs/absolute.md"), filepath.Join(p.Root, "GEMINI.md")))
	p.git("config", "core.hooksPath", "scripts/git")
	p.Home = filepath.Join(p.Root, "keys")
	for diff, want := range map[string]string{
		edit("docs/rules.md", "b"):       "through the link CLAUDE.md",
		create("docs/later.md"):          "through the link AGENTS.md",
		create("skills/x/run.sh"):        "through the link .claude/skills",
		create("scripts/git/pre-commit"): "hooks",
		create("tools/later.sh"):         "hooks",
		create("end.sh"):                 "hooks",
		create("docs/absolute.md"):       "through the link GEMINI.md",
		edit("lint.sh", "b"):             "hooks",
		create("keys/allowed_signers"):   "own data",
		create("docs/other.md"):          "",
	} {
		parsed, err := patch.Parse(diff)
		rig.Must(t, err)
		plan, err := p.Plan(t.Context(), parsed)
		if got := strings.Join(plan.Guarded, ""); err != nil || !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: guarded %q, %v", diff, got, err)
		}
	}
}

func TestOneOfManyRivalLandingsWins(t *testing.T) {
	p := newFolder(t, files{"f": "a\n", "g": "a\n"})
	var winner atomic.Value
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			mine := fmt.Sprint(i)
			_, err := p.land(edit("f", mine) + edit("g", mine))
			if err == nil && winner.Swap(mine+"\n") != nil || err != nil && !fault.Is(err, patch.Drifted) {
				t.Errorf("landing %d: a second winner, or %v", i, err)
			}
		})
	}
	wg.Wait()
	won, _ := winner.Load().(string)
	p.expect(files{"f": won, "g": won})
}

func TestAKilledLandingLeavesAllOrNone(t *testing.T) {
	before, after := files{}, files{}
	var diff strings.Builder
	for i := range 30 {
		old, made := fmt.Sprintf("f%02d", i), fmt.Sprintf("f%02d.d/new", i)
		before[old], after[old], after[made] = "a\n", "b\n", "new\n"
		diff.WriteString(edit(old, "b") + create(made))
	}
	if root := os.Getenv("LANDING_ROOT"); root != "" {
		_, err := project{worktree.Project{Root: root, Store: os.Getenv("LANDING_STORE")}, t}.land(diff.String())
		rig.Must(t, err)
		return
	}
	recovered := 0
	for i := 0; i < 30; i += 5 {
		p := newFolder(t, before)
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "LANDING_ROOT="+p.Root, "LANDING_STORE="+p.Store)
		rig.Must(t, cmd.Start())
		for limit := time.Now().Add(time.Minute); ; {
			if _, err := os.Stat(filepath.Join(p.Root, fmt.Sprintf("f%02d.d", i))); err == nil {
				break
			} else if time.Now().After(limit) {
				t.Fatal("the landing did not get that far")
			}
		}
		_, _ = cmd.Process.Kill(), cmd.Wait() // It may have finished.
		cut, err := p.Recover(t.Context())
		rig.Must(t, err)
		if got := read(t, p.Root); cut != nil && !cut.Whole && maps.Equal(got, before) {
			recovered++
		} else if cut != nil && !cut.Whole || !maps.Equal(got, after) {
			t.Fatalf("killed at file %d, the tree is %q", i, got)
		}
	}
	t.Logf("%d of 6 landings were cut short and taken back", recovered)
}

// Each megabyte is ten new files, written and synced.
func BenchmarkLand(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		var diff strings.Builder
		for i := range 10 * megabytes {
			fmt.Fprintf(&diff, "--- /dev/null\n+++ b/d/%d\n@@ -0,0 +1,5000 @@\n%s", i, strings.Repeat("+twenty bytes a line\n", 5000))
		}
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			for b.Loop() {
				_, err := newFolder(b, nil).land(diff.String())
				rig.Must(b, err)
			}
		})
	}
}
