//go:build unix

package tree

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// sameMount reports whether a file can be renamed from one folder to the other.
// Two mounts of one device refuse that too, even for a name that does not exist.
func sameMount(a, b *os.File) bool {
	var x, y unix.Stat_t
	if unix.Fstat(int(a.Fd()), &x) != nil || unix.Fstat(int(b.Fd()), &y) != nil || x.Dev != y.Dev {
		return false
	}
	missing := tempName(".")
	return !errors.Is(unix.Renameat(int(a.Fd()), missing, int(b.Fd()), missing), unix.EXDEV)
}
