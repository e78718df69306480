//go:build unix

package checkouts

import (
	"io/fs"
	"os"
	"syscall"
)

// isOwn reports whether a folder is this user's. All users share the temporary folder.
func isOwn(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
