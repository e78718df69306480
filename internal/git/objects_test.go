package git_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ledger-mcp/internal/dev/rig"
	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
)

// A repo is one that objects are stored in and read from.
type repo struct {
	t *testing.T
	git.Store
}

func newStore(t *testing.T, format gitobject.Format) repo {
	dir := filepath.Join(newRepo(t), "inner")
	rig.Value(git.Run(t.Context(), filepath.Dir(dir), "init", "-q", "--object-format="+string(format), dir))
	cmd := git.Local(dir).WithConfig("user.name=T", "user.email=t@example.com")
	return repo{t, git.Store{Git: cmd, Dir: filepath.Join(dir, ".git", "objects"), Format: format, Durable: true}}
}

func (r repo) git(input string, args ...string) string {
	r.t.Helper()
	out, err := r.Git.WithInput(input).Line(r.t.Context(), args...)
	rig.Must(r.t, err)
	return out
}

func (r repo) reader() *git.Reader {
	reader := r.Git.Reader()
	r.t.Cleanup(reader.Close)
	return reader
}

// randomEdit removes some of a tree's files and adds others. Names that differ about the slash sort otherwise as files than as folders.
func randomEdit(random *rand.Rand, has map[string]bool) map[string]*gitobject.File {
	parts := []string{"a", "a.", "a0", "a b", "a-", "é", "B", "a\n"}
	modes := []gitobject.Mode{gitobject.Regular, gitobject.Executable, gitobject.Link}
	files := map[string]*gitobject.File{}
	for _, name := range slices.Sorted(maps.Keys(has)) {
		if random.IntN(3) == 0 {
			files[name] = nil
			delete(has, name)
		}
	}
	for range 1 + random.IntN(6) {
		name := ""
		for range 1 + random.IntN(3) {
			name = path.Join(name, parts[random.IntN(len(parts))])
		}
		clashes := func(other string) bool {
			return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
		}
		if !slices.ContainsFunc(slices.Collect(maps.Keys(has)), clashes) {
			has[name], files[name] = true, &gitobject.File{Data: fmt.Sprint(random.IntN(9)), Mode: modes[random.IntN(len(modes))]}
		}
	}
	return files
}

func TestEditedTreesAreThoseOfGitsIndex(t *testing.T) {
	for _, format := range []gitobject.Format{gitobject.SHA1, gitobject.SHA256} {
		r, random, has := newStore(t, format), rand.New(rand.NewPCG(1, 2)), map[string]bool{}
		reader, commit := r.reader(), r.git("", "commit-tree", r.git("", "mktree"))
		for round := range 30 {
			files := randomEdit(random, has)
			var removals, additions strings.Builder
			for name, file := range files {
				if file == nil {
					fmt.Fprintf(&removals, "0 %s\t%s\x00", commit, name)
				} else {
					fmt.Fprintf(&additions, "%o %s\t%s\x00", file.Mode, format.New(gitobject.Blob, file.Data).ID, name)
				}
			}
			edited := format.Edit(rig.Value(reader.Folders(t.Context(), commit, git.Above(slices.Collect(maps.Keys(files))))), files)
			rig.Must(t, r.Add(t.Context(), edited.Objects))
			r.git(removals.String()+additions.String(), "update-index", "-z", "--index-info")
			if want := r.git("", "write-tree"); edited.Tree != want || edited.InTheWay != nil {
				t.Fatalf("%s, round %d: the tree is %s, want %s; in the way are %q", format, round, edited.Tree, want, edited.InTheWay)
			}
			commit = r.git("", "commit-tree", "-p", commit, edited.Tree)
		}
		r.git("", "fsck", "--strict", commit)
	}
}

func TestGitReadsWhatIsStored(t *testing.T) {
	for name, c := range map[string]struct {
		objects int
		byGit   bool
		counted string
	}{"few": {20, false, "count: 20\n"}, "few, by git": {20, true, "count: 20\n"}, "many": {100, false, "in-pack: 100\n"}} {
		for _, format := range []gitobject.Format{gitobject.SHA1, gitobject.SHA256} {
			r := newStore(t, format)
			r.ByGit = c.byGit
			var objects []gitobject.Object
			for size := range c.objects { // The sizes pass each length of a pack's headers up to four bytes.
				objects = append(objects, format.New(gitobject.Blob, strings.Repeat("x", 1<<(size%20)-1)+strings.Repeat("y", size/20)))
			}
			rig.Must(t, r.Add(t.Context(), slices.Concat(objects, objects[:2])), r.Add(t.Context(), objects))
			r.git("", "fsck", "--strict")
			rig.Contains(t, r.git("", "count-objects", "-v"), c.counted, "garbage: 0")
			reader := r.reader()
			for _, want := range objects {
				if got := rig.Value(reader.Read(t.Context(), 0, want.ID)); got[0] != want {
					t.Errorf("%s, %s: an object of %d bytes is read as one of %d", name, format, len(want.Data), len(got[0].Data))
				}
			}
		}
	}
}

func TestAnObjectThatAPowerCutLeftEmptyIsWrittenAgain(t *testing.T) {
	r, blob := newStore(t, gitobject.SHA1), gitobject.SHA1.New(gitobject.Blob, "kept")
	folder := filepath.Join(r.Dir, blob.ID[:2])
	rig.Must(t, os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, blob.ID[2:]), nil, 0o600), r.Add(t.Context(), []gitobject.Object{blob}))
	rig.Contains(t, r.git("", "cat-file", "blob", blob.ID), "kept")
}

func TestAReaderGoesOnAfterEachFailure(t *testing.T) {
	r := newStore(t, gitobject.SHA1)
	small, large := r.Format.New(gitobject.Blob, "x"), r.Format.New(gitobject.Blob, strings.Repeat("x", 1<<20))
	rig.Must(t, r.Add(t.Context(), []gitobject.Object{small, large}))
	reader := r.reader()
	stillReads := func() {
		t.Helper()
		if got := rig.Value(reader.Read(t.Context(), 1, "no such name", strings.Repeat("1", 40), small.ID)); !slices.Equal(got, []gitobject.Object{{}, {}, small}) {
			t.Errorf("read %v", got)
		}
	}
	many := slices.Repeat([]string{large.ID}, 10_000) // more than a pipe holds, each way
	if _, err := reader.Read(t.Context(), 3<<20, many...); !fault.Is(err, fault.TooLarge) {
		t.Errorf("past the limit: %v", err)
	}
	stillReads()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := reader.Read(cancelled, 0, many...); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	stillReads()
	if _, err := reader.Read(t.Context(), 0, "@{upstream}"); !fault.Is(err, git.Failed) {
		t.Errorf("with a name that ends git: %v", err)
	}
	stillReads()
}

func TestFindingFilesInACommit(t *testing.T) {
	r := newStore(t, gitobject.SHA1)
	file := &gitobject.File{Data: "x", Mode: gitobject.Executable}
	made := r.Format.Edit(nil, map[string]*gitobject.File{"d/f": file, "d/other": file, "plain": file})
	rig.Must(t, r.Add(t.Context(), made.Objects))
	r.git("", "tag", "-m", "tag", "tag", r.git("", "commit-tree", made.Tree))
	found := rig.Value(r.reader().Find(t.Context(), "tag", []string{"d/f", "d/none", "plain/below", "../d/f"}, 0))
	if got, want := fmt.Sprint(found), fmt.Sprint(map[string]gitobject.File{"d": {Mode: gitobject.Folder}, "d/f": *file, "plain": {Mode: file.Mode}}); got != want {
		t.Errorf("found %s, want %s", got, want)
	}
	blob := r.Format.New(gitobject.Blob, file.Data).ID
	rig.Must(t, os.Remove(filepath.Join(r.Dir, blob[:2], blob[2:])))
	for commit, lost := range map[string]string{"tag": "d/f", "none": "none", made.Tree: made.Tree} {
		_, err := r.reader().Find(t.Context(), commit, []string{"d/f"}, 0)
		if got, ok := errors.AsType[*git.LostError](err); !ok || got.File.Path != lost {
			t.Errorf("in %s: %v", commit, err)
		}
	}
}
