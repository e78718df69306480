package check

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A snapshot has the state of each file and folder of a checkout, but its .git, by its name with slashes.
//
// Git's index cannot serve for this: it takes a file that is changed within a second
// for the same, and does not see a nested .git, a socket or what is in a submodule's folder.
type snapshot map[string]stamp

// A stamp changes whenever its file is written to.
type stamp struct {
	folder      bool
	permissions fs.FileMode
	size        int64
	inode       uint64
	changed     int64 // in nanoseconds; on Unix the ctime, which no program can set
}

func takeSnapshot(root string) (snapshot, error) {
	s := snapshot{}
	return s, walk(root, func(name string, now stamp) (bool, error) {
		s[name] = now
		return true, nil
	})
}

// sweep removes from root all that s lacks. It returns the files of s that may have been written to, and those that are gone.
func (s snapshot) sweep(root string) (touched, gone []string, err error) {
	if err := removeAll(filepath.Join(root, ".git")); err != nil {
		return nil, nil, err
	}
	seen := make(map[string]bool, len(s))
	err = walk(root, func(name string, now stamp) (enter bool, err error) {
		was, tracked := s[name]
		if !tracked || was.folder != now.folder {
			return false, removeAll(filepath.Join(root, name))
		}
		seen[name] = true
		switch {
		case now.folder && now.permissions != was.permissions:
			err = os.Chmod(filepath.Join(root, name), was.permissions)
		case !now.folder && now != was:
			touched = append(touched, name)
		}
		return true, err
	})
	for name, was := range s {
		if !was.folder && !seen[name] {
			gone = append(gone, name)
		}
	}
	return touched, gone, err
}

// walk calls visit, one call at a time, for all below root but its .git. It enters
// a folder if visit says so, follows no link, and reads several folders at once.
func walk(root string, visit func(name string, now stamp) (enter bool, err error)) error {
	var (
		group errgroup.Group
		mu    sync.Mutex
		list  func(dir string) error
	)
	group.SetLimit(runtime.GOMAXPROCS(0))
	list = func(dir string) error {
		entries, err := readStamps(filepath.Join(root, dir))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			name := path.Join(dir, entry.name)
			if name == ".git" {
				continue
			}
			mu.Lock()
			enter, err := visit(name, entry.stamp)
			mu.Unlock()
			if err == nil && enter && entry.folder && !group.TryGo(func() error { return list(name) }) {
				err = list(name)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	group.Go(func() error { return list("") })
	return group.Wait()
}

type stamped struct {
	name string
	stamp
}

func readStamps(dir string) ([]stamped, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	entries := make([]stamped, len(names))
	for i, name := range names {
		entries[i].name = name
		if entries[i].stamp, err = stampOf(folder, name); err != nil {
			return nil, &fs.PathError{Op: "stat", Path: filepath.Join(dir, name), Err: err}
		}
	}
	return entries, nil
}
