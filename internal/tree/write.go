package tree

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Create writes a new file, with perm less the umask, and any folders above
// it. If name exists the error matches [fs.ErrExist] and nothing changes.
func (t *Tree) Create(name string, data []byte, perm fs.FileMode) error {
	if _, err := t.Lstat(name); err == nil {
		return &fs.PathError{Op: "create", Path: name, Err: fs.ErrExist}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return t.publish(name, data, perm, false, func(temp string) error {
		defer t.root.Remove(temp) //nolint:errcheck // A stray temporary file does not undo the write.
		err := t.root.Link(temp, name)
		if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission) {
			return writeFile(t.root, name, bytes.NewReader(data), perm, writeOptions{}) // FAT and some shared folders have no hard links.
		}
		return err
	})
}

// Replace writes name whether or not it exists. An existing regular file keeps
// its permissions; a new one gets perm less the umask, and any folders above it.
func (t *Tree) Replace(name string, data []byte, perm fs.FileMode) error {
	info, err := t.Lstat(name)
	exists := err == nil
	if exists {
		perm, err = info.Mode().Perm(), regular(name, info)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return t.publish(name, data, perm, exists, func(temp string) error { return t.root.Rename(temp, name) })
}

// Remove removes a file, link or empty folder.
func (t *Tree) Remove(name string) error {
	if _, err := t.Lstat(name); err != nil {
		return err
	}
	if err := t.root.Remove(name); err != nil {
		return err
	}
	return t.syncFolder(path.Dir(name))
}

// Mkdir makes the folder name, in an existing one. If name exists the error
// matches [fs.ErrExist], so the folder can serve as a lock.
func (t *Tree) Mkdir(name string, perm fs.FileMode) error {
	if _, err := t.Lstat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.root.Mkdir(name, perm); err != nil {
		return err
	}
	return t.syncFolder(path.Dir(name))
}

// publish writes data under a temporary name and has place give it its own.
func (t *Tree) publish(name string, data []byte, perm fs.FileMode, exact bool, place func(temp string) error) error {
	dir := path.Dir(name)
	if err := t.mkdirAll(dir, true); err != nil {
		return err
	}
	temp := tempName(dir)
	if t.Scratch != "" {
		temp = tempName(t.Scratch)
	}
	err := writeFile(t.root, temp, bytes.NewReader(data), perm, writeOptions{exactMode: exact})
	if err == nil && t.Placing != nil {
		err = t.Placing(name, func() error { return place(temp) })
	} else if err == nil {
		err = place(temp)
	}
	if err != nil {
		_ = t.root.Remove(temp)
		return t.writeError(name, err)
	}
	return t.syncFolder(dir)
}

const tempPattern = ".ledger-mcp-*.tmp"

func tempName(dir string) string {
	return path.Join(dir, strings.Replace(tempPattern, "*", rand.Text(), 1))
}

// writeError names the file that was asked for, not its temporary stand-in.
func (t *Tree) writeError(name string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("writing %q in %s: %w", name, t.root.Name(), err)
}

type writeOptions struct {
	exactMode bool      // the umask does not apply
	date      time.Time // if set, a regular file's time of modification
	syncLater bool      // the caller syncs the whole file system
}

// writeFile creates name and syncs it.
func writeFile(root *os.Root, name string, content io.WriterTo, perm fs.FileMode, options writeOptions) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, perm)
	if err != nil {
		return err
	}
	_, err = content.WriteTo(f)
	if err == nil && options.exactMode {
		err = f.Chmod(perm)
	}
	if err == nil && !options.date.IsZero() {
		_ = root.Chtimes(name, time.Time{}, options.date) // Some shared folders refuse, and then their own date serves.
	}
	if err == nil && !options.syncLater {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = root.Remove(name)
	}
	return err
}

var errNotFolder = errors.New("not a directory")

// mkdirAll makes dir and the folders above it. Unless durable, the caller syncs them.
func (t *Tree) mkdirAll(dir string, durable bool) error {
	if dir == "." {
		return nil
	}
	info, err := t.Lstat(dir)
	switch {
	case err == nil && info.IsDir():
		return nil
	case err == nil:
		return t.writeError(dir, errNotFolder)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := t.mkdirAll(path.Dir(dir), durable); err != nil {
		return err
	}
	if durable {
		return t.mkdir(dir, 0o777)
	}
	return t.root.Mkdir(dir, 0o777)
}

// mkdir makes a folder durably. Another process may make it at the same time.
func (t *Tree) mkdir(dir string, perm fs.FileMode) error {
	if err := t.root.Mkdir(dir, perm); err != nil && !errors.Is(err, fs.ErrExist) {
		return t.writeError(dir, err)
	}
	return t.syncFolder(path.Dir(dir))
}

// SyncFolder makes durable the names in dir, for a caller that has made or renamed a file there itself.
func SyncFolder(dir string) error {
	t, err := Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(t.syncFolder("."), t.Close())
}

// syncFolder makes a folder's list of names durable. Windows has no such call.
func (t *Tree) syncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := t.root.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
