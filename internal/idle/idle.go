// Package idle marks the windows of clients that wait for news. A mark is a
// small file in the store. It is no history, so it stays out of the journal, and
// the hooks that set and clear it at every turn sync nothing.
package idle

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ledger-mcp/kernel/digest"
)

// A Mark is the path of one window's mark.
type Mark string

// Of returns a window's mark in a store.
func Of(store, window string) Mark { return In(filepath.Join(store, "idle"), window) }

// In returns the mark that a folder has for a key, which may be any text.
func In(folder, key string) Mark { return Mark(filepath.Join(folder, digest.Hex([]byte(key))[:32])) }

// Folder returns the folder to watch for changes of the mark. It makes that, but never the store.
func (m Mark) Folder() (string, error) {
	dir := filepath.Dir(string(m))
	if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
		return dir, err
	}
	return dir, nil
}

// Set marks the window as idle, with a note in place of any earlier one. A reader never sees a part of it.
func (m Mark) Set(note string) error {
	dir, err := m.Folder()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "new")
	if err != nil {
		return err
	}
	_, err = file.WriteString(note)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), string(m))
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// Get returns the note, and whether the window is idle.
func (m Mark) Get() (note string, isIdle bool) {
	text, err := os.ReadFile(string(m))
	return string(text), err == nil
}

// Clear takes the mark away, if it is there.
func (m Mark) Clear() { _ = os.Remove(string(m)) }

// Sweep removes a folder's marks, except the newest keep that are under a week old. A window that quits cannot clear its own.
func Sweep(folder string, keep int) {
	entries, _ := os.ReadDir(folder)
	var marks []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			marks = append(marks, info)
		}
	}
	slices.SortFunc(marks, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, mark := range marks {
		if i >= keep || time.Since(mark.ModTime()) > 7*24*time.Hour {
			Mark(filepath.Join(folder, mark.Name())).Clear()
		}
	}
}
