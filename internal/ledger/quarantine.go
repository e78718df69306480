package ledger

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ledger-mcp/kernel/fault"
)

// Quarantine moves files that fail to verify out of the inbox, and returns
// where each copy went. A file is a path, or a name as a listing gives it. If
// one is unknown, or verifies and so could be a rejection, nothing is moved.
func (l Ledger) Quarantine(files ...string) (moved []string, err error) {
	inbox, err := l.Inbox()
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, file := range files {
		failing, err := inbox.failingCopies(file)
		if err != nil {
			return nil, err
		}
		paths = append(paths, failing...)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		to, err := l.SetAside(path)
		if err != nil {
			return moved, err
		}
		moved = append(moved, to)
	}
	return moved, nil
}

// failingCopies returns the paths of the failing files that a path or a name stands for.
func (l *Listing) failingCopies(file string) (paths []string, err error) {
	named, _ := os.Lstat(file)
	found := false
	for _, row := range l.files {
		if row.File != filepath.Base(file) || row.File != file && !sameFile(named, row.Path()) {
			continue
		}
		found = true
		if !row.OK() {
			paths = append(paths, row.Path())
		}
	}
	const hint = "Nothing was moved. `ledger-mcp list` names the files that fail."
	switch {
	case !found:
		return nil, fault.New(fault.NotFound, "%q is not in the project's ledger or its mirrors", file).WithHint(hint)
	case paths == nil:
		return nil, fault.New(fault.Forbidden, "%q verifies, so it stays and counts", file).WithHint(hint)
	}
	return paths, nil
}

func sameFile(info fs.FileInfo, path string) bool {
	other, err := os.Lstat(path)
	return err == nil && os.SameFile(info, other)
}

// SetAside moves a file or folder of the store into a new folder of the quarantine.
func (l Ledger) SetAside(path string) (string, error) {
	quarantine := filepath.Join(l.Store, "quarantine")
	if err := os.MkdirAll(quarantine, 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(quarantine, "")
	if err != nil {
		return "", err
	}
	to := filepath.Join(folder, filepath.Base(path))
	return to, os.Rename(path, to)
}
