package tree

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to spot) error { return rename(from, to, unix.RENAME_NOREPLACE) }
func renameExchange(a, b spot) error      { return rename(a, b, unix.RENAME_EXCHANGE) }

func rename(from, to spot, flag uint) error {
	err := unix.Renameat2(int(from.file.Fd()), from.name, int(to.file.Fd()), to.name, flag)
	if errors.Is(err, unix.EINVAL) { // The file system does not know the flag.
		return errors.ErrUnsupported
	}
	return err
}

// isLocalDisk reports whether f is on a file system whose syncfs and leases can be
// relied on. Over FUSE the first does nothing, and over NFS the second is refused.
func isLocalDisk(f *os.File) bool {
	var info unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &info) != nil {
		return false
	}
	switch uint32(info.Type) { // The field's width differs between processors.
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return true
	}
	return false
}

func syncFileSystem(f *os.File) error { return os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd()))) }

// awaitWriters gives those who have f open for writing a moment to close it.
// Linux grants a read lease only on a file that has none.
func awaitWriters(f *os.File) error {
	const patience = 200 * time.Millisecond
	for start := time.Now(); time.Since(start) < patience; time.Sleep(time.Millisecond) {
		if _, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK); !errors.Is(err, unix.EAGAIN) || !isLocalDisk(f) {
			return nil // Closing the file ends the lease.
		}
	}
	return errOpenForWriting
}
