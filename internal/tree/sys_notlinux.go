//go:build !linux

package tree

import (
	"errors"
	"os"
)

// Only Linux can sync one whole file system, or say who is writing to a file.

func isLocalDisk(*os.File) bool     { return false }
func syncFileSystem(*os.File) error { return errors.ErrUnsupported }
func awaitWriters(*os.File) error   { return nil }
