package ledger

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ledger-mcp/kernel"
)

// Find returns the best copy in the inbox of the entry with the given id, or the start of it: one
// that verifies if any does, with the signature that shows most. It reads only
// the files named for the id, unless none of them verifies.
func (l Ledger) Find(id string) (Row, error) {
	id, err := l.WholeID(id)
	if err != nil {
		return Row{}, err
	}
	copies, err := l.named(id, false)
	if err == nil && !slices.ContainsFunc(copies, func(c Row) bool { return c.OK() && c.ID == id }) {
		var elsewhere []Row
		elsewhere, err = l.mentioning(id)
		copies = append(copies, elsewhere...)
	}
	if err != nil {
		return Row{}, err
	}
	copies = slices.DeleteFunc(copies, func(c Row) bool { return c.ID != id && (c.OK() || c.File != FileName(id, 1)) })
	if len(copies) == 0 {
		return Row{}, errNoEntry(id)
	}
	kernel.Resolve(reportsOf(copies), l.Trust)
	best := copies[0]
	for _, c := range copies[1:] {
		if c.OK() && (!best.OK() || c.Signer.Outranks(best.Signer)) {
			best = c
		}
	}
	return best, nil
}

// Open reads a row's file again and returns the whole entry, if it verifies
// and is still the one that the row described.
func (l Ledger) Open(row Row) (*kernel.Entry, kernel.Report) {
	if !row.OK() {
		return nil, row.Report
	}
	var buffer bytes.Buffer
	if failure := readInto(&buffer, row.Path()); failure != nil {
		return nil, kernel.Report{Header: row.Header, Signer: row.Signer, Failure: failure}
	}
	verify := kernel.Verify
	if row.Record {
		verify = kernel.VerifyRecord
	}
	entry, report := verify(buffer.Bytes(), l.Judge())
	if report.OK() && report.Digest != row.Digest {
		report.Failure = &kernel.Failure{Name: "digest", Code: kernel.DigestMismatch, Detail: row.File + " changed while it was being read"}
		return nil, report
	}
	return entry, report
}

// mentioning verifies the files of entries that could hold an id. It reads all the others too.
func (l Ledger) mentioning(id string) ([]Row, error) {
	dirs, err := l.Dirs()
	plain := []byte(id)
	return l.scan(entryFolders(dirs), true, func(data []byte) bool {
		// Escapes and UTF-16 can spell the id with other bytes.
		return bytes.Contains(data, plain) || bytes.Contains(data, []byte(`\u`)) || bytes.IndexByte(data, 0) >= 0
	}), err
}

// named verifies the files of the inbox that [Put] would have named for id.
func (l Ledger) named(id string, record bool) ([]Row, error) {
	dirs, err := l.Dirs()
	var rows []Row
	for _, dir := range dirs {
		if record {
			dir = RecordsBeside(dir)
		}
		for n := 1; ; n++ {
			info, statErr := os.Lstat(filepath.Join(dir, FileName(id, n)))
			if errors.Is(statErr, fs.ErrNotExist) {
				break
			} else if statErr != nil {
				return nil, statErr
			}
			rows = append(rows, folder{dir, record}.row(info.Name(), info.Mode()))
		}
	}
	return l.verify(rows, nil), err
}

// Mirrored reports whether a mirror has been seen to hold the entry with the given id.
func (l Ledger) Mirrored(id string) bool {
	copies, _ := l.named(id, false)
	return slices.ContainsFunc(copies, func(c Row) bool { return c.Whole() && !l.owns(c) })
}

// collision fails if an entry does not verify, or shares its id with another among rows.
func collision(entry kernel.Report, rows []Row) error {
	kernel.Resolve(append(reportsOf(slices.Clone(rows)), &entry), kernel.Trust{})
	return entry.Err()
}

// FindRecord returns the report on a record by its id or the start of that, and fails unless a copy verifies.
func (l Ledger) FindRecord(id string) (kernel.Report, error) {
	id, err := l.wholeID(id, true)
	if err != nil {
		return kernel.Report{}, err
	}
	copies, err := l.named(id, true)
	if err != nil {
		return kernel.Report{}, err
	}
	err = errNoEntry(id)
	for _, c := range copies {
		if !c.OK() {
			err = c.Err()
		} else if c.ID == id {
			return c.Report, nil
		}
	}
	return kernel.Report{}, err
}
