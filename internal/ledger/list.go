package ledger

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/rounds"
)

// A Row is the verdict on one file, or on a folder that cannot be read.
type Row struct {
	kernel.Report
	File string
	Dirs []string // the folders that hold it; File is its name in the first
	// Record is set if the file lies among records, whatever it holds.
	Record bool
}

// Path returns the row's file, or the folder that cannot be read.
func (r Row) Path() string {
	if r.failed(DirUnreadable) {
		return r.Dirs[0]
	}
	return filepath.Join(r.Dirs[0], r.File)
}

// Whole reports whether the file is an undamaged entry, whoever signed it.
func (r Row) Whole() bool { return r.OK() || r.Untrusted() || r.failed(kernel.IDCollision) }

// Untrusted reports whether the file is a whole entry that fails only by its signer.
func (r Row) Untrusted() bool { return r.failed(kernel.UntrustedSigner) }

func (r Row) failed(code string) bool { return r.Failure != nil && r.Failure.Code == code }

// A Listing is the verdict on some folders.
type Listing struct {
	Dirs []string
	// Rows are in file-name order. With several Dirs, the verified copies of an entry make one row.
	// A record is among them only if it fails.
	Rows []Row
	// Records are those that verify, each once.
	Records    []Row
	Resolution kernel.Resolution

	files  []Row
	ledger Ledger
	links  func() *links
	graph  *rounds.Graph
}

// List verifies every *.json in dirs. What cannot be read makes a failing row.
func (l Ledger) List(dirs []string) *Listing {
	return l.newListing(dirs, l.scan(entryFolders(dirs), false, nil))
}

// Inbox verifies the project's entries and records, and its mirrors'. Folders that have not been made yet are empty.
func (l Ledger) Inbox() (*Listing, error) {
	dirs, err := l.Dirs()
	if err != nil {
		return nil, err
	}
	files := l.scan(withRecords(dirs), true, nil)
	l.correctIndex(files)
	return l.newListing(dirs, files), nil
}

// newListing resolves files, among which the records come last.
func (l Ledger) newListing(dirs []string, files []Row) *Listing {
	listing := &Listing{Dirs: dirs, Rows: files, files: files, ledger: l, graph: rounds.New(reportsOf(files), l.Trust)}
	listing.links = sync.OnceValue(func() *links { return newLinks(l, files) })
	listing.Resolution = listing.graph.Resolution
	if first := slices.IndexFunc(files, func(r Row) bool { return r.Record }); first >= 0 {
		listing.Rows = slices.Clip(files[:first])
		for _, record := range collapse(files[first:]) {
			if record.OK() {
				listing.Records = append(listing.Records, record)
			} else {
				listing.Rows = append(listing.Rows, record)
			}
		}
	}
	if len(dirs) != 1 {
		listing.Rows = collapse(listing.Rows)
	}
	return listing
}

// Graph returns the listed proposals, linked by their revisions.
func (l *Listing) Graph() *rounds.Graph { return l.graph }

// reportsOf points into rows, so that [kernel.Resolve] fails those that share an id.
func reportsOf(rows []Row) []*kernel.Report {
	reports := make([]*kernel.Report, len(rows))
	for i := range rows {
		reports[i] = &rows[i].Report
	}
	return reports
}

// collapse joins the verified copies of each entry, under the one whose signature shows most.
func collapse(files []Row) []Row {
	rows := make([]Row, 0, len(files))
	at := make(map[string]int, len(files))
	for _, file := range files {
		i, seen := at[file.Digest]
		if !seen || !file.OK() {
			if file.OK() {
				at[file.Digest] = len(rows)
			}
			rows = append(rows, file)
			continue
		}
		best, other := rows[i], file
		if file.Signer.Outranks(best.Signer) {
			best, other = other, best
		}
		for _, dir := range other.Dirs {
			if !slices.Contains(best.Dirs, dir) {
				best.Dirs = append(slices.Clip(best.Dirs), dir)
			}
		}
		rows[i] = best
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return strings.Compare(a.File, b.File) })
	return rows
}

// Failures returns the rows that did not verify.
func (l *Listing) Failures() []Row {
	var failed []Row
	for i := range l.Rows {
		if !l.Rows[i].OK() {
			failed = append(failed, l.Rows[i])
		}
	}
	return failed
}
