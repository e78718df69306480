package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
)

const recordFile = "undo.json"

// Undo applies changes to a tree so that they can be taken back after a kill.
// The caller lets one process at a time use it.
type Undo struct {
	Tree *Tree
	// Dir is an existing folder that holds the undo record and, if it is on the
	// tree's mount, the temporary files. Otherwise those lie in a folder of the
	// tree that git ignores.
	Dir string
	// Marks describes each of the names as others know it, such as git. A file whose
	// mark has changed since it was written belongs to them, and is not taken back.
	// Removed has the names that the changes remove, which have nothing else to go by.
	Marks func(ctx context.Context, names []string, removed map[string]bool) (map[string]string, error)
	// KnownMarks, if set, is what Marks would return now. Apply then asks it only to take changes back.
	KnownMarks map[string]string
	// Ready, if set, is called when only the changes themselves are left to make. Its error stops them.
	Ready func() error
	// Finished is called with the note once all changes are on disk; after a kill,
	// perhaps again. If it fails the first time, the changes are taken back.
	Finished func(note []byte) error
}

// Interrupted is an Apply that a kill cut short.
type Interrupted struct {
	Note  []byte
	Names []string // all that it was to change
	// Whole is set if it made every change, so that only tidying up is left.
	Whole bool
	Outcome
}

// Apply is [Tree.Apply] with an undo record, which carries note. The caller has
// run [Undo.Recover] first. Once the first file has changed, ctx no longer stops it.
func (u Undo) Apply(ctx context.Context, changes []Change, note []byte) error {
	state, err := Open(u.Dir)
	if err != nil {
		return err
	}
	defer state.Close()
	b := &batch{record: record{Note: note}, tree: u.Tree, undo: u, state: state}
	defer b.close()
	return b.apply(ctx, changes)
}

// Pending returns the Apply that was cut short, or nil. It writes nothing.
func (u Undo) Pending() (*Interrupted, error) {
	return u.resume(func(*batch, *Interrupted) error { return nil })
}

// Recover finishes an Apply that was cut short if it made every change, and else
// takes it back. It returns nil if there was none. It may itself be cut short.
func (u Undo) Recover(ctx context.Context) (*Interrupted, error) {
	return u.resume(func(b *batch, found *Interrupted) (err error) {
		switch {
		case found == nil:
			return b.discard()
		case !found.Whole:
			found.Outcome, err = b.rollBack(ctx)
			return err
		}
		if err := b.syncFolders(); err != nil {
			return err
		}
		if err := b.finished(); err != nil {
			return err
		}
		return b.discard()
	})
}

// resume opens the recorded batch, if any, and passes it to work.
func (u Undo) resume(work func(*batch, *Interrupted) error) (*Interrupted, error) {
	state, err := Open(u.Dir)
	if err != nil {
		return nil, err
	}
	defer state.Close()
	b := &batch{tree: u.Tree, undo: u, state: state}
	defer b.close()
	var found *Interrupted
	err = b.load()
	if err == nil && len(b.Steps) > 0 {
		found = &Interrupted{Note: b.Note, Names: b.names()}
		found.Whole, err = b.whole()
	}
	if err == nil {
		err = work(b, found)
	}
	if err != nil {
		return nil, fmt.Errorf("recovering the interrupted write recorded in %s: %w", filepath.Join(u.Dir, recordFile), err)
	}
	return found, nil
}

func (b *batch) load() error {
	if _, err := LoadJSON(b.undo.Dir, recordFile, &b.record); err != nil {
		return err
	}
	for _, s := range b.Steps {
		if s.Stage < 0 || s.Stage >= len(b.Stages) {
			return fmt.Errorf("%q has no staging folder", s.Name)
		}
	}
	for i := range b.Stages {
		t, name := b.stageAt(i)
		stage, err := t.openFolder(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		b.stages = append(b.stages, stage)
	}
	return nil
}

// whole reports whether every step was made and displaced what it expected. The
// slots show that, whatever has become of the tree since.
func (b *batch) whole() (bool, error) {
	for i, s := range b.Steps {
		inSlot, err := b.slot(i).look()
		if err != nil || b.slot(i).folder == nil || inSlot.content != s.Old || s.staged(inSlot) {
			return false, err
		}
	}
	return true, nil
}

// staged reports whether what is in the step's slot is its new file.
func (s step) staged(inSlot sight) bool {
	return s.New != absent && inSlot.content == s.New && inSlot.Mode == s.Put.Mode
}

// names reads nothing else of the steps, so it may run while [batch.fill] writes to them.
func (b *batch) names() []string {
	names := make([]string, len(b.Steps))
	for i := range b.Steps {
		names[i] = string(b.Steps[i].Name)
	}
	return names
}

// marks runs beside [batch.fill] too, so it must not read a step's Put.
func (b *batch) marks(ctx context.Context) (map[string]string, error) {
	if b.state == nil {
		return nil, nil
	}
	removed := map[string]bool{}
	for i := range b.Steps {
		if s := &b.Steps[i]; s.New == absent {
			removed[string(s.Name)] = true
		}
	}
	return b.undo.Marks(ctx, b.names(), removed)
}

func (b *batch) finished() error {
	if b.state == nil {
		return nil
	}
	return b.undo.Finished(b.Note)
}

func (b *batch) save(r record) error {
	if b.state == nil {
		return nil
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return b.state.Replace(recordFile, data, 0o600)
}

// saveStages records the staging folders that lie in the tree, and no steps, so
// that after a kill they are found and only removed.
func (b *batch) saveStages() error {
	if !b.stagesInside() {
		return nil
	}
	return b.save(record{Stages: b.Stages})
}

func (b *batch) stagesInside() bool {
	return slices.ContainsFunc(b.Stages, func(name []byte) bool { return len(name) > 0 })
}

// discard removes the staging folders and the record. The steps are forgotten
// first, since a slot that was emptied here would look like a step that was made.
func (b *batch) discard() error {
	if err := b.saveStages(); err != nil {
		return err
	}
	if !b.stagesInside() {
		if err := b.removeRecord(); err != nil {
			return err
		}
	}
	// Freeing a file's blocks can wait for the disk. What fails here is tried again below.
	_ = inParallel(context.Background(), syncers, len(b.Steps), func(i int) error {
		if b.Steps[i].Stage < len(b.stages) && b.slot(i).folder != nil {
			_ = b.slot(i).remove()
		}
		return nil
	})
	b.close()
	for _, name := range b.Stages {
		if len(name) > 0 {
			if err := b.tree.root.RemoveAll(string(name)); err != nil {
				return err
			}
		}
	}
	if err := b.removeRecord(); err != nil || b.state == nil {
		return err
	}
	unfinished, _ := fs.Glob(b.state.root.FS(), tempPattern)
	for _, name := range unfinished {
		_ = b.state.root.Remove(name)
	}
	return b.state.root.RemoveAll(outsideStage)
}

func (b *batch) removeRecord() error {
	if b.state == nil {
		return nil
	}
	if err := b.state.Remove(recordFile); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
