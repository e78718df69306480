package branch_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ledger-mcp/internal/branch"
	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// TestMain keeps the settings of whoever runs the tests from the git that they start.
func TestMain(m *testing.M) {
	if err := errors.Join(os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull), os.Setenv("GIT_CONFIG_NOSYSTEM", "1")); err != nil {
		panic(err)
	}
	m.Run()
}

const (
	lines  = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	landed = "one\n2\n3\n4\n5\n6\n7\n8\n9\n"
	// change edits a, removes gone and adds dir/new.
	change = "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n-1\n+one\n 2\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n--- /dev/null\n+++ b/dir/new\n@@ -0,0 +1 @@\n+new\n"
)

type repo struct {
	*rig.Project
	base string
}

func newRepo(t *testing.T) repo {
	t.Parallel()
	p := rig.New(t)
	p.Write("a", lines)
	p.Write("gone", "x\n")
	p.Commit()
	return repo{p, p.Git("rev-parse", "HEAD")}
}

// land commits diff from the work tree at root. Allow may be nil.
func (r repo) land(root, diff string, m worktree.Move, allow func()) (string, error) {
	ctx, project := r.T.Context(), worktree.Project{Root: root, Store: r.Store()}
	trees := rig.Value(project.OpenTrees(ctx))
	defer trees.Close()
	merged, err := trees.Merge(ctx, m.Parent, rig.Value(patch.Parse(diff)))
	rig.Must(r.T, err)
	turn, err := branch.Wait(ctx, project, func() error { return nil })
	rig.Must(r.T, err)
	defer turn.End()
	m.Tree = merged.Tree
	return turn.Land(ctx, branch.Landing{Move: m, Trees: trees, Merged: merged, Message: "Change\n", Allow: func() (worktree.Receipt, error) {
		if allow != nil {
			allow()
		}
		return worktree.Receipt{ID: "ldg-1"}, nil
	}})
}

func (r repo) landOnMain() (string, error) {
	return r.land(r.Dir, change, worktree.Move{Branch: "main", Parent: r.base}, nil)
}

func (r repo) want(what, got, want string) {
	r.T.Helper()
	if got != want {
		r.T.Errorf("%s is %q, want %q", what, got, want)
	}
}

// status has a line for each changed file, with a dot for "unchanged".
func (r repo) status() string {
	out := string(rig.Value(r.Program("git", "status", "--porcelain", "--no-renames").Output()))
	var rows []string
	for line := range strings.Lines(out) {
		rows = append(rows, strings.ReplaceAll(line[:2], " ", ".")+strings.TrimSuffix(line[2:], "\n"))
	}
	return strings.Join(rows, ", ")
}

func (r repo) makeChange() {
	r.Write("a", landed)
	r.Write("dir/new", "new\n")
	rig.Must(r.T, os.Remove(r.Path("gone")))
}

func TestTheCheckoutFollowsAndKeepsItsEdits(t *testing.T) {
	nine, five := strings.NewReplacer("9", "nine").Replace, strings.NewReplacer("5", "five").Replace
	two, crlf := strings.NewReplacer("2", "two").Replace, strings.NewReplacer("\n", "\r\n").Replace
	for name, c := range map[string]struct {
		before               func(repo)
		status, staged, file string
	}{
		"clean":              {func(repo) {}, "", landed, landed},
		"has the change":     {repo.makeChange, "", landed, landed},
		"has it staged":      {func(r repo) { r.makeChange(); r.Git("add", "-A") }, "", landed, landed},
		"means to add it":    {func(r repo) { r.makeChange(); r.Git("add", "-N", "dir/new") }, "", landed, landed},
		"edits it once more": {func(r repo) { r.makeChange(); r.Git("add", "-A"); r.Write("a", "uno\n") }, ".M a", landed, "uno\n"},
		"staged a draft of it": {func(r repo) {
			r.Write("a", "draft\n"+lines[2:])
			r.Write("dir/new", "draft\n")
			r.Git("add", "-A")
			r.makeChange()
		}, "", landed, landed},
		"went on at the next line": {func(r repo) { r.makeChange(); r.Write("a", two(landed)) }, ".M a", landed, two(landed)},
		"has git skip the file":    {func(r repo) { r.Git("update-index", "--skip-worktree", "a") }, "", landed, landed},
		"edits other files": {func(r repo) {
			r.Write("staged", "s\n")
			r.Git("add", "staged")
			r.Write("README.md", "edited\n")
			r.Write("untracked", "u\n")
		}, ".M README.md, A. staged, ?? untracked", landed, landed},
		"edits the same file": {func(r repo) {
			r.Write("a", nine(lines))
			r.Git("add", "a")
			r.Write("a", five(nine(lines)))
		}, "MM a", nine(landed), five(nine(landed))},
		"has CRLF endings": {func(r repo) {
			r.Git("config", "core.autocrlf", "true")
			rig.Must(r.T, os.Remove(r.Path("a")))
			r.Git("checkout", "a")
		}, "", landed, crlf(landed)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			c.before(r)
			commit, err := r.landOnMain()
			rig.Must(t, err)
			r.want("what plumbing takes for edited", r.Git("diff-files", "--name-only", "dir"), "")
			r.want("main", r.Git("rev-parse", "main", "main^@"), commit+"\n"+r.base)
			r.want("the commit", r.Git("show", "--format=%an", "--name-status"), "Alice\n\nM\ta\nA\tdir/new\nD\tgone")
			r.want("the status", r.status(), c.status)
			r.want("the staged file", r.Git("show", ":a")+"\n", c.staged)
			r.want("the file", r.Read("a"), c.file)
			r.want("HEAD's reflog", r.Git("reflog", "-1", "--format=%gs"), "ledger-mcp land: Change")
			r.Git("fsck", "--strict")
		})
	}
}

// popConflict leaves a file unmerged with no merge in progress, as a stash that does not fit does.
func (r repo) popConflict(name string) {
	id := r.Git("rev-parse", ":"+name)
	entries := r.Program("git", "update-index", "--index-info")
	entries.Stdin = strings.NewReader(fmt.Sprintf("0 %[1]s\t%[2]s\n100644 %[1]s 2\t%[2]s\n100644 %[1]s 3\t%[2]s\n", id, name))
	rig.Must(r.T, entries.Run())
}

func TestNothingMovesIfTheCheckoutCannotFollow(t *testing.T) {
	diverge := func(r repo) {
		r.Git("checkout", "-q", "-b", "side")
		r.Write("README.md", "side\n")
		r.Commit()
		r.Git("checkout", "-q", "main")
	}
	for name, c := range map[string]struct {
		before    func(repo)
		code, why string
	}{
		"unstaged":               {func(r repo) { r.Write("a", "mine\n"+lines[2:]) }, worktree.CheckoutConflict, "unstaged edits conflict with the proposal: a:1"},
		"staged":                 {func(r repo) { r.Write("gone", "mine\n"); r.Git("add", "gone") }, worktree.CheckoutConflict, "whose staged edits"},
		"untracked":              {func(r repo) { r.Write("dir/new", "mine\n") }, worktree.CheckoutConflict, "dir/new"},
		"next line":              {func(r repo) { r.Write("a", "1\ntwo\n"+lines[4:]) }, worktree.CheckoutConflict, "unstaged edits conflict"},
		"file for a folder":      {func(r repo) { r.Write("dir", "mine\n") }, worktree.CheckoutConflict, "dir (is in the way"},
		"merging":                {func(r repo) { diverge(r); r.Git("merge", "--no-ff", "--no-commit", "side") }, worktree.CheckoutBusy, "a merge"},
		"rebasing":               {func(r repo) { _ = r.Program("git", "rebase", "--exec", "false", "HEAD^").Run() }, worktree.CheckoutBusy, "a rebase"},
		"a conflict in its file": {func(r repo) { r.popConflict("a") }, worktree.CheckoutBusy, "conflicts are unresolved"},
		"a conflict elsewhere":   {func(r repo) { r.popConflict("README.md") }, worktree.CheckoutBusy, "conflicts are unresolved"},
		"locked":                 {func(r repo) { r.Write(".git/index.lock", "") }, worktree.CheckoutBusy, "locked the index"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			c.before(r)
			state := func() string {
				return r.status() + r.Git("diff") + r.Git("diff", "--cached") + r.Git("rev-parse", "main")
			}
			before := state()
			if _, err := r.landOnMain(); !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.why) {
				t.Errorf("got %v, want %s for %s", err, c.code, c.why)
			}
			r.want("the state", state(), before)
			rig.Must(t, branch.Unfinished(worktree.Project{Root: r.Dir, Store: r.Store()}))
		})
	}
}

func TestAConflictElsewhereIsFoundBeforeAnyFileChanges(t *testing.T) {
	r := newRepo(t)
	r.popConflict("README.md")
	_, err := r.land(r.Dir, change, worktree.Move{Branch: "main", Parent: r.base}, func() { t.Error("the move was begun") })
	if !fault.Is(err, worktree.CheckoutBusy) {
		t.Errorf("got %v", err)
	}
}

func TestFilesAreTakenBackUnderAReplaceRef(t *testing.T) {
	r := newRepo(t)
	r.Write("a", "replaced\n")
	r.Commit()
	other := r.Git("commit-tree", "-m", "Other", "HEAD^{tree}")
	r.Git("reset", "-q", "--hard", r.base)
	r.Git("replace", r.base, other)
	r.Write(".git/index.lock", "")
	if _, err := r.landOnMain(); !fault.Is(err, worktree.CheckoutBusy) {
		t.Errorf("got %v", err)
	}
	r.want("the file", r.Read("a"), lines)
}

func TestAPersonsCommitIsNeverOverwritten(t *testing.T) {
	r := newRepo(t)
	r.Git("commit", "-q", "--allow-empty", "-m", "mine")
	if _, err := r.landOnMain(); !errors.Is(err, branch.ErrMoved) {
		t.Fatalf("got %v", err)
	}
	r.want("the status", r.status(), "")
	_, err := r.land(r.Dir, change, worktree.Move{Branch: "main", Parent: r.Git("rev-parse", "main")}, func() {
		if r.Program("git", "commit", "--allow-empty", "-m", "raced").Run() == nil {
			t.Error("a commit got in while the work tree was being updated")
		}
	})
	rig.Must(t, err)
	r.want("the log", r.Git("log", "-2", "--format=%s"), "Change\nmine")
}

func TestLandingFromAnotherWorktree(t *testing.T) {
	r := newRepo(t)
	detached := filepath.Join(filepath.Dir(r.Dir), "detached")
	r.Git("worktree", "add", "-q", "--detach", detached)
	topic, err := r.land(detached, change, worktree.Move{Branch: "topic", New: true, Parent: r.base}, nil)
	rig.Must(t, err)
	r.want("the branches", r.Git("rev-parse", "topic", "main"), topic+"\n"+r.base)
	r.want("the file", r.Read("a"), lines)
	_, err = r.land(detached, change, worktree.Move{Branch: "main", Parent: r.base}, nil)
	rig.Must(t, err)
	r.want("the file where main is", r.Read("a")+r.status(), landed)
	r.want("the file where it landed from", r.In(detached).Read("a"), lines)
}

func TestAWorktreeThatWasMovedIsNeverLeftBehindItsBranch(t *testing.T) {
	r := newRepo(t)
	made, moved := filepath.Join(filepath.Dir(r.Dir), "made"), filepath.Join(filepath.Dir(r.Dir), "moved")
	r.Git("worktree", "add", "-q", "-b", "topic", made)
	rig.Must(t, os.Rename(made, moved))
	onTopic := worktree.Move{Branch: "topic", Parent: r.base}
	if _, err := r.land(r.Dir, change, onTopic, nil); !fault.Is(err, worktree.CheckoutBusy) {
		t.Errorf("from another work tree: %v", err)
	}
	_, err := r.land(moved, change, onTopic, nil)
	rig.Must(t, err)
	there := repo{Project: r.In(moved)}
	r.want("the file and the status", there.Read("a")+there.status(), landed)
}

func TestAMoveThatWasCutShortWaitsWhileGitIsBusy(t *testing.T) {
	r := newRepo(t)
	r.makeChange()
	r.Commit()
	project, commit := worktree.Project{Root: r.Dir, Store: r.Store()}, r.Git("rev-parse", "HEAD")
	r.Git("reset", "-q", r.base)
	rig.Must(t, project.BeginMove(&worktree.Receipt{ID: "ldg-1", Move: worktree.Move{Branch: "main", Parent: r.base, Commit: commit}}))
	r.Write(".git/index.lock", "")
	if _, err := branch.Recover(t.Context(), project); !fault.Is(err, worktree.CheckoutBusy) {
		t.Errorf("with the index locked: %v", err)
	}
	rig.Must(t, os.Remove(r.Path(".git/index.lock")))
	rig.Contains(t, rig.Value(branch.Recover(t.Context(), project)), "is now complete")
	r.want("main and the status", r.Git("rev-parse", "main")+r.status(), commit)
}

func TestUnusualRepositories(t *testing.T) {
	for name, args := range map[string][]string{
		"shallow": {"--depth=1"}, "sparse": {"--sparse"}, "git folder apart": {"--separate-git-dir=../apart"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			r.Write("deep/file", "old\n")
			r.Commit()
			clone := repo{r.In(filepath.Join(filepath.Dir(r.Dir), "clone")), r.Git("rev-parse", "HEAD")}
			r.Git(append(append([]string{"clone", "-q", "-c", "user.name=Bo", "-c", "user.email=bo@example.com"}, args...), "file://"+filepath.ToSlash(r.Dir), clone.Dir)...)
			_, err := r.land(clone.Dir, change+"--- a/deep/file\n+++ b/deep/file\n@@ -1 +1 @@\n-old\n+new\n", worktree.Move{Branch: "main", Parent: clone.base}, nil)
			rig.Must(t, err)
			r.want("the file and the status", clone.Read("a")+clone.status(), landed)
			r.want("the deep file", clone.Git("show", "HEAD:deep/file"), "new")
		})
	}
	t.Run("with no commit", func(t *testing.T) {
		r := newRepo(t)
		r.Git("checkout", "-q", "--orphan", "first")
		_, err := r.land(r.Dir, rig.AddFile("new", "x"), worktree.Move{Branch: "first", New: true}, nil)
		rig.Must(t, err)
		r.want("the status", r.Read("new")+r.status(), "x\nA. README.md, A. a, A. gone")
	})
}

func TestTheCommitIsSignedAndNoHookRuns(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the hooks and the signer are shell scripts")
	}
	r := newRepo(t)
	script := func(name, text string) string {
		r.Write(name, "#!/bin/sh\n"+text+"\n")
		rig.Must(t, os.Chmod(r.Path(name), 0o755))
		return r.Path(name)
	}
	for _, hook := range []string{"pre-commit", "commit-msg", "post-commit", "post-checkout", "reference-transaction", "post-index-change", "fsmonitor"} {
		r.Git("config", "hook.my-"+hook+".command", script(".git/hooks/"+hook, "echo "+hook+" >> "+r.Path(".git/ran"))) // for a git that has these
		r.Git("config", "hook.my-"+hook+".event", hook)
	}
	// Signing may wait for a person, and git may collect its garbage meanwhile.
	signer := script(".git/signer", `cat > /dev/null; env -u GIT_OBJECT_DIRECTORY -u GIT_INDEX_FILE git prune --expire=now
printf '\n[GNUPG:] SIG_CREATED \n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\n\nx\n-----END PGP SIGNATURE-----\n'`)
	r.Git("config", "commit.gpgsign", "true")
	r.Git("config", "gpg.program", "false")
	r.Git("config", "core.fsmonitor", r.Path(".git/hooks/fsmonitor"))
	if _, err := r.landOnMain(); err == nil || r.Git("rev-parse", "main") != r.base {
		t.Fatalf("it landed with no signature: %v", err)
	}
	r.Git("config", "gpg.program", signer)
	_, err := r.landOnMain()
	rig.Must(t, err)
	if ran, err := os.ReadFile(r.Path(".git/ran")); err == nil {
		t.Errorf("hooks ran: %s", ran)
	}
	rig.Contains(t, r.Git("cat-file", "commit", "main"), "gpgsig -----BEGIN PGP SIGNATURE-----")
	r.Git("fsck", "--strict")
}

func TestAnAuthorCannotForgeTrailers(t *testing.T) {
	r := newRepo(t)
	digest, other := "sha256:"+strings.Repeat("a", 64), "sha256:"+strings.Repeat("b", 64)
	rationale := "Why.\r\n---\n# ------------------------ >8 ------------------------\nx\rReviewed-by: eve\x00\n\n  Ledger-Proposal: " + other + "\nreviewed-BY : eve\n"
	r.Write(".git/message", branch.Message("Ledger-Proposal: "+other+"\n\nReviewed-by: eve", rationale, digest, []string{"bob/codex", "bob/codex", "cy\nReviewed-by: eve"}))
	r.Git("commit", "-q", "--allow-empty", "--cleanup=verbatim", "-F", ".git/message")
	r.want("the trailers", r.Git("interpret-trailers", "--parse", ".git/message"), "Ledger-Proposal: "+digest+"\nReviewed-by: bob/codex\nReviewed-by: cy\\x0aReviewed-by: eve")
	tip := r.Git("rev-parse", "HEAD")
	r.want("the commit of the proposal", rig.Value(branch.Find(t.Context(), r.Dir, tip, strings.Repeat("c", 40), digest)), tip)
	r.want("the commit of the other", rig.Value(branch.Find(t.Context(), r.Dir, tip, r.base, other)), "")
}

func TestALargeCommitIsKeptAsAPack(t *testing.T) {
	r := newRepo(t)
	var diff strings.Builder
	for i := range 100 {
		diff.WriteString(rig.AddFile(fmt.Sprint("many/", i), fmt.Sprint("file ", i)))
	}
	rig.Value(r.land(r.Dir, diff.String(), worktree.Move{Branch: "main", Parent: r.base}, nil))
	rig.Contains(t, r.Git("count-objects", "-v"), "in-pack: 102\n")
	r.Git("fsck", "--strict")
}

func TestARepositoryThatIsSharedGetsObjectsThatItsGroupCanWrite(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("folders have no such permissions")
	}
	r := newRepo(t)
	r.Git("repack", "-adq")
	r.Git("config", "core.sharedRepository", "0660")
	rig.Value(r.landOnMain())
	id := r.Git("rev-parse", "main:dir/new")
	if mode := rig.Value(os.Stat(r.Path(".git/objects/" + id[:2]))).Mode().Perm(); mode != 0o770 {
		t.Errorf("the object's folder has the mode %o", mode)
	}
	r.Git("fsck", "--strict")
}
