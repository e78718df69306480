package checkouts_test

import (
	"os"
	"path/filepath"
	"runtime"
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

func TestRemoveOpensLockedFoldersAndFollowsNoLink(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems refuse names that are not UTF-8")
	}
	outside, top := t.TempDir(), filepath.Join(t.TempDir(), "top")
	inner := filepath.Join(top, "caf\xe9", "inner")
	rig.Must(t, os.MkdirAll(inner, 0o700), os.Symlink(outside, filepath.Join(inner, "link")), os.Chmod(outside, 0o500))
	rig.Must(t, os.Chmod(inner, 0), os.Chmod(filepath.Dir(inner), 0), os.Chmod(top, 0))
	rig.Must(t, checkouts.Remove(top))
	if _, err := os.Lstat(top); !os.IsNotExist(err) || rig.Value(os.Stat(outside)).Mode().Perm() != 0o500 {
		t.Errorf("the folder is still there (%v), or the link was followed", err)
	}
}
