package workspace_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/git"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/workspace"
	"ledger-mcp/kernel/fault"
)

// world is a scratch folder with a home, in which projects are known by name.
type world struct {
	*testing.T
	dir, home string
}

func newWorld(t *testing.T) world {
	dir := rig.Value(filepath.EvalSymlinks(t.TempDir()))
	t.Setenv("HOME", filepath.Join(dir, "user"))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return world{t, dir, filepath.Join(dir, "home")}
}

func (w world) path(name string) string { return filepath.Join(w.dir, name) }

func (w world) git(in string, args ...string) string {
	w.Helper()
	out, err := git.Line(w.Context(), w.path(in), append([]string{"-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...)
	rig.Must(w, err)
	return out
}

func (w world) find(name string) *workspace.Project {
	w.Helper()
	project, err := workspace.Find(w.path(name), "")
	rig.Must(w, err)
	return project
}

// use writes to a project as a verb does, and returns its folder in the home.
func (w world) use(name string) string {
	w.Helper()
	p := w.find(name)
	rig.Must(w, p.Remember(w.home), tree.Save(p.Store, "journal.db", nil))
	return p.Dir(w.home)
}

func (w world) wantDir(name, dir string, same bool) {
	w.Helper()
	if got := w.find(name).Dir(w.home); (got == dir) != same {
		w.Errorf("%s has the folder %s; the earlier one is %s", name, got, dir)
	}
}

func TestALinkedWorktreeHasGitsName(t *testing.T) {
	w := newWorld(t)
	w.git(".", "init", "-q", "app")
	w.git("app", "commit", "-qm", "first", "--allow-empty")
	w.git("app", "worktree", "add", "-q", "--detach", "../a/fix")
	w.git("app", "worktree", "add", "-q", "--detach", "../b/fix")
	landing := func(name string) string { return rig.Value(workspace.LandingDir(w.path(name), w.find(name).Store)) }
	before := landing("a/fix")
	w.git("app", "worktree", "move", "../a/fix", "../renamed")
	if a, b := w.find("renamed").Worktree, w.find("b/fix").Worktree; a != "fix" || b != "fix1" {
		t.Errorf("the worktrees are called %q and %q", a, b)
	}
	if landing("renamed") != before || landing("b/fix") == before || landing("app") == before {
		t.Errorf("landings are kept in %s, %s and %s; before the move, %s", landing("renamed"), landing("b/fix"), landing("app"), before)
	}
}

func TestEveryWorktreeOfABareRepositoryHasTheProjectsName(t *testing.T) {
	w := newWorld(t)
	w.git(".", "init", "-q", "source")
	w.git("source", "commit", "-qm", "first", "--allow-empty")
	for _, c := range []struct{ gitDir, link, want string }{
		{"app/.bare", "gitdir: ./.bare", "app"}, {"site/.bare", "", "site"}, {"lib/.repo", "gitdir: .repo", "lib"}, {"all/tool.git", "", "tool"},
	} {
		folder := filepath.Dir(c.gitDir)
		w.git(".", "clone", "-q", "--bare", "source", c.gitDir)
		w.git(c.gitDir, "worktree", "add", "-q", "--detach", "../main")
		if c.link != "" {
			rig.Must(t, os.WriteFile(w.path(folder+"/.git"), []byte(c.link), 0o600))
		}
		if got := w.find(folder + "/main"); got.Name != c.want || got.Store != w.path(c.gitDir+"/ledger-mcp") {
			t.Errorf("%s: %+v", c.gitDir, got)
		}
	}
}

func TestTheHomeKnowsAProjectWhereverItIs(t *testing.T) {
	w := newWorld(t)
	w.git(".", "init", "-q", "app")
	first := w.use("app")
	rig.Must(t, os.Rename(w.path("app"), w.path("moved")))
	w.wantDir("moved", first, true)

	w.git(".", "init", "-q", "app")
	w.wantDir("app", first, false)
	second := w.use("app")
	if second == first || w.use("moved") != first {
		t.Errorf("a new clone and the moved project share %s", first)
	}

	rig.Must(t, os.CopyFS(w.path("copy"), os.DirFS(w.path("moved"))))
	w.wantDir("copy", first, false)
	if w.use("copy") == first || len(rig.Value(workspace.Known(w.home))) != 3 {
		t.Errorf("after a copy, the home knows %v", rig.Value(workspace.Known(w.home)))
	}

	rig.Must(t, os.RemoveAll(w.find("app").Store))
	w.wantDir("app", second, true)
	w.wantDir("moved", first, true)
}

func TestAFolderFromTheFirstReleaseIsHonouredUnlessTheCloneIsNewer(t *testing.T) {
	w := newWorld(t)
	w.git(".", "init", "-q", "app")
	old := filepath.Join(w.home, "projects", w.find("app").ID())
	rig.Must(t, tree.Save(old, "head.json", nil))
	w.wantDir("app", old, true)
	if w.use("app") != old {
		t.Error("the first write left the folder behind")
	}
	rig.Must(t, os.Rename(w.path("app"), w.path("moved")))
	w.wantDir("moved", old, true)

	w.git(".", "init", "-q", "other")
	old = filepath.Join(w.home, "projects", w.find("other").ID())
	rig.Must(t, tree.Save(old, "head.json", nil), os.Chtimes(filepath.Join(old, "head.json"), time.Time{}, time.Now().Add(-time.Hour)))
	if w.use("other") == old {
		t.Error("a new clone took over an old one's folder")
	}
}

// Otherwise a downloaded folder could join itself to a hub, by naming another project's folder.
func TestAnIdentityCannotBeGuessed(t *testing.T) {
	w := newWorld(t)
	w.git(".", "init", "-q", "app")
	theirs := w.use("app")
	rig.Must(t, tree.Save(w.path("download/.ledger-mcp"), "id", []byte(`{"token":"`+filepath.Base(theirs)+`","folder":"`+filepath.Base(theirs)+`"}`)))
	w.wantDir("download", theirs, false)
}

func TestGitInitKeepsAStore(t *testing.T) {
	w := newWorld(t)
	rig.Must(t, os.Mkdir(w.path("app"), 0o755))
	dir, store := w.use("app"), w.find("app").Store
	w.git("app", "init", "-q")
	w.git("app", "add", "-A")
	if p := w.find("app"); p.Store != store || !p.Git || p.Dir(w.home) != dir || w.git("app", "ls-files") != "" {
		t.Errorf("the project is now %+v, and git has %q", p, w.git("app", "ls-files"))
	}
	w.git("app", "commit", "-qm", "first", "--allow-empty")
	w.git("app", "worktree", "add", "-q", "../linked")
	rig.Must(t, os.Chmod(store, 0o755), os.Remove(filepath.Join(store, ".gitignore")))
	w.find("app").HideStore()
	if got := w.find("linked").Store; got != store || w.git("app", "status", "--short") != "" {
		t.Errorf("a linked worktree uses %s, and git sees %q", got, w.git("app", "status", "--short"))
	}
}

func TestAStoreThatCameWithAClonesFilesIsNotUsed(t *testing.T) {
	w := newWorld(t)
	rig.Must(t, os.Mkdir(w.path("app"), 0o755))
	w.use("app")
	w.git("app", "init", "-q")
	w.git("app", "add", "-Af")
	w.git("app", "commit", "-qm", "with the store")
	w.git(".", "clone", "-q", "app", "clone")
	if got := w.find("clone").Store; got != w.path("clone/.git/ledger-mcp") {
		t.Errorf("the clone uses %s", got)
	}
	if tracked, err := w.find("app").StoreTracked(t.Context()); !tracked || err != nil {
		t.Errorf("StoreTracked = %v, %v", tracked, err)
	}
}

func TestADeletedProjectIsNotPresent(t *testing.T) {
	w := newWorld(t)
	w.git(".", "init", "-q", "app")
	p := w.find("app")
	rig.Must(t, p.Present(), os.RemoveAll(w.path("app/.git")))
	if err := p.Present(); !fault.Is(err, workspace.NoProject) {
		t.Errorf("Present = %v", err)
	}
}
