package ledger

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"ledger-mcp/internal/ledger/index"
)

// An Index is a process's hold on a store's index, which says where to look so that
// a reader need not read every file. It is a cache: one that is missing or damaged is
// made again, in memory if the store cannot be written. What it lists depends on
// whom the reader trusts, so there is a file for each state of trust.
// The zero Index is ready, and safe for concurrent use.
type Index struct {
	mu   sync.Mutex
	db   *index.DB
	path string
	file fs.FileInfo // nil if db is in memory

	// groups are those that were last read, when the store had these marks.
	groups []Group
	marks  map[string]int64
}

// Close releases the index.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.close()
}

func (x *Index) close() {
	if x.db != nil {
		x.db.Close()
	}
	x.db, x.file, x.marks = nil, nil, nil
}

func (l Ledger) indexPath() string {
	sum := sha256.New()
	fmt.Fprintln(sum, index.Version, l.Trust.Require, l.Trust.Own, len(l.Trust.Grants))
	for _, g := range slices.Concat(l.Trust.Grants, l.Trust.SignoffKeys) {
		fmt.Fprintln(sum, g.Names, g.Key, g.Valid, g.Retired.Unix(), g.Fallback)
	}
	return filepath.Join(l.indexDir(), fmt.Sprintf("%x.db", sum.Sum(nil)[:8]))
}

// withIndex runs work on the index, and again on a new one if that fails.
func (l Ledger) withIndex(work func(*Index) error) error {
	x := l.Index
	if x == nil {
		x = new(Index)
		defer x.Close()
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	path := l.indexPath()
	if x.path != path || x.file != nil && !sameFile(x.file, path) {
		x.close()
	}
	x.path = path
	for range 2 {
		err := x.open()
		if err == nil {
			err = work(x)
		}
		if err == nil {
			return nil
		}
		x.close()
		if !index.IsDamage(err) {
			break
		}
		removeIndex(path)
	}
	var err error
	if x.db, err = index.Open(""); err != nil {
		return err
	}
	return work(x)
}

func (x *Index) open() (err error) {
	if x.db != nil {
		return nil
	}
	if _, err := os.Lstat(x.path); err != nil {
		_ = os.Mkdir(filepath.Dir(x.path), 0o700) // never the store itself
		pruneIndexes(filepath.Dir(x.path))
	}
	if x.db, err = index.Open(x.path); err == nil {
		x.file, err = os.Lstat(x.path)
	}
	return err
}

func removeIndex(path string) { _, _ = os.Remove(path), os.Remove(path+"-journal") }

// pruneIndexes removes all but the few that were last written.
func pruneIndexes(dir string) {
	const kept = 3
	files, _ := os.ReadDir(dir)
	written := map[string]time.Time{}
	for _, file := range files {
		if info, err := file.Info(); err == nil && filepath.Ext(file.Name()) == ".db" {
			written[file.Name()] = info.ModTime()
		}
	}
	newestFirst := slices.SortedFunc(maps.Keys(written), func(a, b string) int { return written[b].Compare(written[a]) })
	for _, name := range newestFirst[min(kept, len(newestFirst)):] {
		removeIndex(filepath.Join(dir, name))
	}
}

// Groups is [View.Groups] for a caller that only counts. While nothing has been
// added, removed or read, it costs a look at each folder. Do not change the result.
func (l Ledger) Groups() (groups []Group, err error) {
	now, err := l.survey()
	if err != nil || now.isEmpty() {
		return nil, err
	}
	err = l.withIndex(func(x *Index) error {
		if !now.matches(x.marks) {
			if err := l.read(x, now, nil, func() { x.groups, x.marks = x.db.Groups(), x.db.Marks() }); err != nil {
				return err
			}
		}
		groups = x.groups
		return nil
	})
	return groups, err
}

// read brings the index up to date and runs work on it. Suspects, if set, names
// files to read again although their folders show no change.
func (l Ledger) read(x *Index, now survey, suspects func(*index.DB) []index.Place, work func()) error {
	var places []index.Place
	current := false
	err := x.db.Read(func() {
		if suspects != nil {
			places = suspects(x.db)
		}
		current = len(places) == 0 && now.matches(x.db.Marks())
		if current {
			work()
		}
	})
	if err != nil || current {
		return err
	}
	x.marks = nil
	if err := x.db.Write(func() { l.update(x.db, now, places) }); err != nil {
		return err
	}
	return x.db.Read(work)
}

// Refresh brings the index up to date, if there is one, so that the next reader need not.
func (l Ledger) Refresh() {
	if l.hasIndex() {
		_, _ = l.Groups() // that reader meets any failure itself
	}
}

func (l Ledger) hasIndex() bool {
	_, err := os.Lstat(l.indexPath())
	return l.Index != nil && err == nil
}

// correctIndex compares the index with every file of the inbox, just verified.
// That finds what no stamp shows, such as an old file that was written over.
func (l Ledger) correctIndex(files []Row) {
	now, err := l.survey()
	if err != nil || !l.hasIndex() {
		return
	}
	sums, total := make([]int64, len(files)), int64(0)
	for i := range files {
		sums[i] = files[i].sum()
		total += sums[i]
	}
	differing := func(db *index.DB) (places []index.Place) {
		if db.Marks()[sumMark] == total {
			return nil
		}
		verified := map[index.Place]int64{}
		for i, row := range files {
			verified[l.placeOf(row)] = sums[i]
		}
		for _, folder := range now.folders {
			for _, f := range db.FilesIn(folder) {
				if verified[f.Place] != f.Sum {
					places = append(places, f.Place)
				}
				delete(verified, f.Place)
			}
		}
		return slices.AppendSeq(places, maps.Keys(verified))
	}
	_ = l.withIndex(func(x *Index) error { // the listing does not depend on it
		if err := l.read(x, now, nil, func() {}); err != nil {
			return err
		}
		if now, err = l.survey(); err != nil {
			return nil //nolint:nilerr // That is no failure of the index.
		}
		return l.read(x, now, differing, func() {})
	})
}
