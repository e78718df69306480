//go:build unix

package check

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

func stampOf(folder *os.File, name string) (stamp, error) {
	var s unix.Stat_t
	err := unix.Fstatat(int(folder.Fd()), name, &s, unix.AT_SYMLINK_NOFOLLOW)
	return stamp{s.Mode&unix.S_IFMT == unix.S_IFDIR, fs.FileMode(s.Mode).Perm(), s.Size, s.Ino, s.Ctim.Nano()}, err
}
