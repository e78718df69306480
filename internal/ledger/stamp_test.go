package ledger

import (
	"os"
	"slices"
	"testing"
	"time"
)

// Setting a folder's time wakes its watchers, who read the index, which would set it again.
func TestAFolderWhoseTimesAreRoundedIsLeftToSettle(t *testing.T) {
	var touched []string
	chtimes = func(name string, atime, mtime time.Time) error {
		touched = append(touched, name)
		return os.Chtimes(name, atime, mtime.Truncate(coarsestTick))
	}
	t.Cleanup(func() { chtimes = os.Chtimes })
	l := Ledger{Store: t.TempDir()}
	if err := os.Mkdir(l.Dir(), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := l.Groups(); err != nil || slices.Contains(touched, l.Dir()) {
		t.Errorf("reading the index set the times of %v: %v", touched, err)
	}
}
