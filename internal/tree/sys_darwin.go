package tree

import "golang.org/x/sys/unix"

func renameExclusive(from, to spot) error { return rename(from, to, unix.RENAME_EXCL) }
func renameExchange(a, b spot) error      { return rename(a, b, unix.RENAME_SWAP) }

func rename(from, to spot, flag uint32) error {
	return unix.RenameatxNp(int(from.file.Fd()), from.name, int(to.file.Fd()), to.name, flag)
}
