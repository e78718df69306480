//go:build unix

package worktree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/tree"
	"ledger-mcp/internal/worktree"
	"ledger-mcp/kernel/digest"
	"ledger-mcp/kernel/fault"
)

// cutShortByTheFirstRelease leaves what that left when it was killed before the
// last of four files, and returns the name of that file's temporary one.
func cutShortByTheFirstRelease(t *testing.T) (project, string) {
	t.Helper()
	type file struct {
		Data []byte
		Mode int
	}
	type step struct {
		Name, Temp, Base []byte
		Old, New         *file
	}
	p := newRepo(t, files{"edited": "a\n", "removed": "a\n", "waiting": "a\n"})
	before, after := &file{Data: []byte("a\n"), Mode: 0o644}, &file{Data: []byte("b\n"), Mode: 0o644}
	steps := []step{{Name: []byte("edited"), Old: before, New: after}, {Name: []byte("made"), New: after}, {Name: []byte("removed"), Old: before}, {Name: []byte("waiting"), Old: before, New: after}}
	for i := range steps {
		steps[i].Temp, steps[i].Base = fmt.Appendf(nil, ".ledger-mcp-T%d.tmp", i), []byte(".")
	}
	temp := string(steps[3].Temp)
	rig.Must(t, tree.SaveJSON(filepath.Join(p.Store, "landing"), digest.Hex(rig.Value(filepath.EvalSymlinks(p.Root)))[:16]+".undo", steps))
	p.write(files{"edited": "b\n", "made": "b\n", temp: "b\n"})
	rig.Must(t, os.Remove(filepath.Join(p.Root, "removed")))
	killed := time.Now().Add(-time.Minute)
	for _, name := range []string{"edited", "made", temp} {
		rig.Must(t, os.Chtimes(filepath.Join(p.Root, name), killed, killed))
	}
	return p, temp
}

func TestAnUndoRecordOfTheFirstRelease(t *testing.T) {
	untouched := files{"edited": "a\n", "removed": "a\n", "waiting": "a\n"}
	for name, c := range map[string]struct {
		act  func(p *project, temp string)
		want files
		left []string
	}{
		"untouched": {func(*project, string) {}, untouched, nil},
		"moved": {func(p *project, _ string) {
			to := filepath.Join(p.t.TempDir(), "moved")
			rig.Must(p.t, os.Rename(p.Root, to))
			p.Root = to
		}, untouched, nil},
		"written again": {func(p *project, _ string) { p.write(files{"edited": "b\n"}) }, files{"edited": "b\n", "removed": "a\n", "waiting": "a\n"}, []string{"edited"}},
		"committed":     {func(p *project, _ string) { p.git("commit", "-qam", "half") }, files{"edited": "b\n", "waiting": "a\n"}, []string{"edited", "removed"}},
		"cleaned": {func(p *project, temp string) { rig.Must(p.t, os.Remove(filepath.Join(p.Root, temp))) },
			files{"edited": "b\n", "made": "b\n", "waiting": "a\n"}, []string{"edited", "made", "removed"}},
	} {
		t.Run(name, func(t *testing.T) {
			p, temp := cutShortByTheFirstRelease(t)
			c.act(&p, temp)
			if err := p.Unfinished(); !fault.Is(err, worktree.CutShort) {
				t.Errorf("Unfinished = %v", err)
			}
			if cut, err := p.Recover(t.Context()); err != nil || cut == nil || !slices.Equal(cut.Left, c.left) {
				t.Errorf("Recover = %+v, %v", cut, err)
			}
			p.expect(c.want)
			if err := p.Unfinished(); err != nil {
				t.Errorf("afterwards, Unfinished = %v", err)
			}
		})
	}
}

func BenchmarkLandManyFiles(b *testing.B) {
	before := files{}
	var diff strings.Builder
	for i := range 10_000 {
		name := fmt.Sprintf("d%d/f%d", i/100, i)
		before[name] = "a\n"
		diff.WriteString(edit(name, "b"))
	}
	for b.Loop() {
		b.StopTimer()
		p := newRepo(b, before)
		b.StartTimer()
		rig.Value(p.land(diff.String()))
	}
}
