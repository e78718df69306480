package hub

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestAFullLogStartsAgainAndLosesNoLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hub.log")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	log, line := &TrimmedLog{Out: file, Path: path}, bytes.Repeat([]byte{'x'}, 1<<20)
	for range 12 {
		if _, err := log.Write(line); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]int64{path + ".1": 10 << 20, path: 2 << 20} {
		if info, err := os.Stat(name); err != nil || info.Size() != want {
			t.Errorf("%s is %v, %v; want %d bytes", name, info, err, want)
		}
	}
}
