package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ledger-mcp/internal/backoff"
	"ledger-mcp/internal/filelock"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/chain"
)

// A Process is a hub that runs from a home.
//
// It has up to three files in the home: ID.json describes it, ID.lock is held
// for as long as it runs, and ID.stop asks it to end. No signal is sent: a
// process id can be another's after a crash or in a container, and Windows has no SIGTERM.
type Process struct {
	PID      int        `json:"pid"`
	URL      string     `json:"url"`
	Listen   string     `json:"listen"`
	Database string     `json:"database"`
	Since    chain.Time `json:"since"`

	files string // the path of its files, less their endings
}

func processesDir(home string) string { return filepath.Join(home, DataDir, "running") }

// Register lists this process among the home's hubs until unregister is called, and calls stop if [Process.Stop] is.
func (p Process) Register(ctx context.Context, home string, stop func()) (unregister func(), err error) {
	dir, id := processesDir(home), strings.ToLower(rand.Text())
	p.PID, p.Since, p.files = os.Getpid(), chain.At(time.Now()), filepath.Join(dir, id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := filelock.Try(p.files + ".lock")
	if err != nil {
		return nil, err
	}
	unregister = func() {
		lock.Release()
		p.forget()
	}
	if err := tree.SaveJSON(dir, id+".json", p); err != nil {
		unregister()
		return nil, err
	}
	go func() {
		for backoff.Sleep(ctx, 250*time.Millisecond) == nil {
			if _, err := os.Stat(p.files + ".stop"); err == nil {
				stop()
			}
		}
	}()
	return unregister, nil
}

func (p Process) forget() {
	for _, ending := range []string{".json", ".stop", ".lock"} {
		_ = os.Remove(p.files + ending) // what is left is tried again by the next listing
	}
}

// Processes returns the hubs that run from a home, and forgets those that were killed.
func Processes(home string) (running []Process, err error) {
	dir := processesDir(home)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		id, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if !isRecord {
			continue
		}
		p := Process{files: filepath.Join(dir, id)}
		alive, err := filelock.Held(p.files + ".lock")
		if alive {
			alive, err = tree.LoadJSON(dir, entry.Name(), &p)
		}
		switch {
		case err != nil:
			return nil, err
		case alive:
			running = append(running, p)
		default:
			p.forget()
		}
	}
	return running, err
}

// Stop asks the hub to end gracefully, and waits until it has closed its port and its database.
func (p Process) Stop(ctx context.Context) error {
	if err := os.WriteFile(p.files+".stop", nil, 0o600); err != nil {
		return err
	}
	lock, err := filelock.Share(ctx, p.files+".lock")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lock.Release()
	p.forget()
	return nil
}
