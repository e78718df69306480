package tree

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// folder is an open folder, in which a name costs no walk from the tree's root.
type folder struct {
	root *os.Root
	file *os.File // for the calls that os.Root lacks
}

// openFolder opens a real folder. If dir is anything else, it does not exist.
func (t *Tree) openFolder(dir string) (*folder, error) {
	if dir != "." {
		info, err := t.Lstat(dir)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			return nil, &fs.PathError{Op: "open", Path: dir, Err: fs.ErrNotExist}
		}
	}
	root, err := t.root.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	file, err := root.Open(".")
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &folder{root, file}, nil
}

func (f *folder) close() {
	if f != nil {
		_, _ = f.file.Close(), f.root.Close()
	}
}

// spot is a name in a folder. The folder is nil if it does not exist.
type spot struct {
	*folder
	name string
}

// content is a digest of a file's kind and bytes.
type content string

const (
	absent        content = ""
	folderContent content = "folder"
	otherContent  content = "other" // a pipe, socket or device
)

func contentOf(f *File) content {
	if f == nil {
		return absent
	}
	sum := sha256.Sum256([]byte(f.Data))
	return contentFrom(sum[:], f.IsLink())
}

func contentFrom(sum []byte, link bool) content {
	text := base64.RawStdEncoding.EncodeToString(sum)
	if link {
		text = "link " + text
	}
	return content(text)
}

// identity tells the file that we wrote from another with the same content.
// A rename keeps it, and a write, a chmod or a new file changes it.
type identity struct {
	Inode    uint64      `json:"inode"`
	Modified int64       `json:"modified"` // in nanoseconds
	Size     int64       `json:"size"`
	Mode     fs.FileMode `json:"mode"`
}

func identityOf(info fs.FileInfo) identity {
	return identity{inode(info), info.ModTime().UnixNano(), info.Size(), info.Mode()}
}

// sight is what was found at a spot.
type sight struct {
	content content
	identity
}

func (s spot) identity() (identity, error) {
	if s.folder == nil {
		return identity{}, fs.ErrNotExist
	}
	info, err := s.root.Lstat(s.name)
	if err != nil {
		return identity{}, err
	}
	return identityOf(info), nil
}

func (s spot) remove() error { return s.root.Remove(s.name) }

func (s spot) look() (sight, error) { return s.inspect(func(*os.File) error { return nil }) }

var errOpenForWriting = errors.New("the file is open for writing")

// lookOnceClosed is look for a file that a program may be about to write to,
// having opened it earlier. It fails with errOpenForWriting if that goes on.
func (s spot) lookOnceClosed() (sight, error) { return s.inspect(awaitWriters) }

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (s spot) inspect(beforeReading func(*os.File) error) (sight, error) {
	id, err := s.identity()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return sight{}, nil
	case err != nil:
		return sight{}, err
	case id.Mode.IsDir():
		return sight{folderContent, id}, nil
	case id.Mode&fs.ModeSymlink != 0:
		target, err := s.root.Readlink(s.name)
		return sight{contentOf(&File{filepath.ToSlash(target), fs.ModeSymlink}), id}, err
	case !id.Mode.IsRegular():
		return sight{otherContent, id}, nil
	}
	file, err := s.root.OpenFile(s.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return sight{}, err
	}
	defer file.Close()
	if err := beforeReading(file); err != nil {
		return sight{}, err
	}
	hash, buffer := sha256.New(), buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	_, err = io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer[:]) // The file's own WriteTo would allocate.
	return sight{contentFrom(hash.Sum(nil), false), id}, err
}

// move renames a file, or fails with [fs.ErrExist] if its new name is taken.
func move(from, to spot) error {
	err := renameExclusive(from, to)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if _, err := to.identity(); err == nil {
		return fs.ErrExist
	}
	return os.Rename(filepath.Join(from.root.Name(), from.name), filepath.Join(to.root.Name(), to.name))
}

// exchange swaps the files in a slot and at a target.
func exchange(slot, target spot) error {
	if err := renameExchange(slot, target); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return exchangeInSteps(slot, target)
}

// exchangeInSteps is for Windows and network file systems, which have no such
// call. It overwrites nothing either, but the target is missing for an instant.
func exchangeInSteps(slot, target spot) error {
	if err := move(target, slot.aside()); err != nil {
		return err
	}
	return errors.Join(move(slot, target), settleExchange(slot, target))
}

func (s spot) aside() spot { return spot{s.folder, s.name + ".aside"} }

// settleExchange ends an exchange in steps, wherever it stopped: the file that
// was set aside goes to the slot if that is free by now, and else back.
func settleExchange(slot, target spot) error {
	if _, err := slot.aside().identity(); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := move(slot.aside(), slot)
	if errors.Is(err, fs.ErrExist) && target.folder != nil {
		err = move(slot.aside(), target)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil // A save has taken its place.
	}
	return err
}
