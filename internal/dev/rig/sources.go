package rig

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// Module returns the root folder of this module.
var Module = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil || dir == filepath.Dir(dir) {
			return dir
		}
		dir = filepath.Dir(dir)
	}
})

// sources returns the files that the program is built from. A test checks it against `go list`.
func sources() ([]string, error) {
	var files []string
	dev := filepath.Join(Module(), "internal", "dev")
	for _, top := range []string{"go.mod", "go.sum", "cmd", "internal", "kernel", "schemas", "tools"} {
		err := filepath.WalkDir(filepath.Join(Module(), top), func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case path == dev || entry.Name() == "testdata":
				return fs.SkipDir
			case entry.Type().IsRegular() && !strings.HasSuffix(path, "_test.go"):
				files = append(files, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// memberNames returns the names in the `json` tags of the product's sources.
var memberNames = sync.OnceValues(func() (map[string]bool, error) {
	files, err := sources()
	if err != nil {
		return nil, err
	}
	names, tag := map[string]bool{}, regexp.MustCompile(`json:"(\w+)[,"]`)
	for _, file := range files {
		if filepath.Ext(file) != ".go" {
			continue
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for _, match := range tag.FindAllSubmatch(text, -1) {
			names[string(match[1])] = true
		}
	}
	return names, nil
})
