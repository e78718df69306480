package check

import (
	"os"
	"path/filepath"
)

func stampOf(folder *os.File, name string) (stamp, error) {
	info, err := os.Lstat(filepath.Join(folder.Name(), name))
	if err != nil {
		return stamp{}, err
	}
	return stamp{folder: info.IsDir(), permissions: info.Mode().Perm(), size: info.Size(), changed: info.ModTime().UnixNano()}, nil
}
