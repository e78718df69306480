package check

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ledger-mcp/internal/checkouts"
	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/sandbox"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/digest"
)

// A checkout is a lane's folder while one job has it. Between runs its work folder
// holds a tree's files and no others, and the folders to keep lie beside it.
type checkout struct {
	project worktree.Project
	job     Job
	folders sandbox.Folders
	lock    *filelock.Lock
	closing sync.WaitGroup // of merges, which no check waits for
}

// openCheckout waits until the job's lane is free.
func (r Runner) openCheckout(ctx context.Context, job Job) (*checkout, error) {
	lock, err := r.lock(ctx, string(job.Lane))
	if err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(r.Dir)
	dir = filepath.Join(dir, string(job.Lane))
	if err == nil && job.Lane == Stranger {
		err = removeAll(dir) // in case the last job was killed
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		lock.Release()
		return nil, err
	}
	return &checkout{project: r.Project, job: job, folders: sandbox.Folders(dir), lock: lock}, nil
}

// close frees the lane. It does nothing for nil.
func (c *checkout) close() {
	if c == nil {
		return
	}
	if c.job.Lane == Stranger {
		_ = removeAll(string(c.folders)) // The next job tries again.
	}
	c.closing.Wait()
	c.lock.Release()
}

func (c *checkout) path(names ...string) string {
	return filepath.Join(string(c.folders), filepath.Join(names...))
}

// Files and folders of a lane, beside those of its [sandbox.Folders].
const (
	cleanMark  = "clean"   // exists only while the work folder is as git wrote it, and holds the digest of its snapshot
	keptDir    = "kept"    // the folders to keep, between runs
	touchedDir = "touched" // tracked files that a check wrote to, until they are compared
)

// prepare makes the work folder hold the job's tree and the kept folders, and returns the state of the tree's files.
func (c *checkout) prepare(ctx context.Context) (snapshot, error) {
	stale := []string{c.folders.Home(), c.folders.Temp(), c.path(touchedDir)}
	left, _ := os.ReadFile(c.path(cleanMark)) // With none, all is written afresh.
	if err := os.Remove(c.path(cleanMark)); errors.Is(err, fs.ErrNotExist) {
		stale = append(stale, c.folders.Work(), c.folders.Work()+".index", c.folders.Work()+".index.lock") // A run was cut short.
	} else if err != nil {
		return nil, err
	}
	if err := removeAll(stale...); err != nil {
		return nil, err
	}
	before, err := c.write(ctx, left)
	if err != nil {
		return nil, err
	}
	for _, name := range c.keep(before) {
		if err := c.bringBack(name); err != nil {
			return nil, err
		}
	}
	return before, nil
}

// write puts the job's tree in the work folder, and returns its snapshot. Left is the folder's digest after the last run, or nil.
func (c *checkout) write(ctx context.Context, left []byte) (snapshot, error) {
	trees, merged, err := c.job.merge(ctx, c.project)
	if err != nil {
		return nil, err
	}
	defer c.closing.Go(trees.Close)
	work := c.folders.Work()
	folder := worktree.Folder{Dir: string(c.folders), Name: filepath.Base(work), NoHistory: true}
	if s := updateIfAsLeft(ctx, trees, merged, folder, left); s != nil {
		return s, nil
	}
	if err := trees.Write(ctx, merged, folder); err != nil {
		return nil, err
	}
	return takeSnapshot(work)
}

// updateIfAsLeft writes only what differs from the folder's last tree, and returns the new snapshot. If the
// folder turns out not to have had the digest left, or anything fails, it returns nil: all must be written.
func updateIfAsLeft(ctx context.Context, trees *worktree.Trees, merged worktree.Merged, folder worktree.Folder, left []byte) snapshot {
	if len(left) == 0 {
		return nil
	}
	names, err := trees.Differences(ctx, merged, folder)
	if err != nil {
		return nil
	}
	before, after, err := follow(folder.Path(), names, func() error { return trees.Update(ctx, merged, folder) })
	if err != nil || !bytes.Equal(before, left) {
		return nil
	}
	return after
}

// keptPath is where a folder of the checkout lies between runs.
func (c *checkout) keptPath(name string) string {
	sum := digest.Parts(name)
	return c.path(keptDir, sum[len(sum)-16:])
}

// keep returns the job's folders that can be kept beside a tree: those that have no tracked
// files. One that lies in another of them is left out, since it moves with that.
func (c *checkout) keep(tree snapshot) []string {
	untracked := slices.DeleteFunc(slices.Clone(c.job.Keep), tree.has)
	return slices.DeleteFunc(slices.Clone(untracked), func(name string) bool {
		return slices.ContainsFunc(untracked, func(outer string) bool { return strings.HasPrefix(name, outer+"/") })
	})
}

// bringBack moves a kept folder into the checkout.
func (c *checkout) bringBack(name string) error {
	if isAbsent(c.keptPath(name)) || !c.leadsThroughFolders(name) {
		return nil
	}
	return move(c.keptPath(name), filepath.Join(c.folders.Work(), name))
}

// putAway moves a folder to keep out of the checkout.
func (c *checkout) putAway(name string) error {
	path := filepath.Join(c.folders.Work(), name)
	if !c.leadsThroughFolders(name) || isAbsent(path) {
		return nil
	}
	if err := removeAll(c.keptPath(name)); err != nil {
		return err
	}
	return move(path, c.keptPath(name))
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// leadsThroughFolders reports whether every part of name that exists is a folder, and so no link that could lead out.
func (c *checkout) leadsThroughFolders(name string) bool {
	path := c.folders.Work()
	for part := range strings.SplitSeq(name, "/") {
		path = filepath.Join(path, part)
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			return errors.Is(err, fs.ErrNotExist)
		}
	}
	return true
}

// restore undoes what a check did to the work folder, and returns the tracked files that it had changed.
func (c *checkout) restore(ctx context.Context, before snapshot) (changed []string, err error) {
	work := c.folders.Work()
	if info, err := os.Lstat(work); err != nil || !info.IsDir() {
		return []string{"."}, nil //nolint:nilerr // Only a check with no sandbox can do this. The next run starts afresh.
	}
	if err := os.Chmod(work, 0o700); err != nil {
		return nil, err
	}
	for _, name := range c.keep(before) {
		_ = c.putAway(name) // If the check made that impossible, the folder is swept away with the rest.
	}
	mark := make(chan []byte, 1)
	go func() { mark <- before.digest() }()
	touched, changed, err := before.sweep(work)
	if err != nil {
		return nil, err
	}
	if len(touched)+len(changed) > 0 {
		differing, err := c.compare(ctx, touched)
		if err != nil {
			return nil, err
		}
		changed = append(changed, differing...)
	}
	slices.Sort(changed)
	for i, name := range changed {
		changed[i] = strings.ToValidUTF8(name, "\uFFFD")
	}
	return changed, os.WriteFile(c.path(cleanMark), <-mark, 0o600)
}

// compare writes the tree again, and returns those of the touched files that had differed from it.
// A generator that writes the same bytes has changed nothing.
func (c *checkout) compare(ctx context.Context, touched []string) (differing []string, err error) {
	for i, name := range touched {
		if err := move(filepath.Join(c.folders.Work(), name), c.path(touchedDir, strconv.Itoa(i))); err != nil {
			return nil, err
		}
	}
	if _, err := c.write(ctx, nil); err != nil {
		return nil, err
	}
	for i, name := range touched {
		if !sameFile(filepath.Join(c.folders.Work(), name), c.path(touchedDir, strconv.Itoa(i))) {
			differing = append(differing, name)
		}
	}
	return differing, removeAll(c.path(touchedDir))
}

// sameFile reports whether git would store two files or links alike.
func sameFile(a, b string) bool {
	const stored = fs.ModeType | 0o100
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	if errA != nil || errB != nil || infoA.Mode()&stored != infoB.Mode()&stored || infoA.Size() != infoB.Size() {
		return false
	}
	read := os.ReadFile
	if !infoA.Mode().IsRegular() {
		read = func(link string) ([]byte, error) {
			target, err := os.Readlink(link)
			return []byte(target), err
		}
	}
	dataA, errA := read(a)
	dataB, errB := read(b)
	return errA == nil && errB == nil && bytes.Equal(dataA, dataB)
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func removeAll(paths ...string) error {
	for _, path := range paths {
		if err := checkouts.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
