package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"

	"ledger-mcp/kernel/fault"
)

// Change turns the file at Name from Old into New. Nil means no file. A file
// that replaces a regular file gets exactly New's mode; others obey the umask.
type Change struct {
	Name     string
	Old, New *File
}

// Apply makes all of the changes or none. Each name may occur once. Folders are
// made as needed, and removed when a removal empties them. If another program
// saves one of the files meanwhile, that save stays and the error is [Changed].
//
// A kill may leave some of the changes; [Undo.Apply] guards against that.
func (t *Tree) Apply(changes []Change) error {
	b := &batch{tree: t}
	defer b.close()
	return b.apply(context.Background(), changes)
}

// apply prepares every new file in a staging folder, and then exchanges each
// with the file that it replaces. Nothing is overwritten: what was displaced
// waits in the staging folder, to be checked and if need be put back.
func (b *batch) apply(ctx context.Context, changes []Change) error {
	if err := b.plan(changes); err != nil {
		return err
	}
	if err := b.prepare(ctx, changes); err != nil {
		return errors.Join(err, b.discard())
	}
	// From here ctx is ignored, since finishing is quicker than taking back.
	err := b.commit()
	if err == nil {
		err = b.verify()
	}
	if err == nil {
		err = b.finished()
	}
	if err == nil {
		return b.discard()
	}
	outcome, stuck := b.rollBack(context.WithoutCancel(ctx))
	if stuck != nil {
		return fmt.Errorf("%w; the files already changed could not be put back: %w", err, stuck)
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code == Changed {
		return fault.New(Changed, "%s; %s", refusal.Message, outcome).WithHint("Try again.")
	}
	if len(outcome.Left) > 0 || len(outcome.Kept) > 0 {
		return fmt.Errorf("%w; %s", err, outcome)
	}
	return err
}

// commit removes first, since a new file may take the place of a folder or a
// new folder that of a file.
func (b *batch) commit() error {
	emptied, needed := map[string]bool{}, map[string]bool{".": true}
	for i, s := range b.Steps {
		if s.New == absent {
			if err := b.place(i); err != nil {
				return err
			}
			emptied[path.Dir(string(s.Name))] = true
			continue
		}
		for dir := path.Dir(string(s.Name)); !needed[dir]; dir = path.Dir(dir) {
			needed[dir] = true // Made anew, it would lose its permissions.
		}
	}
	for dir := range emptied {
		b.prune(dir, needed)
	}
	for i, s := range b.Steps {
		if s.New != absent {
			if err := b.place(i); err != nil {
				return err
			}
		}
	}
	return b.syncFolders()
}

// place makes step i in the tree.
func (b *batch) place(i int) error {
	s, name := b.Steps[i], string(b.Steps[i].Name)
	target, err := b.target(name, s.Old == absent)
	if err != nil {
		return b.tree.writeError(name, err)
	}
	now, err := target.look()
	if err == nil && now.content == folderContent && s.Old == absent && target.remove() == nil {
		now.content = absent // An empty folder gives way.
	}
	switch {
	case err != nil:
	case now.content != s.Old:
		return changed(name)
	case s.New == absent:
		err = move(target, b.slot(i))
	case s.Old == absent:
		err = move(b.slot(i), target)
	default:
		err = exchange(b.slot(i), target)
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return changed(name)
	}
	if err != nil {
		return b.tree.writeError(name, err)
	}
	return nil
}

// verify looks for a save that raced with the commit. One that came just before
// an exchange is in the displaced file, and one that came after is in the tree.
func (b *batch) verify() error {
	err := inParallel(context.Background(), runtime.GOMAXPROCS(0), len(b.Steps), b.verifyDisplaced)
	if err != nil {
		return err
	}
	b.leaveFolder() // It may have been moved.
	for _, s := range b.Steps {
		name := string(s.Name)
		if s.New == absent {
			continue
		}
		target, err := b.target(name, false)
		if err != nil {
			return err
		}
		if id, err := target.identity(); err == nil && id == s.Put {
			continue
		}
		if now, err := target.look(); err != nil || now.content != s.New {
			return changed(name)
		}
	}
	return nil
}

func (b *batch) verifyDisplaced(i int) error {
	s := b.Steps[i]
	if s.Old == absent {
		return nil
	}
	displaced, err := b.slot(i).lookOnceClosed()
	if errors.Is(err, errOpenForWriting) {
		return fault.New(Changed, "another program has %q open for writing", s.Name)
	}
	if err == nil && displaced.content != s.Old {
		return changed(string(s.Name))
	}
	return err
}

// prune removes dir and the folders above it, short of one to keep, while they are empty.
func (b *batch) prune(dir string, keep map[string]bool) {
	b.leaveFolder()
	for ; !keep[dir] && dir != "."; dir = path.Dir(dir) {
		info, err := b.tree.Lstat(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil || !info.IsDir() || b.tree.root.Remove(dir) != nil {
			return
		}
	}
}

// syncFolders makes every move durable: it syncs the staging folders, and all
// above a changed file, since any of those may have been made or emptied.
func (b *batch) syncFolders() error {
	var folders []string
	seen := map[string]bool{}
	for _, s := range b.Steps {
		for dir := path.Dir(string(s.Name)); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			if b.tree.isFolder(dir) {
				folders = append(folders, dir)
			}
		}
	}
	bulk := b.syncsInBulk(len(folders))
	if !bulk {
		err := inParallel(context.Background(), syncers, len(folders), func(i int) error { return b.tree.syncFolder(folders[i]) })
		if err != nil {
			return err
		}
	}
	return b.syncStages(bulk)
}

func changed(name string) error {
	return fault.New(Changed, "another program changed %q while it was being written", name)
}
