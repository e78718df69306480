package check

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A snapshot has the state of all in a checkout but its .git: the entries of each
// folder in order of name, by the folder's name with slashes. The top is ".".
//
// Git's index cannot serve for this: it takes a file that is changed within a second
// for the same, and does not see a nested .git, a socket or what is in a submodule's folder.
type snapshot map[string][]entry

type entry struct {
	name string
	stamp
}

// A stamp changes whenever its file is written to. A folder's has only its permissions.
type stamp struct {
	folder      bool
	permissions fs.FileMode
	size        int64
	inode       uint64
	changed     int64 // in nanoseconds; on Unix the ctime, which no program can set
}

func takeSnapshot(root string) (snapshot, error) {
	s := snapshot{}
	return s, s.fill(root, anyFolder)
}

func anyFolder(string) bool { return true }

// follow takes a snapshot of root while write changes the named files, and no others, without waiting for that.
// It returns the digest that root had before, and the snapshot that it has after.
func follow(root string, names []string, write func() error) (before []byte, after snapshot, err error) {
	affected := map[string]bool{".": true}
	for _, name := range names {
		for ; !affected[name]; name = path.Dir(name) {
			affected[name] = true
		}
	}
	s := snapshot{}
	if err := s.fill(root, func(dir string) bool { return affected[dir] }); err != nil {
		return nil, nil, err
	}
	var writing errgroup.Group
	writing.Go(write)
	if err := errors.Join(s.fill(root, anyFolder), writing.Wait()); err != nil {
		return nil, nil, err
	}
	before = s.digest()
	maps.DeleteFunc(s, func(dir string, _ []entry) bool { return affected[dir] })
	return before, s, s.fill(root, anyFolder)
}

// fill reads the wanted folders that s lacks.
func (s snapshot) fill(root string, wanted func(dir string) bool) error {
	lacking := func(dir string) []string {
		return slices.DeleteFunc(foldersIn(dir, s[dir]), func(name string) bool { return s[name] != nil || !wanted(name) })
	}
	start := []string{"."}
	if s["."] != nil {
		start = nil
		for dir := range s {
			start = append(start, lacking(dir)...)
		}
	}
	return walk(root, start, func(dir string, entries []entry) ([]string, error) {
		s[dir] = entries
		return lacking(dir), nil
	})
}

func (s snapshot) has(name string) bool {
	_, found := find(s[path.Dir(name)], path.Base(name))
	return found
}

func find(entries []entry, name string) (entry, bool) {
	i, found := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !found {
		return entry{}, false
	}
	return entries[i], true
}

// digest is the same for two snapshots of a checkout only if nothing in it was touched between them.
func (s snapshot) digest() []byte {
	hash := sha256.New()
	var record []byte
	for _, dir := range slices.Sorted(maps.Keys(s)) {
		record = append(append(record[:0], dir...), 0)
		for _, e := range s[dir] {
			record = append(append(record, e.name...), 0)
			for _, number := range [...]uint64{uint64(e.permissions), uint64(e.size), e.inode, uint64(e.changed)} {
				record = binary.LittleEndian.AppendUint64(record, number)
			}
		}
		hash.Write(append(record, 0))
	}
	return hash.Sum(nil)
}

// sweep removes from root all that s lacks. It returns the files of s that may have been written to, and those that are gone.
func (s snapshot) sweep(root string) (touched, gone []string, err error) {
	if err := removeAll(filepath.Join(root, ".git")); err != nil {
		return nil, nil, err
	}
	err = walk(root, []string{"."}, func(dir string, entries []entry) (enter []string, err error) {
		if slices.Equal(entries, s[dir]) {
			return foldersIn(dir, entries), nil
		}
		var kept []entry
		for _, now := range entries {
			name := path.Join(dir, now.name)
			was, tracked := find(s[dir], now.name)
			switch {
			case !tracked || was.folder != now.folder:
				if err := removeAll(filepath.Join(root, name)); err != nil {
					return nil, err
				}
				continue
			case now == was:
			case now.folder:
				if err := os.Chmod(filepath.Join(root, name), was.permissions); err != nil {
					return nil, err
				}
			default:
				touched = append(touched, name)
			}
			kept = append(kept, now)
		}
		for _, was := range s[dir] {
			if _, found := find(kept, was.name); !found {
				gone = s.appendFiles(gone, dir, was)
			}
		}
		return foldersIn(dir, kept), nil
	})
	return touched, gone, err
}

// appendFiles appends the name of an entry of dir, or for a folder those of all files below it.
func (s snapshot) appendFiles(names []string, dir string, e entry) []string {
	name := path.Join(dir, e.name)
	if !e.folder {
		return append(names, name)
	}
	for _, inside := range s[name] {
		names = s.appendFiles(names, name, inside)
	}
	return names
}

func foldersIn(dir string, entries []entry) (names []string) {
	for _, e := range entries {
		if e.folder {
			names = append(names, path.Join(dir, e.name))
		}
	}
	return names
}

// walk calls visit, one call at a time, with the entries of each folder of start, and of each
// that visit returns. It leaves out root's .git, and reads several folders at once.
func walk(root string, start []string, visit func(dir string, entries []entry) (enter []string, err error)) error {
	var (
		group errgroup.Group
		mu    sync.Mutex
		list  func(dir string) error
	)
	group.SetLimit(4 * runtime.GOMAXPROCS(0)) // With spare ones, no core idles while a new goroutine starts.
	listAll := func(dirs []string) (err error) {
		for _, dir := range dirs {
			if err == nil && !group.TryGo(func() error { return list(dir) }) {
				err = list(dir)
			}
		}
		return err
	}
	list = func(dir string) error {
		entries, err := readEntries(filepath.Join(root, dir))
		if err != nil {
			return err
		}
		if dir == "." {
			entries = slices.DeleteFunc(entries, func(e entry) bool { return e.name == ".git" })
		}
		mu.Lock()
		enter, err := visit(dir, entries)
		mu.Unlock()
		if err != nil {
			return err
		}
		return listAll(enter)
	}
	return errors.Join(listAll(start), group.Wait())
}

// readEntries follows no link among the entries.
func readEntries(dir string) ([]entry, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	entries := make([]entry, len(names))
	for i, name := range names {
		s, err := stampOf(folder, name)
		if err != nil {
			return nil, &fs.PathError{Op: "stat", Path: filepath.Join(dir, name), Err: err}
		}
		if s.folder {
			s = stamp{folder: true, permissions: s.permissions}
		}
		entries[i] = entry{name, s}
	}
	return entries, nil
}
