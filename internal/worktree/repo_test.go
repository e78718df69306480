//go:build unix

package worktree_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/patch"
)

// files maps names to contents. "x:" before one marks an executable, "->" a link.
type files map[string]string

// project is a folder under test, usually a git repository.
type project struct {
	worktree.Project
	t testing.TB
}

func newFolder(t testing.TB, content files) project {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	p := project{worktree.Project{Root: t.TempDir(), Store: filepath.Join(home, "store")}, t}
	p.write(content)
	return p
}

func newRepo(t testing.TB, content files, initArgs ...string) project {
	t.Helper()
	p := newFolder(t, content)
	p.git(append([]string{"init", "-q", "-b", "main"}, initArgs...)...)
	if content != nil {
		p.commit()
	}
	return p
}

func (p project) git(args ...string) string {
	p.t.Helper()
	out, err := git.Line(p.t.Context(), p.Root, append([]string{"-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...)
	rig.Must(p.t, err)
	return out
}

func (p project) commit() {
	p.t.Helper()
	p.git("add", "-Af")
	p.git("commit", "-qm", "change", "--allow-empty")
}

func (p project) write(content files) {
	p.t.Helper()
	for name, data := range content {
		name = filepath.Join(p.Root, name)
		rig.Must(p.t, os.MkdirAll(filepath.Dir(name), 0o755), os.RemoveAll(name))
		if target, ok := strings.CutPrefix(data, "->"); ok {
			rig.Must(p.t, os.Symlink(target, name))
		} else if data, ok := strings.CutPrefix(data, "x:"); ok {
			rig.Must(p.t, os.WriteFile(name, []byte(data), 0o755))
		} else {
			rig.Must(p.t, os.WriteFile(name, []byte(data), 0o644))
		}
	}
}

// become replaces all files but git's own.
func (p project) become(content files) {
	p.t.Helper()
	entries, err := os.ReadDir(p.Root)
	rig.Must(p.t, err)
	for _, e := range entries {
		if e.Name() != ".git" {
			rig.Must(p.t, os.RemoveAll(filepath.Join(p.Root, e.Name())))
		}
	}
	p.write(content)
}

// read returns all below dir but .git. An empty folder shows, as "/".
func read(t testing.TB, dir string) files {
	t.Helper()
	all := files{}
	rig.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		switch {
		case err != nil || path == dir:
			return err
		case name == ".git":
			return filepath.SkipDir
		case info.IsDir():
			all[name] = "/"
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			rig.Must(t, err)
			all[name] = "->" + target
		default:
			data, err := os.ReadFile(path)
			rig.Must(t, err)
			if all[name] = string(data); info.Mode()&0o100 != 0 {
				all[name] = "x:" + all[name]
			}
		}
		delete(all, filepath.Dir(name))
		return nil
	}))
	return all
}

func (p project) expect(want files) {
	p.t.Helper()
	if got := read(p.t, p.Root); !maps.Equal(got, want) {
		p.t.Fatalf("the tree is\n%.200q\nwant\n%.200q", got, want)
	}
}

func (p project) capture(source string, names ...string) worktree.Captured {
	p.t.Helper()
	c, err := worktree.Capture(p.t.Context(), p.Root, worktree.Selection{Source: source, Files: names})
	rig.Must(p.t, err)
	if m, err := patch.Fix(c.Diff); err != nil || m.Diff != c.Diff || len(m.Notes) > 0 {
		p.t.Fatalf("the diff of %s needs fixing: %q, %v", source, m.Notes, err)
	}
	return c
}

func (p project) land(diff string) (worktree.Plan, error) {
	parsed, err := patch.Parse(diff)
	if err != nil {
		return worktree.Plan{}, err
	}
	return p.Land(p.t.Context(), parsed, func(worktree.Plan) (worktree.Receipt, error) { return worktree.Receipt{}, nil })
}

// landOnce lands diff, and then finds it already there.
func (p project) landOnce(diff string) {
	p.t.Helper()
	for _, fresh := range []bool{true, false} {
		if plan, err := p.land(diff); err != nil || fresh != (len(plan.Changes) > 0) {
			p.t.Fatalf("fresh = %v: %d changes, %v, from\n%.4000s", fresh, len(plan.Changes), err, diff)
		}
	}
}

func edit(name, to string) string {
	return fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ -1 +1 @@\n-a\n+%s\n", name, to)
}

func create(name string) string { return "--- /dev/null\n+++ b/" + name + "\n@@ -0,0 +1 @@\n+new\n" }
