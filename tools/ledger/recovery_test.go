//go:build unix

package ledger_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
)

// bigLanding is a project with an approved proposal that changes, adds and removes many files.
type bigLanding struct {
	*rig.Project
	id, store     string
	names         []string // of the files that it touches, sorted
	before, after map[string]string
}

func newBigLanding(t *testing.T, count int) *bigLanding {
	t.Helper()
	t.Parallel()
	w := &bigLanding{Project: rig.New(t)}
	w.store = w.Store()
	w.Git("config", "gc.auto", "0")
	w.before, w.after = w.files(), w.files()
	for i := range count {
		name, rest := fmt.Sprintf("d%02d/f%04d", i/100, i), fmt.Sprintf("file %d\n1\n2\n3\n4\n5\n", i)
		switch i % 10 {
		case 3:
			w.before[name] = fmt.Sprintf("removed %d\n", i)
		case 6:
			name += ".d/new"
			w.after[name] = fmt.Sprintf("added as %d\n", i)
		default:
			w.before[name], w.after[name] = "old\n"+rest, "new\n"+rest
		}
		w.names = append(w.names, name)
	}
	w.become(w.before, w.names)
	w.Commit()
	w.become(w.after, w.names)
	w.id = approveChanges(w.Project)
	return w
}

// approveChanges proposes and approves what has changed in the work tree, and puts that back.
func approveChanges(p *rig.Project) string {
	p.T.Helper()
	p.Git("add", "-A")
	id := p.Run("--agent", "author", "call", "ledger_propose", `{"to": "reviewer", "title": "Change", "rationale": "Needed", "git_diff": "staged"}`).Want(0).JSON().Get("id")
	p.Git("reset", "-q", "--hard")
	p.Run("--agent", "reviewer", "call", "ledger_review", `{"target": "`+id+`", "verdict": "approved"}`).Want(0)
	return id
}

// become makes the named files as they are in content.
func (w *bigLanding) become(content map[string]string, names []string) {
	for _, name := range names {
		if text, ok := content[name]; ok {
			w.Write(name, text)
		} else {
			rig.Must(w.T, os.RemoveAll(w.Path(name)))
		}
	}
}

func (w *bigLanding) reset() {
	w.Git("reset", "-q", "--hard")
	w.Git("clean", "-fdq")
}

func (w *bigLanding) move() {
	to := filepath.Join(w.T.TempDir(), "moved")
	rig.Must(w.T, os.Rename(w.Dir, to))
	w.Dir = to
	w.store = w.Store()
}

// filesUnder returns the content of each file under dir, outside any folder or file called skip.
func filesUnder(t testing.TB, dir, skip string) map[string]string {
	t.Helper()
	all := map[string]string{}
	rig.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && name == skip && entry.IsDir():
			return fs.SkipDir
		case err != nil || name == skip || entry.IsDir():
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(text)
		return err
	}))
	return all
}

func (w *bigLanding) files() map[string]string { return filesUnder(w.T, w.Dir, ".git") }

func (w *bigLanding) wantFiles(want map[string]string) {
	w.T.Helper()
	wantSameFiles(w.T, w.files(), want)
}

func wantSameFiles(t testing.TB, got, want map[string]string) {
	t.Helper()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		text, found := got[name]
		if wanted, ok := want[name]; text != wanted || found != ok {
			t.Fatalf("%s holds %.80q (found: %v), want %.80q (%v)", name, text, found, wanted, ok)
		}
	}
}

func (w *bigLanding) wantLandings(want int) {
	w.T.Helper()
	if log := w.Run("log", "--json", "--limit", "0", "--type", "ledger.landed").Want(0).Stdout; strings.Count(log, "\n") != want {
		w.T.Fatalf("want %d landings in the journal:\n%.2000s", want, log)
	}
}

// start runs a command, and returns a channel that is closed when it has ended.
func (w *bigLanding) start(args ...string) (*exec.Cmd, <-chan struct{}) {
	cmd := w.Command(args...)
	return cmd, w.launch(cmd)
}

func (w *bigLanding) launch(cmd *exec.Cmd) <-chan struct{} {
	rig.Must(w.T, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // Its ProcessState says how it ended.
		close(ended)
	}()
	w.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
	})
	return ended
}

// await returns as soon as the landing has written name, or has ended.
func (w *bigLanding) await(name string, ended <-chan struct{}) {
	for {
		text, _ := os.ReadFile(w.Path(name))
		if want := w.after[name]; strings.HasPrefix(string(text), want) && (want != "" || text == nil) {
			return
		}
		select {
		case <-ended:
			return
		case <-time.After(50 * time.Microsecond):
		}
	}
}

// pauseHalfway stops a landing that has written its first file and not its last.
func (w *bigLanding) pauseHalfway() (*exec.Cmd, <-chan struct{}) {
	w.T.Helper()
	last := w.names[len(w.names)-2:]
	for range 50 {
		cmd, ended := w.start("land", w.id)
		w.await(w.names[0], ended)
		_ = cmd.Process.Signal(syscall.SIGSTOP)
		time.Sleep(20 * time.Millisecond) // for all its threads to stop
		if w.Read(w.names[0]) == w.after[w.names[0]] && w.Read(last[0]) == w.before[last[0]] {
			return cmd, ended
		}
		// It was too quick. Forget that it landed.
		_ = cmd.Process.Signal(syscall.SIGCONT)
		<-ended
		w.reset()
		rig.Must(w.T, os.Remove(filepath.Join(w.store, "journal.db")))
	}
	w.T.Fatal("no landing could be stopped halfway")
	return nil, nil
}

func (w *bigLanding) killHalfway() {
	w.T.Helper()
	cmd, ended := w.pauseHalfway()
	rig.Must(w.T, cmd.Process.Kill())
	<-ended
}

func TestALandingThatWasCutShortIsReportedAndThenRecovered(t *testing.T) {
	w := newBigLanding(t, 200)
	w.Write("other", "x\n")
	other := approveChanges(w.Project)
	w.killHalfway()
	w.move()

	// The killed landing had the journal open, and SQLite tidies up after it at the first read.
	w.Run("log").Want(0)
	everything := filesUnder(t, w.Dir, "")
	w.Run("land", w.id, "--dry-run").Want(1, "landing-cut-short", w.id)
	w.Run("land", other, "--dry-run").Want(0, "cut short")
	w.Run("status").Want(0, "cut short", w.id)
	rig.Contains(t, w.Run("call", "status").Want(0).JSON().Get("unfinished_landing"), "cut short", "ledger-mcp check")
	w.Run("doctor").Want(1, "cut short", "ledger-mcp check")
	wantSameFiles(t, filesUnder(t, w.Dir, ""), everything)

	w.Git("add", w.names[0])
	w.before[w.names[0]], w.before["other"] = w.after[w.names[0]], "x\n"
	rig.Contains(t, w.Run("call", "ledger_land", `{"id": "`+other+`"}`).Want(0).JSON().Get("recovery"), w.id, "taken back", w.names[0])
	w.wantFiles(w.before)
	w.wantLandings(1)
	w.Run("doctor").Want(0)
}

func TestALandingIsRecoveredInAMovedWorktree(t *testing.T) {
	w := newBigLanding(t, 200)
	main, linked := w.In(w.Dir), filepath.Join(t.TempDir(), "linked")
	w.Git("worktree", "add", "-q", linked)
	w.Dir = linked
	w.killHalfway()
	main.Git("worktree", "move", linked, linked+"-moved")
	w.Dir = linked + "-moved"
	main.Run("doctor").Want(0)
	w.Run("check").Want(0, "taken back")
	w.wantFiles(w.before)
}

func TestADryRunCreatesNothing(t *testing.T) {
	w := newBigLanding(t, 1)
	entries := func() string { return string(rig.Value(w.Program("find", w.Dir, w.Home).Output())) }
	names, content := strings.Fields(entries()), filesUnder(t, w.Dir, "")
	w.Run("land", w.id, "--dry-run").Want(0)
	if now := strings.Fields(entries()); !slices.Equal(slices.Sorted(slices.Values(now)), slices.Sorted(slices.Values(names))) {
		t.Errorf("there were\n%q, and now\n%q", names, now)
	}
	wantSameFiles(t, filesUnder(t, w.Dir, ""), content)
}

func TestASaveDuringALandingStays(t *testing.T) {
	w := newBigLanding(t, 200)
	cmd, ended := w.pauseHalfway()
	w.Run("doctor").Want(0) // A landing that is running was not cut short.
	last := w.names[len(w.names)-1]
	w.before[last] += "saved meanwhile\n"
	w.Write(last, w.before[last])
	rig.Must(t, cmd.Process.Signal(syscall.SIGCONT))
	<-ended
	if cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("the landing ended with %v", cmd.ProcessState)
	}
	w.wantFiles(w.before)
	w.wantLandings(0)
}

func TestClosingTheClientLeavesAllOrNothing(t *testing.T) {
	w := newBigLanding(t, 300)
	for i, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, 0} {
		cmd := w.Command("serve")
		in, out := rig.Value(cmd.StdinPipe()), rig.Value(cmd.StdoutPipe())
		ended := w.launch(cmd)
		fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"cursor","version":"1"}}}`)
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"ledger_land","arguments":{"id":%q}}}`+"\n", w.id)
		w.await(w.names[0], ended)
		if signal != 0 {
			rig.Must(t, cmd.Process.Signal(signal))
		} else { // The answer to this meets a closed pipe.
			rig.Must(t, out.Close())
			fmt.Fprintln(in, `{"jsonrpc":"2.0","id":3,"method":"ping"}`)
			rig.Must(t, in.Close())
		}
		<-ended
		if !cmd.ProcessState.Exited() {
			t.Errorf("after signal %d the server died: %v", signal, cmd.ProcessState)
		}
		w.Run("check").Want(0) // On a busy machine its time may have run out.
		if maps.Equal(w.files(), w.before) {
			w.Run("land", w.id).Want(0)
		}
		w.wantFiles(w.after)
		w.wantLandings(i + 1)
		w.reset()
	}
}

func TestALandingReachesTheJournalOnceThatWorks(t *testing.T) {
	w := newBigLanding(t, 1)
	const journal = ".git/ledger-mcp/journal.db"
	sound := w.Read(journal)
	w.Write(journal, "damaged")
	w.Run("--agent", "first", "land", w.id).Want(1, "has landed", "store-unavailable")
	w.wantFiles(w.after)
	w.Write(journal, sound)
	w.Run("doctor").Want(1, w.id, "ledger-mcp check")
	w.Run("status").Want(0, w.id, "journal")
	receipts := filesUnder(t, w.Store()+"/landing", "main")
	w.Run("--agent", "second", "land", w.id).Want(0, "already applied")
	w.Run("log", "--type", "ledger.landed").Want(0, "first")

	for name, text := range receipts { // as after a kill just behind the journal's commit
		w.Write(".git/ledger-mcp/landing/"+name, text)
	}
	w.Run("check").Want(0)
	w.wantLandings(1)
	w.Run("doctor").Want(0)
}

func TestAPatchThatWasAppliedByHandIsNoLanding(t *testing.T) {
	w := newBigLanding(t, 1)
	w.become(w.after, w.names)
	w.Run("land", w.id).Want(0, "already applied")
	w.wantLandings(0)
}
