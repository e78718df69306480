// Package tree reads and writes files inside one folder, durably.
//
// Names follow [paths.Check]. No operation leaves the folder, enters .git or
// follows a symbolic link below the folder. A write returns only once it is on
// disk, and a reader sees a file's old content or its new, never part of one.
// A missing file is an error that matches [fs.ErrNotExist].
package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paths"
)

// Codes of this package's refusals, beside [paths.Unsafe] and [fault.TooLarge].
const (
	// NotRegular means that a name is a folder, device, pipe or socket.
	NotRegular = "not-regular-file"
	// Changed means that a file is not what a [Change] expected.
	Changed = "file-changed"
)

// Tree is an open folder.
type Tree struct {
	// Scratch, if set, names an existing folder of the tree in which Create and
	// Replace prepare files, so that a kill leaves nothing beside the target.
	Scratch string
	// Placing, if set, is given the step of Create or Replace that makes name appear, and runs it.
	Placing func(name string, place func() error) error

	root *os.Root
}

// File is a regular file, or a symbolic link whose target is Data.
type File struct {
	Data string
	Mode fs.FileMode // permissions, and fs.ModeSymlink for a link
}

// IsLink reports whether f is a symbolic link.
func (f *File) IsLink() bool { return f.Mode&fs.ModeSymlink != 0 }

// Open opens the existing folder dir.
func Open(dir string) (*Tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Tree{root: root}, nil
}

// Make opens the folder dir, first creating it and its parents with perm.
// A [PrivateFolder] among them is hidden from git before anything is put in it.
func Make(dir string, perm fs.FileMode) (*Tree, error) {
	t, err := Open(dir)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(dir) == dir {
		return t, err
	}
	dir = filepath.Clean(dir)
	parent, err := Make(filepath.Dir(dir), perm)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	if err := parent.mkdir(filepath.Base(dir), perm); err != nil {
		return nil, err
	}
	if filepath.Base(dir) == PrivateFolder {
		if err := HideFromGit(dir); err != nil {
			return nil, err
		}
	}
	return Open(dir)
}

// Inode returns the number of the tree's folder, which a move within one disk keeps.
// It is 0 on Windows.
func (t *Tree) Inode() (uint64, error) {
	info, err := t.root.Stat(".")
	if err != nil {
		return 0, err
	}
	return inode(info), nil
}

// Close releases the folder.
func (t *Tree) Close() error { return t.root.Close() }

// Lstat describes name itself, even if it is a link. It refuses a name with a
// link among its folders. A name below a regular file does not exist.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	if err := paths.Check(name); err != nil {
		return nil, err
	}
	for i := range len(name) {
		if name[i] != '/' && !os.IsPathSeparator(name[i]) {
			continue
		}
		info, err := t.root.Lstat(name[:i])
		switch {
		case err == nil && info.IsDir():
		case err == nil && !info.Mode().IsRegular():
			return nil, throughLink(name, name[:i])
		case err == nil || errors.Is(err, fs.ErrNotExist):
			return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		default:
			return nil, err
		}
	}
	return t.root.Lstat(name)
}

// ReadDir lists the folder name, or the tree's own for ".", sorted by name.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	if name != "." {
		info, err := t.Lstat(name)
		if err != nil {
			return nil, err
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			return nil, throughLink(name, name)
		}
	}
	return fs.ReadDir(t.root.FS(), name)
}

// Open opens the regular file name for reading.
func (t *Tree) Open(name string) (*os.File, error) {
	info, err := t.Lstat(name)
	if err != nil {
		return nil, err
	}
	return t.open(name, info)
}

func (t *Tree) open(name string, info fs.FileInfo) (*os.File, error) {
	if err := regular(name, info); err != nil {
		return nil, err
	}
	// Without O_NONBLOCK, Go spends four system calls on finding that it cannot poll the file.
	return t.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// Read returns the content of the regular file name, of at most limit bytes.
func (t *Tree) Read(name string, limit int64) ([]byte, error) {
	info, err := t.Lstat(name)
	if err != nil {
		return nil, err
	}
	return t.read(name, info, limit)
}

func (t *Tree) read(name string, info fs.FileInfo, limit int64) ([]byte, error) {
	f, err := t.open(name, info)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() <= limit {
		content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		n, err := content.ReadFrom(io.LimitReader(f, limit+1))
		if err != nil || n <= limit {
			return content.Bytes(), err
		}
	}
	return nil, fault.New(fault.TooLarge, "%q is larger than %d bytes", name, limit).WithHint("Use a smaller file.")
}

// Load returns the regular file or link at name, or nil if there is none.
func (t *Tree) Load(name string, limit int64) (*File, error) {
	info, err := t.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := t.root.Readlink(name)
		return &File{Data: filepath.ToSlash(target), Mode: fs.ModeSymlink}, err
	}
	data, err := t.read(name, info, limit)
	if err != nil {
		return nil, err
	}
	return &File{Data: string(data), Mode: info.Mode().Perm()}, nil
}

func regular(name string, info fs.FileInfo) error {
	switch {
	case info.Mode().IsRegular():
		return nil
	case info.Mode()&fs.ModeSymlink != 0:
		return throughLink(name, name)
	}
	return fault.New(NotRegular, "%q is not a regular file", name).WithHint("Name a file, not a folder, pipe or device.")
}

func throughLink(name, link string) error {
	message := fmt.Sprintf("path %q leads through the symbolic link %q", name, link)
	if name == link {
		message = fmt.Sprintf("path %q is a symbolic link", name)
	}
	return fault.New(paths.Unsafe, "%s", message).WithHint("Use the file's real path inside the project.")
}

func (t *Tree) isFolder(dir string) bool {
	if dir == "." {
		return true
	}
	info, err := t.Lstat(dir)
	return err == nil && info.IsDir()
}

// nearestFolder returns the deepest existing real folder above name.
func (t *Tree) nearestFolder(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if t.isFolder(dir) {
			return dir
		}
	}
	return "."
}
