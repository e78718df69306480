package checkouts_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"ledger-mcp/internal/checkouts"
	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel/fault"
)

func TestFoldersAreBoundedAndExpire(t *testing.T) {
	parent, now := t.TempDir(), time.Now()
	rig.Must(t, os.Mkdir(filepath.Join(parent, "another program's"), 0o700))
	want := func(n int) {
		t.Helper()
		if got := len(rig.Value(os.ReadDir(parent))) - 1; got != n {
			t.Fatalf("there are %d folders, want %d", got, n)
		}
	}
	var newest string
	for i := range checkouts.Most {
		newest = rig.Value(checkouts.New(parent, now))
		made := now.Add(time.Duration(i) * time.Second)
		rig.Must(t, os.MkdirAll(filepath.Join(newest, "cache", "inner"), 0o700), os.Chmod(filepath.Join(newest, "cache"), 0o500), os.Chtimes(newest, made, made))
	}
	if _, err := checkouts.New(parent, now.Add(checkouts.MinAge-time.Second)); !fault.Is(err, fault.TooLarge) {
		t.Fatalf("one too many gave %v", err)
	}
	want(checkouts.Most)
	rig.Value(checkouts.New(parent, now.Add(2*checkouts.MinAge)))
	want(checkouts.Kept)
	rig.Value(os.Stat(newest))
	rig.Value(checkouts.New(parent, now.Add(checkouts.MaxAge+time.Hour)))
	want(1)
}
