//go:build unix

package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel/fault"
)

// scene is a tree with changes of every kind to make in it.
type scene struct {
	*testing.T
	Undo
	changes  []Change
	before   map[string]string
	marked   map[string]string
	finished int
}

func newScene(t *testing.T) *scene {
	t.Helper()
	before, after := &File{"old", 0o600}, &File{"new", 0o700}
	s := &scene{T: t, marked: map[string]string{}, changes: []Change{
		{"gone/deep/f", before, nil}, {"to-file/f", before, nil}, {"to-folder", before, nil},
		{"edited", before, after}, {"link", before, &File{"edited", fs.ModeSymlink}}, {"mode", before, &File{before.Data, 0o700}},
		{"made/deep/f", nil, after}, {"to-file", nil, after}, {"to-folder/f", nil, after},
	}}
	s.Undo = Undo{
		Tree: newTree(t), Dir: t.TempDir(),
		Marks: func(context.Context, []string, map[string]bool) (map[string]string, error) {
			return maps.Clone(s.marked), nil
		},
		Finished: func([]byte) error { s.finished++; return nil },
	}
	for _, c := range s.changes {
		if c.Old != nil {
			rig.Must(t, s.Tree.Create(c.Name, []byte(c.Old.Data), c.Old.Mode))
		}
	}
	s.before = snapshot(t, s.Tree)
	return s
}

func (s *scene) path(name string) string { return filepath.Join(s.Tree.root.Name(), name) }

// killedAfter makes the first steps as a commit does, and stops as a kill would.
// If inside is set, it stages in the tree, as when the undo folder is on another disk.
func (s *scene) killedAfter(steps int, inside bool) *batch {
	s.Helper()
	state, err := Open(s.Dir)
	rig.Must(s, err)
	b := &batch{tree: s.Tree, undo: s.Undo, state: state}
	s.Cleanup(func() { b.close(); state.Close() })
	rig.Must(s, b.plan(s.changes))
	if inside {
		b.Stages[0] = []byte(tempName("."))
	}
	rig.Must(s, b.prepare(s.Context(), s.changes))
	all := b.Steps
	b.Steps = all[:steps]
	rig.Must(s, b.commit())
	b.Steps = all
	return b
}

// recover expects the tree to be as s.before says, with the named files reported as left.
func (s *scene) recover(left ...string) *Interrupted {
	s.Helper()
	found, err := s.Recover(s.Context())
	rig.Must(s, err)
	if after := snapshot(s.T, s.Tree); found == nil || found.Whole || s.finished > 0 || !slices.Equal(found.Left, left) || !maps.Equal(after, s.before) {
		s.Fatalf("found %+v, leaving\n%q, want\n%q", found, after, s.before)
	}
	if again, err := s.Recover(s.Context()); again != nil || err != nil {
		s.Errorf("a second Recover = %v, %v", again, err)
	}
	if files, _ := os.ReadDir(s.Dir); len(files) != min(len(found.Kept), 1) {
		s.Errorf("the undo folder holds %v", files)
	}
	return found
}

func saveInPlace(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }

func saveByRename(path, text string) error {
	return errors.Join(saveInPlace(path+"~", text), os.Rename(path+"~", path))
}

func TestAFolderThatGetsAFileKeepsItsPermissions(t *testing.T) {
	files, file := newTree(t), &File{"x", 0o600}
	rig.Must(t, files.Mkdir("private", 0o700))
	rig.Must(t, files.Create("private/old/a", []byte(file.Data), file.Mode))
	rig.Must(t, files.Apply([]Change{{"private/old/a", file, nil}, {"private/new/a", nil, file}}))
	if mode := rig.Value(files.Lstat("private")).Mode().Perm(); mode != 0o700 {
		t.Errorf("the folder's mode is %o", mode)
	}
	if _, err := files.Lstat("private/old"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the emptied folder: %v", err)
	}
}

func TestAFailedApplyChangesNothing(t *testing.T) {
	file := &File{"x", 0o600}
	for name, last := range map[string]Change{
		"name too long": {"z/" + strings.Repeat("n", 300), nil, file},
		"exists":        {"bystander", nil, file},
		"was edited":    {"bystander", &File{"y", 0o600}, nil},
		"below a file":  {"bystander/f", nil, file},
	} {
		s := newScene(t)
		rig.Must(t, s.Tree.Create("bystander", []byte(file.Data), file.Mode))
		before, changes := snapshot(t, s.Tree), slices.Concat(s.changes, []Change{last})
		with, without := s.Apply(t.Context(), changes, nil), s.Tree.Apply(changes)
		state, _ := os.ReadDir(s.Dir)
		if after := snapshot(t, s.Tree); with == nil || without == nil || !maps.Equal(after, before) || len(state) > 0 || s.finished > 0 {
			t.Errorf("%s: %v, %v, leaving %q and %v", name, with, without, after, state)
		}
	}
}

func TestChangesAreTakenBackIfTheyCannotBeNoted(t *testing.T) {
	s := newScene(t)
	s.Finished = func([]byte) error { return fs.ErrPermission }
	if err := s.Apply(t.Context(), s.changes, nil); !errors.Is(err, fs.ErrPermission) || !maps.Equal(snapshot(t, s.Tree), s.before) {
		t.Errorf("%v, leaving %q", err, snapshot(t, s.Tree))
	}
}

func TestACancelledApplyLeavesNothing(t *testing.T) {
	s := newScene(t)
	ctx, cancel := context.WithCancel(t.Context())
	s.Marks = func(context.Context, []string, map[string]bool) (map[string]string, error) { cancel(); return nil, nil }
	err := s.Apply(ctx, s.changes, nil)
	if state, _ := os.ReadDir(s.Dir); !errors.Is(err, context.Canceled) || len(state) > 0 || !maps.Equal(snapshot(t, s.Tree), s.before) {
		t.Errorf("%v, leaving %q and %v", err, snapshot(t, s.Tree), state)
	}
}

func TestRecoverAfterEachStep(t *testing.T) {
	for _, inside := range []bool{false, true} {
		for made := range 9 {
			s := newScene(t)
			s.killedAfter(made, inside)
			if cut, err := s.Pending(); err != nil || cut == nil || cut.Whole || len(cut.Names) != 9 {
				t.Errorf("after %d steps, Pending = %+v, %v", made, cut, err)
			}
			s.recover()
		}
	}
}

func TestChangesThatWereAllMadeStand(t *testing.T) {
	s := newScene(t)
	s.killedAfter(9, false)
	rig.Must(t, saveInPlace(s.path("edited"), "mine"))
	want := snapshot(t, s.Tree)
	found, err := s.Recover(t.Context())
	if state, _ := os.ReadDir(s.Dir); err != nil || !found.Whole || s.finished != 1 || len(state) > 0 || !maps.Equal(snapshot(t, s.Tree), want) {
		t.Errorf("%+v, %v, finished %d times, leaving %v", found, err, s.finished, state)
	}
}

func TestEqualContentIsNoProof(t *testing.T) {
	for name, act := range map[string]func(*scene){
		"written again": func(s *scene) { rig.Must(s, saveInPlace(s.path("edited"), "new")) },
		"made again": func(s *scene) {
			rig.Must(s, os.Remove(s.path("edited")), os.WriteFile(s.path("edited"), []byte("new"), 0o700))
		},
		"mode changed": func(s *scene) { rig.Must(s, os.Chmod(s.path("edited"), 0o500)) },
		"staged":       func(s *scene) { s.marked["edited"] = "staged" },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.killedAfter(8, false)
			act(s)
			s.before["edited"] = snapshot(t, s.Tree)["edited"]
			s.recover("edited")
		})
	}
}

func TestARemovalThatWasCommittedStays(t *testing.T) {
	s := newScene(t)
	s.killedAfter(3, false)
	s.marked["to-folder"] = "committed"
	delete(s.before, "to-folder")
	s.recover("to-folder")
}

// A move to another disk keeps dates, but no inode.
func TestRecoverInACopy(t *testing.T) {
	s := newScene(t)
	s.killedAfter(8, false)
	to := t.TempDir()
	rig.Must(t, exec.Command("cp", "-a", s.path("."), s.Dir, to).Run())
	s.Dir, s.Tree = filepath.Join(to, filepath.Base(s.Dir)), rig.Value(Open(filepath.Join(to, "b")))
	defer s.Tree.Close()
	s.recover()
}

// `git clean -x` removes a staging folder in the tree, and the displaced files with it.
func TestRecoverWithoutTheStagingFolder(t *testing.T) {
	s := newScene(t)
	s.changes = s.changes[3:8]
	s.changes[4].Name = "never"
	b := s.killedAfter(4, true)
	rig.Must(t, os.RemoveAll(s.path(string(b.Stages[0]))))
	now := snapshot(t, s.Tree)
	s.before["edited"], s.before["link"], s.before["mode"] = now["edited"], now["link"], now["mode"]
	s.recover("edited", "link")
}

// raced lets a save in after the last look at a file, and before its exchange.
func raced(t *testing.T, save func(path, text string) error, exchange func(slot, target spot) error) (*scene, *batch) {
	t.Helper()
	s := newScene(t)
	s.changes = s.changes[3:4]
	b := s.killedAfter(0, false)
	rig.Must(t, save(s.path("edited"), "mine"), exchange(b.slot(0), rig.Value(b.target("edited", false))))
	return s, b
}

func TestASaveAtTheLastInstantIsPutBack(t *testing.T) {
	for _, save := range []func(path, text string) error{saveInPlace, saveByRename} {
		for _, how := range []func(slot, target spot) error{exchange, exchangeInSteps} {
			s, b := raced(t, save, how)
			if err := b.verify(); !fault.Is(err, Changed) {
				t.Errorf("verify = %v", err)
			}
			s.before["edited"] = "-rw------- mine"
			s.recover()
		}
	}
}

func TestADisplacedSaveThatCannotGoBackIsKept(t *testing.T) {
	s, _ := raced(t, saveInPlace, exchange)
	rig.Must(t, saveByRename(s.path("edited"), "later"))
	s.before["edited"] = "-rw------- later"
	if kept := s.recover("edited").Kept; len(kept) != 1 || string(rig.Value(os.ReadFile(kept[0]))) != "mine" {
		t.Errorf("kept %q", kept)
	}
}

func TestASaveJustAfterTheExchangeFailsTheChanges(t *testing.T) {
	s := newScene(t)
	b := s.killedAfter(9, false)
	rig.Must(t, b.verify(), saveByRename(s.path("edited"), "mine"))
	if err := b.verify(); !fault.Is(err, Changed) {
		t.Errorf("verify = %v", err)
	}
}

func TestAWriterThatOpenedTheFileEarlierLosesNothing(t *testing.T) {
	s := newScene(t)
	editor := rig.Value(os.OpenFile(s.path("edited"), os.O_WRONLY|os.O_APPEND, 0))
	defer editor.Close()
	if !isLocalDisk(editor) {
		t.Skipf("%s does not say here who has a file open", runtime.GOOS)
	}
	err := s.Apply(t.Context(), s.changes, nil)
	rig.Value(editor.WriteString(" and mine"))
	s.before["edited"] += " and mine"
	if after := snapshot(t, s.Tree); !fault.Is(err, Changed) || !maps.Equal(after, s.before) {
		t.Errorf("%v, leaving %q", err, after)
	}
}

func TestAnExchangeInStepsIsRecoveredAfterEach(t *testing.T) {
	for made := 1; made <= 2; made++ {
		s := newScene(t)
		b := s.killedAfter(3, false)
		slot, target := b.slot(3), rig.Value(b.target("edited", false))
		rig.Must(t, move(target, slot.aside()))
		if made == 2 {
			rig.Must(t, move(slot, target))
		}
		s.recover()
	}
}

func TestManyFilesAreSyncedInBulk(t *testing.T) {
	tr := newTree(t)
	var changes []Change
	for i := range bulkFrom {
		changes = append(changes, Change{Name: fmt.Sprintf("d%d/f", i), New: &File{"x", 0o600}})
	}
	rig.Must(t, tr.Apply(changes))
	if all := snapshot(t, tr); len(all) != 2*bulkFrom+1 || all["d7/f"] != "-rw------- x" {
		t.Errorf("%d files and folders, and d7/f is %q", len(all), all["d7/f"])
	}
}

func TestAnUndoFolderOnAnotherDisk(t *testing.T) {
	s := newScene(t)
	other, err := os.MkdirTemp("/dev/shm", "ledger-mcp-test-") //nolint:usetesting // It must be on another file system.
	if err != nil {
		t.Skip("there is no second file system to write to")
	}
	defer os.RemoveAll(other)
	s.Dir = other
	s.killedAfter(8, false)
	s.recover()
	rig.Must(t, s.Apply(t.Context(), s.changes, nil))
	if all := snapshot(t, s.Tree); all["edited"] != "-rwx------ new" || len(all) != 10 {
		t.Errorf("got %q", all)
	}
}
