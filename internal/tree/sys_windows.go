package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// inode is 0 since a listing has no file ids, which leaves a file's date to tell it by.
func inode(fs.FileInfo) uint64 { return 0 }

func sameMount(a, b *os.File) bool {
	var x, y windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(a.Fd()), &x) == nil &&
		windows.GetFileInformationByHandle(windows.Handle(b.Fd()), &y) == nil && x.VolumeSerialNumber == y.VolumeSerialNumber
}

func renameExchange(_, _ spot) error { return errors.ErrUnsupported }

func renameExclusive(from, to spot) error {
	source, err := from.longPath()
	if err != nil {
		return err
	}
	target, err := to.longPath()
	if err != nil {
		return err
	}
	return windows.MoveFileEx(source, target, windows.MOVEFILE_WRITE_THROUGH)
}

// longPath returns the spot's path in the form that has no limit of 260 characters.
func (s spot) longPath() (*uint16, error) {
	dir := make([]uint16, windows.MAX_LONG_PATH)
	n, err := windows.GetFinalPathNameByHandle(windows.Handle(s.file.Fd()), &dir[0], uint32(len(dir)), 0)
	if err != nil {
		return nil, err
	}
	return windows.UTF16PtrFromString(filepath.Join(windows.UTF16ToString(dir[:n]), s.name))
}
