package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ledger-mcp/internal/filewatch"
)

// AwaitKnown returns once home knows a project that is new to the caller.
func AwaitKnown(ctx context.Context, home string, isNew func(*Project) bool) error {
	dir := filepath.Join(home, projectsDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	watcher := filewatch.New()
	defer watcher.Close()
	if err := watcher.Add(dir); err != nil {
		return err
	}
	// A project's folder comes just before its record and its store, so each
	// event is followed by a few more looks, ever further apart.
	const soon, longest = 20 * time.Millisecond, time.Minute
	for pause := soon; ; {
		projects, err := Known(home)
		if err != nil || slices.ContainsFunc(projects, isNew) {
			return err
		}
		var again <-chan time.Time
		if pause < longest {
			again = time.After(pause)
		}
		select {
		case <-again:
			pause *= 2
		case <-watcher.Changes():
			pause = soon
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
