package tree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/paths"
)

// Outcome says what taking changes back did not undo.
type Outcome struct {
	// Left names the changed files that someone has since edited, staged or committed.
	Left []string
	// Kept holds the paths of saves that were displaced and could not be put back.
	Kept []string
}

// String describes the outcome as part of a sentence.
func (o Outcome) String() string {
	text := "what was written has been taken back"
	if len(o.Left) > 0 {
		text += ", except in files that may have been edited, staged or committed since: " + frame.Line(frame.Summary(o.Left))
	}
	if len(o.Kept) > 0 {
		text += "; what another program saved meanwhile is kept in " + frame.Line(frame.Summary(o.Kept))
	}
	return text
}

// rollBack undoes the steps that were made, in the reverse of the commit's order.
// Each file goes back to where it came from, so a kill here leaves a state that
// a kill during the commit could have left.
func (b *batch) rollBack(ctx context.Context) (outcome Outcome, err error) {
	marks, err := b.marks(ctx)
	if err != nil {
		return outcome, err
	}
	anchor, err := b.tree.Inode()
	if err != nil {
		return outcome, err
	}
	b.leaveFolder()
	undoEach := func(removals bool) error {
		for i, s := range b.Steps {
			if removals != (s.New == absent) {
				continue
			}
			left, err := b.undoStep(i, marks[string(s.Name)] != s.Mark, anchor != b.Anchor)
			if err != nil {
				return b.tree.writeError(string(s.Name), err)
			}
			if left {
				outcome.Left = append(outcome.Left, string(s.Name))
			}
		}
		return nil
	}
	if err := undoEach(false); err != nil {
		return outcome, err
	}
	b.pruneNewFolders()
	if err := undoEach(true); err != nil {
		return outcome, err
	}
	slices.Sort(outcome.Left)
	if outcome.Kept, err = b.keepSaves(); err != nil {
		return outcome, err
	}
	if err := b.syncFolders(); err != nil {
		return outcome, err
	}
	return outcome, b.discard()
}

// undoStep takes back step i if it was made, its file is still the one that it
// put there, and nobody has claimed that. It reports a change that it leaves.
func (b *batch) undoStep(i int, claimed, copied bool) (left bool, err error) {
	s, slot := b.Steps[i], b.slot(i)
	target, err := b.target(string(s.Name), false)
	if fault.Is(err, paths.Unsafe) { // A link has replaced one of its folders.
		target, err = spot{}, nil
	}
	if err == nil {
		err = settleExchange(slot, target)
	}
	if err != nil {
		return false, err
	}
	inSlot, err := slot.look()
	if err != nil || s.staged(inSlot) || s.New == absent && inSlot.content == absent && slot.folder != nil {
		return false, err // It was not made.
	}
	now, err := target.look()
	if err != nil {
		return false, err
	}
	if claimed || !s.put(now, copied) || s.Old != absent && inSlot.content == absent {
		return now.content != s.Old, nil
	}
	err = b.moveBack(i, copied)
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNotFolder) || fault.Is(err, Changed) || fault.Is(err, paths.Unsafe) {
		return true, nil
	}
	return false, err
}

// put reports whether now is the very file that the step put in the tree.
func (s step) put(now sight, copied bool) bool {
	if copied {
		now.Inode = s.Put.Inode
	}
	return now.content == s.New && (s.New == absent || now.identity == s.Put)
}

func (b *batch) moveBack(i int, copied bool) error {
	s, slot := b.Steps[i], b.slot(i)
	target, err := b.target(string(s.Name), true)
	if err != nil {
		return err
	}
	if slot.folder == nil || !sameMount(slot.file, target.file) {
		return b.copyBack(i)
	}
	if s.Old != absent {
		// With its old date, a build tool would keep what it made of the new file.
		if id, err := slot.identity(); err == nil && id.Mode.IsRegular() {
			_ = slot.root.Chtimes(slot.name, time.Time{}, time.Now())
		}
	}
	back, forth := func() error { return exchange(slot, target) }, func() error { return exchange(slot, target) }
	switch {
	case s.New == absent:
		return move(slot, target)
	case s.Old == absent:
		back, forth = func() error { return move(target, slot) }, func() error { return move(slot, target) }
	}
	if err := back(); err != nil {
		return err
	}
	// A save may have come between the look at the file and its move.
	if taken, err := slot.lookOnceClosed(); err != nil || !s.put(taken, copied) {
		return errors.Join(changed(string(s.Name)), forth())
	}
	return nil
}

// copyBack is moveBack for a step whose staging folder was removed, or stayed
// behind when the tree was moved to another disk.
func (b *batch) copyBack(i int) (err error) {
	s, slot := b.Steps[i], b.slot(i)
	b.leaveFolder()
	back := Change{Name: string(s.Name)}
	if back.Old, err = b.tree.Load(back.Name, s.Put.Size); err != nil {
		return err
	}
	if contentOf(back.Old) != s.New {
		return changed(back.Name)
	}
	if s.Old != absent {
		id, err := slot.identity()
		if err != nil {
			return err
		}
		if back.New, err = (&Tree{root: slot.root}).Load(slot.name, id.Size); err != nil {
			return err
		}
	}
	return b.tree.Apply([]Change{back})
}

func (b *batch) pruneNewFolders() {
	seen := map[string]bool{}
	for _, s := range b.Steps {
		if dir := path.Dir(string(s.Name)); s.Old == absent && !seen[dir] {
			seen[dir] = true
			b.prune(dir, map[string]bool{string(s.Base): true})
		}
	}
}

// keepSaves moves out of the staging folders whatever is neither a step's old
// file nor its new one, and returns where it went.
func (b *batch) keepSaves() (kept []string, err error) {
	keep := ".ledger-mcp-kept-" + rand.Text()[:8]
	for n, stage := range b.stages {
		if stage == nil {
			continue
		}
		entries, err := fs.ReadDir(stage.root.FS(), ".")
		if err != nil {
			return kept, err
		}
		t, dir := b.stageAt(n)
		for _, entry := range entries {
			i, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".aside"))
			if err != nil || i < 0 || i >= len(b.Steps) {
				continue
			}
			s := b.Steps[i]
			if found, err := (spot{stage, entry.Name()}).look(); err == nil && (found.content == s.Old || found.content == s.New) {
				continue
			}
			name := path.Join(path.Dir(dir), keep, entry.Name(), path.Base(string(s.Name)))
			if err := t.moveDurably(path.Join(dir, entry.Name()), name); err != nil {
				return kept, fmt.Errorf("keeping a save of %q: %w", s.Name, err)
			}
			kept = append(kept, filepath.Join(t.root.Name(), filepath.FromSlash(name)))
		}
	}
	return kept, nil
}

func (t *Tree) moveDurably(from, to string) error {
	if err := t.mkdirAll(path.Dir(to), true); err != nil {
		return err
	}
	if err := t.root.Rename(from, to); err != nil {
		return err
	}
	return t.syncFolder(path.Dir(to))
}
