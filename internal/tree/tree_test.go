//go:build unix

package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paths"
)

func newTree(t *testing.T) *Tree {
	t.Helper()
	tr, err := Make(filepath.Join(t.TempDir(), "a", "b"), 0o700)
	rig.Must(t, err)
	t.Cleanup(func() { tr.Close() })
	return tr
}

func snapshot(t *testing.T, tr *Tree) map[string]string {
	t.Helper()
	all := map[string]string{}
	rig.Must(t, fs.WalkDir(tr.root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if all[name] = "folder"; err == nil && !d.IsDir() {
			file, err := tr.Load(name, 100)
			all[name] = fmt.Sprintf("%v %s", file.Mode, file.Data)
			return err
		}
		return err
	}))
	return all
}

func TestNothingLeavesTheTreeOrFollowsALink(t *testing.T) {
	tr := newTree(t)
	rig.Must(t, tr.Create("d/f", nil, 0o600), tr.root.Symlink("d", "inner"), tr.root.Symlink("..", "outer"), tr.root.Symlink("d/f", "file"))
	before := snapshot(t, tr)
	for _, name := range []string{"../x", "/x", ".git/x", "inner/f", "inner/new", "outer/x", "file"} {
		_, read := tr.Read(name, 10)
		if replaced := tr.Replace(name, nil, 0o600); !fault.Is(read, paths.Unsafe) || !fault.Is(replaced, paths.Unsafe) || tr.Create(name, nil, 0o600) == nil {
			t.Errorf("%s: Read = %v, Replace = %v", name, read, replaced)
		}
	}
	if !maps.Equal(snapshot(t, tr), before) {
		t.Error("a refusal changed the tree")
	}
}

func TestReadRefuses(t *testing.T) {
	tr := newTree(t)
	rig.Must(t, tr.Create("d/f", []byte("four"), 0o600), syscall.Mkfifo(filepath.Join(tr.root.Name(), "pipe"), 0o600))
	for name, code := range map[string]string{"d": NotRegular, "pipe": NotRegular, "d/f": fault.TooLarge} {
		if _, err := tr.Read(name, 3); !fault.Is(err, code) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := tr.Read("d/f/below", 3); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("below a file: %v", err)
	}
}

func TestOneOfManyCreatorsWins(t *testing.T) {
	tr := newTree(t)
	var wins atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if err := tr.Create("d/f", []byte("x"), 0o600); err == nil {
				wins.Add(1)
			} else if !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if all := snapshot(t, tr); wins.Load() != 1 || len(all) != 3 {
		t.Errorf("%d wins, leaving %q", wins.Load(), all)
	}
}

func TestReplaceKeepsTheMode(t *testing.T) {
	tr := newTree(t)
	rig.Must(t, tr.Replace("f", nil, 0o600), tr.root.Chmod("f", 0o777), tr.Replace("f", []byte("new"), 0o600))
	if all := snapshot(t, tr); all["f"] != "-rwxrwxrwx new" || len(all) != 2 {
		t.Errorf("got %q", all)
	}
}
