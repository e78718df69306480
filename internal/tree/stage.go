package tree

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"ledger-mcp/kernel/paths"
)

const (
	// outsideStage is the staging folder beside an undo record.
	outsideStage = "stage"
	// syncers is how many calls that wait for the disk run at once.
	syncers = 16
	// bulkFrom is the number of syncs from which one of the whole file system is quicker.
	bulkFrom = 256
)

// record is what is known of a batch after a kill. Names are bytes because JSON
// text cannot hold every file name.
type record struct {
	Note []byte `json:"note"`
	// Anchor is the inode of the tree's root. If that differs, the tree was copied,
	// as by a move to another disk, and no file has its inode any more.
	Anchor uint64 `json:"anchor"`
	// Stages are the staging folders in the tree; an empty name is the one outside.
	Stages [][]byte `json:"stages"`
	Steps  []step   `json:"steps"`
}

// step is one change. It has a slot in a staging folder, which holds the new
// file until the step is made, and the displaced one after.
type step struct {
	Name  []byte   `json:"name"`
	Base  []byte   `json:"base"` // the deepest folder above Name that existed before
	Stage int      `json:"stage,omitzero"`
	Old   content  `json:"old,omitzero"`
	New   content  `json:"new,omitzero"`
	Put   identity `json:"put,omitzero"`  // of the new file
	Mark  string   `json:"mark,omitzero"` // see [Undo.Marks]
}

// batch is a set of changes that is being made or taken back.
type batch struct {
	record
	tree   *Tree
	undo   Undo
	state  *Tree     // the folder of the undo record; nil if none is kept
	stages []*folder // one for each of Stages; nil if it does not exist

	// here is the folder of the last target, kept open since the next is often in it too.
	here     *folder
	hereName string
}

func (b *batch) close() {
	b.leaveFolder()
	for _, stage := range b.stages {
		stage.close()
	}
	b.stages = nil
}

func (b *batch) leaveFolder() {
	b.here.close()
	b.here = nil
}

func (b *batch) slot(i int) spot { return spot{b.stages[b.Steps[i].Stage], strconv.Itoa(i)} }

// target returns the place of name in the tree. If create is set, it makes the folders above.
func (b *batch) target(name string, create bool) (target spot, err error) {
	if dir := path.Dir(name); b.here == nil || dir != b.hereName {
		b.leaveFolder()
		if create {
			err = b.tree.mkdirAll(dir, false)
		}
		if err == nil {
			b.here, err = b.tree.openFolder(dir)
		}
		b.hereName = dir
	}
	if errors.Is(err, fs.ErrNotExist) && !create {
		err = nil
	}
	return spot{b.here, path.Base(name)}, err
}

// stageAt returns the tree that holds staging folder i, and its name there.
func (b *batch) stageAt(i int) (*Tree, string) {
	if len(b.Stages[i]) == 0 {
		return b.state, outsideStage
	}
	return b.tree, string(b.Stages[i])
}

// plan turns changes into steps, and chooses their staging folders. It writes nothing.
func (b *batch) plan(changes []Change) (err error) {
	if b.Anchor, err = b.tree.Inode(); err != nil {
		return err
	}
	inside := tempName(".")
	known, stages := map[string]step{}, map[string]int{}
	for _, c := range changes {
		if err := paths.Check(c.Name); err != nil {
			return err
		}
		s, ok := known[path.Dir(c.Name)]
		if !ok {
			base := b.tree.nearestFolder(c.Name)
			stage, err := b.stageFor(base, inside)
			if err != nil {
				return b.tree.writeError(c.Name, err)
			}
			if _, ok := stages[stage]; !ok {
				stages[stage] = len(b.Stages)
				b.Stages = append(b.Stages, []byte(stage))
			}
			s = step{Base: []byte(base), Stage: stages[stage]}
			known[path.Dir(c.Name)] = s
		}
		s.Name, s.Old, s.New = []byte(c.Name), contentOf(c.Old), contentOf(c.New)
		if s.Old != absent || s.New != absent {
			b.Steps = append(b.Steps, s)
		}
	}
	return nil
}

// stageFor returns the staging folder for files of dir. A rename cannot cross
// mounts, so if the folder outside is on another, it is one called inside, at
// the top of dir's mount or of the tree.
func (b *batch) stageFor(dir, inside string) (string, error) {
	from, err := b.tree.openFolder(dir)
	if err != nil {
		return "", err
	}
	defer from.close()
	reaches := func(t *Tree, name string) bool {
		to, err := t.openFolder(name)
		defer to.close()
		return err == nil && sameMount(from.file, to.file)
	}
	if b.state != nil && reaches(b.state, ".") {
		return "", nil
	}
	for dir != "." && reaches(b.tree, path.Dir(dir)) {
		dir = path.Dir(dir)
	}
	return path.Join(dir, inside), nil
}

// prepare does all that needs space or time, and changes none of the files.
func (b *batch) prepare(ctx context.Context, changes []Change) error {
	if err := b.saveStages(); err != nil {
		return err
	}
	for i := range b.Stages {
		if err := b.makeStage(i); err != nil {
			return err
		}
	}
	marks := b.undo.KnownMarks
	group, running := errgroup.WithContext(ctx)
	if marks == nil {
		group.Go(func() (err error) {
			marks, err = b.marks(running)
			return err
		})
	}
	group.Go(func() error { return b.fill(running, changes) })
	if err := group.Wait(); err != nil {
		return err
	}
	for i, s := range b.Steps {
		b.Steps[i].Mark = marks[string(s.Name)]
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := b.save(b.record); err != nil || b.undo.Ready == nil {
		return err
	}
	return b.undo.Ready()
}

func (b *batch) makeStage(i int) error {
	t, name := b.stageAt(i)
	mkdir := t.mkdir
	if t == b.state { // Saving the record there syncs that folder.
		mkdir = t.root.MkdirAll
	}
	if err := mkdir(name, 0o700); err != nil {
		return err
	}
	stage, err := t.openFolder(name)
	if err != nil {
		return err
	}
	b.stages = append(b.stages, stage)
	if t == b.tree {
		return stage.root.WriteFile(ignoreFile, []byte(ignoreAll), 0o600)
	}
	return nil
}

// fill writes each new file to its slot, durably.
func (b *batch) fill(ctx context.Context, changes []Change) error {
	byName := make(map[string]*Change, len(changes))
	for i := range changes {
		byName[changes[i].Name] = &changes[i]
	}
	bulk, workers := b.syncsInBulk(len(b.Steps)), syncers
	if bulk {
		workers = 1 // Files are created in a folder one at a time anyway.
	}
	// The system dates files by a coarse clock. A date from the fine one tells
	// our file from one with the same content that is written a moment later.
	date := time.Now()
	err := inParallel(ctx, workers, len(b.Steps), func(i int) (err error) {
		c, slot := byName[string(b.Steps[i].Name)], b.slot(i)
		if c.New == nil {
			return nil
		}
		if c.New.IsLink() {
			err = slot.root.Symlink(c.New.Data, slot.name)
		} else {
			options := writeOptions{exactMode: c.Old != nil && !c.Old.IsLink(), date: date, syncLater: bulk}
			err = writeFile(slot.root, slot.name, strings.NewReader(c.New.Data), c.New.Mode.Perm(), options)
		}
		if err == nil {
			b.Steps[i].Put, err = slot.identity()
		}
		if err != nil {
			return b.tree.writeError(c.Name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.syncStages(bulk)
}

// syncsInBulk reports whether so many syncs are better done as one for each file system.
func (b *batch) syncsInBulk(syncs int) bool {
	if syncs < bulkFrom {
		return false
	}
	for _, stage := range b.stages {
		if stage == nil || !isLocalDisk(stage.file) {
			return false
		}
	}
	return true
}

// syncStages syncs each staging folder, and for bulk all else on its file system.
func (b *batch) syncStages(bulk bool) error {
	for _, stage := range b.stages {
		if stage == nil || runtime.GOOS == "windows" {
			continue
		}
		if bulk {
			if err := syncFileSystem(stage.file); err != nil {
				return err
			}
		}
		if err := stage.file.Sync(); err != nil {
			return err
		}
	}
	return nil
}

// inParallel calls work for each number below n, until one fails or ctx ends.
func inParallel(ctx context.Context, workers, n int, work func(int) error) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers, n) {
		group.Go(func() error {
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					return nil
				}
				if err := work(i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
