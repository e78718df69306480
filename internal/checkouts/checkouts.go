// Package checkouts hands out private folders under the system's temporary
// folder, and removes old ones as it does so.
package checkouts

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ledger-mcp/kernel/fault"
)

const (
	// MaxAge is the age at which a folder is removed.
	MaxAge = 24 * time.Hour
	// MinAge is how long a folder is safe, however many there are.
	MinAge = 30 * time.Minute
	// Kept is how many folders a user keeps beyond MinAge.
	Kept = 16
	// Most is how many a user can have at all.
	Most = 64

	prefix = "ledger-mcp-checkout-"
)

// New makes an empty folder in parent that only this user can enter.
func New(parent string, now time.Time) (string, error) {
	left, err := sweep(parent, now)
	if err != nil {
		return "", err
	}
	if left >= Most {
		return "", fault.New(fault.TooLarge, "there are %d checkouts in %s, and none can be removed yet", left, parent).
			WithHint("Use one that you have, or delete the " + prefix + "* folders there that you no longer need.")
	}
	return os.MkdirTemp(parent, prefix)
}

// sweep removes the folders that are too old, or too many with one more, and returns how many are left.
func sweep(parent string, now time.Time) (left int, err error) {
	entries, err := os.ReadDir(parent)
	var ours []fs.FileInfo
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), prefix) || !e.IsDir() {
			continue
		}
		if info, err := e.Info(); err == nil && isOwn(info) {
			ours = append(ours, info)
		}
	}
	slices.SortFunc(ours, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range ours {
		age := now.Sub(info.ModTime())
		due := age >= MaxAge || age >= MinAge && left+1 >= Kept
		if !due || Remove(filepath.Join(parent, info.Name())) != nil {
			left++
		}
	}
	return left, err
}

// Remove is [os.RemoveAll] that also removes read-only folders, such as Go's module cache has.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	if parent, err := os.OpenRoot(filepath.Dir(path)); err == nil {
		unlock(parent, filepath.Base(path))
		_ = parent.Close()
	}
	return os.RemoveAll(path)
}

// unlock gives the user every right to a folder and to those below it. It does not use
// [fs.WalkDir], which stops at a name that is not UTF-8. What it fails at, the removal reports.
func unlock(root *os.Root, name string) {
	if info, err := root.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	_ = root.Chmod(name, 0o700)
	folder, err := root.OpenRoot(name)
	if err != nil {
		return
	}
	defer folder.Close()
	entries, _ := fs.ReadDir(folder.FS(), ".")
	for _, e := range entries {
		unlock(folder, e.Name())
	}
}
