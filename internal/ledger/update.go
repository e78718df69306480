package ledger

import (
	"cmp"
	"hash/fnv"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/ledger/index"
	"ledger-mcp/kernel"
)

// The index's marks are each folder's stamp, by its name from the store, and these.
const (
	readMark = ":read" // how much of the list of read verdicts it has, or absent
	sumMark  = ":sum"  // the total of its files' sums
)

// A survey is the inbox's folders, named from the store, and the marks that an up-to-date index has.
type survey struct {
	folders []string
	marks   map[string]int64
}

func (l Ledger) survey() (survey, error) {
	dirs, err := l.Dirs()
	s := survey{marks: map[string]int64{readMark: l.readSize()}}
	for _, f := range withRecords(dirs) {
		name := l.fromStore(f.dir)
		s.folders, s.marks[name] = append(s.folders, name), stampOf(f.dir)
	}
	return s, err
}

func (s survey) isEmpty() bool {
	return !slices.ContainsFunc(s.folders, func(folder string) bool { return s.marks[folder] != absent })
}

func (s survey) matches(marks map[string]int64) bool {
	return len(marks) == len(s.marks)+1 && marks[readMark] == s.marks[readMark] &&
		!slices.ContainsFunc(s.folders, func(folder string) bool { return s.marks[folder] == unsettled || s.marks[folder] != marks[folder] })
}

func (l Ledger) fromStore(dir string) string {
	return strings.TrimLeft(strings.TrimPrefix(dir, filepath.Clean(l.Store)), string(filepath.Separator))
}

func (l Ledger) folderAt(name string) folder {
	dir := filepath.Join(l.Store, name)
	return folder{dir, dir == RecordsBeside(dir)}
}

// placeOf returns where the index has a row. That of a folder which cannot be read has no name.
func (l Ledger) placeOf(row Row) index.Place {
	if row.failed(DirUnreadable) {
		return index.Place{Folder: l.fromStore(row.Dirs[0])}
	}
	return index.Place{Folder: l.fromStore(row.Dirs[0]), Name: row.File}
}

// sum stands for what verifying a file gave, before it was compared with other files.
func (r Row) sum() int64 {
	verdict := r.Signer.Status
	if r.Failure != nil && !r.failed(kernel.IDCollision) {
		verdict = r.Failure.Code
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(filepath.Base(r.File) + r.Digest + r.Signer.Key + r.TargetDigest + verdict))
	return int64(hash.Sum64()) //nolint:gosec // Any 64 bits will do.
}

// update brings the index in line with the folders, and reads the suspects again.
func (l Ledger) update(db *index.DB, now survey, suspects []index.Place) {
	marks := db.Marks() // another process may have done the work while this one waited
	if now.marks[readMark] == absent {
		_ = l.BeginReadList() // without it, nothing is news
	}
	if size, had := l.readSize(), marks[readMark]; size < had || had == absent && size != absent {
		db.Clear()
		clear(marks)
	}
	wasEmpty := len(marks) == 0
	stale := map[index.Place]bool{}
	for _, place := range suspects {
		stale[place] = true
	}
	for folder := range marks {
		if _, exists := now.marks[folder]; !exists && folder != sumMark {
			l.findChanges(db, folder, stale)
			delete(marks, folder)
		}
	}
	for _, folder := range now.folders {
		if known := marks[folder]; known != unsettled && known == now.marks[folder] {
			continue
		}
		stamp, added, complete := l.writesSince(folder, marks[folder])
		for _, name := range added {
			stale[index.Place{Folder: folder, Name: name}] = true
		}
		if !complete {
			l.findChanges(db, folder, stale)
		}
		marks[folder] = stamp
	}

	touched := map[string]bool{} // the ids whose places in the lists may have changed
	sum := marks[sumMark]
	if !wasEmpty {
		for place := range stale {
			for _, f := range db.RemoveFile(place) {
				touched[f.ID], touched[f.Concerns], sum = true, true, sum-f.Sum
			}
		}
	}
	rows, stamps := l.readPlaces(slices.Collect(maps.Keys(stale)))
	for _, row := range rows {
		f := index.File{Place: l.placeOf(row), Sum: row.sum(), Record: row.Record, Failing: !row.OK()}
		f.Stamp, f.ID, f.Concerns = stamps[f.Place], validID(row.ID), validID(cmp.Or(row.Target, kernel.IDOf(row.Revises)))
		db.AddFile(f)
		touched[f.ID], touched[f.Concerns], sum = true, true, sum+f.Sum
	}
	marks[sumMark], marks[readMark] = sum, l.takeReadList(db, marks[readMark], touched)

	var find finder = &View{ledger: l, db: db}
	if wasEmpty {
		find = newLinks(l, rows)
	}
	l.relist(db, find, touched, wasEmpty, marks[readMark] != absent)
	db.SetMarks(marks)
}

func validID(id string) string {
	if !kernel.IsID(id) {
		return ""
	}
	return id
}

// findChanges lists a folder, and marks the files that are not as the index has them.
func (l Ledger) findChanges(db *index.DB, folder string, stale map[index.Place]bool) {
	dir := filepath.Join(l.Store, folder)
	known := map[string]bool{}
	for _, f := range db.FilesIn(folder) {
		known[f.Name] = true
		if l.hasChanged(f) {
			stale[f.Place] = true
		}
	}
	files, err := os.ReadDir(dir)
	if err != nil || known[""] {
		stale[index.Place{Folder: folder}] = true
	}
	for _, file := range files {
		if IsJSON(file.Name()) && !known[file.Name()] {
			stale[index.Place{Folder: folder, Name: file.Name()}] = true
		}
	}
}

func (l Ledger) hasChanged(f index.File) bool {
	return stampOfFile(os.Lstat(filepath.Join(l.Store, f.Folder, f.Name))) != f.Stamp
}

// readPlaces verifies the files that are still at some places, and returns them in the order in
// which they were written, with the stamps that they had before they were read.
func (l Ledger) readPlaces(places []index.Place) (rows []Row, stamps map[index.Place]int64) {
	stamps = make(map[index.Place]int64, len(places))
	type found struct {
		index.Place
		info os.FileInfo
	}
	var files []found
	for _, place := range places {
		f := l.folderAt(place.Folder)
		info, err := os.Lstat(filepath.Join(f.dir, place.Name))
		stamps[place] = stampOfFile(info, err)
		switch {
		case stamps[place] == absent:
		case place.Name == "":
			if _, err := os.ReadDir(f.dir); err != nil {
				rows = append(rows, f.unreadable(err))
			}
		case err != nil:
			rows = append(rows, f.row(place.Name, 0))
		default:
			files = append(files, found{place, info})
		}
	}
	slices.SortFunc(files, func(a, b found) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	rows = slices.Grow(rows, len(files))
	for _, f := range files {
		rows = append(rows, l.folderAt(f.Folder).row(f.Name, f.info.Mode()))
	}
	return l.verify(rows, nil), stamps
}
