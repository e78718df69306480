package rig

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"ledger-mcp/internal/filelock"
)

// Racing reports whether the tests, and so the program that they run, have the race detector.
func Racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// coverageDir returns the folder in which the program records its coverage, or "" if none was asked for.
// It has a variable of its own because `go test -cover` sets GOCOVERDIR to a folder that it then deletes.
func coverageDir() string { return os.Getenv("LEDGER_TEST_COVERDIR") }

// build keeps the program in one place for each checkout and set of flags. The
// test packages share it, and `go build` links it only when it is out of date.
var build = sync.OnceValues(func() (string, error) {
	// `go test` forgets a cached result when a file that the test looked at changes.
	files, err := sources()
	if err != nil {
		return "", err
	}
	for _, file := range files {
		if _, err := os.Stat(file); err != nil {
			return "", err
		}
	}
	flags := []string{"-buildvcs=false"}
	if Racing() {
		flags = append(flags, "-race")
	}
	if coverageDir() != "" {
		flags = append(flags, "-cover")
	}
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return "", err
	}
	key := crc32.ChecksumIEEE(fmt.Append(nil, Module(), flags))
	dir := filepath.Join(strings.TrimSpace(string(cache)), fmt.Sprintf("ledger-mcp-%x", key))
	lock, err := filelock.Acquire(context.Background(), dir+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Release()
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", dir + string(filepath.Separator)}, flags, []string{"./cmd/ledger-mcp"})...)
	cmd.Dir, cmd.Stderr = Module(), os.Stderr
	if err := cmd.Run(); err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(dir, "ledger-mcp"))
})

// Binary returns the path of the program, built from the current sources.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatalf("building ledger-mcp: %v", err)
	}
	return path
}
