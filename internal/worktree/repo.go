package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
	"ledger-mcp/kernel/patch"
)

// repo is the user's repository, and once git needs it a throwaway one beside it.
type repo struct {
	root     string
	head     string // the current commit; "" before the first
	format   gitobject.Format
	index    string // the user's
	objects  string // the user's
	hooks    string // the user's
	settings func() (settings, error)
	// ownReader reads the user's repository. So does reader, until it needs the throwaway's objects too.
	ownReader, reader *git.Reader
	throwaway         *scratch // see [repo.openScratch]
	// unsaved are the objects of the last merge, until git needs them in the throwaway repository.
	unsaved []gitobject.Object
	// keepOurs makes a merge keep our lines where the proposal conflicts with them.
	keepOurs bool
}

// openRepo opens the repository whose top is root. Where there is none, the
// refusal is [fault.InvalidArgument].
func openRepo(ctx context.Context, root string) (*repo, error) {
	reader := readerOf(root)
	reader.Start()
	r, err := findRepo(ctx, root)
	if err != nil {
		reader.Close()
		return nil, err
	}
	r.ownReader, r.reader = reader, reader
	if r.partial() { // There git would try to fetch what it lacks.
		if _, err := r.readScratch(); err != nil {
			r.close()
			return nil, err
		}
	}
	return r, nil
}

// noReplacing has git read objects as they are: a replace ref could put anything in a commit's place.
const noReplacing = "GIT_NO_REPLACE_OBJECTS=1"

func readerOf(root string) *git.Reader { return git.Local(root).WithEnv(noReplacing).Reader() }

func findRepo(ctx context.Context, root string) (*repo, error) {
	out, err := git.Line(ctx, root, "rev-parse", "--show-object-format", "--show-prefix", "--git-path", "index", "--git-path", "objects", "--git-path", "hooks", "--quiet", "--verify", "HEAD")
	if git.ExitCode(err) == 1 { // There is no commit yet.
		out, err = out+"\n", nil
	}
	facts := strings.Split(out, "\n")
	switch {
	case git.ExitCode(err) > 0:
		return nil, fault.Invalid("Give diff or diff_file instead.", "git_diff needs a git work tree at %s: %v", root, err)
	case err != nil:
		return nil, err
	case len(facts) != 6 || facts[1] != "":
		return nil, fault.Invalid("Give diff or diff_file instead.", "git_diff: %s is not the top of a git work tree", root)
	}
	if root, err = filepath.EvalSymlinks(root); err == nil {
		root, err = filepath.Abs(root)
	}
	if err != nil {
		return nil, err
	}
	absolute := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(root, name)
	}
	return &repo{
		root: root, format: gitobject.Format(facts[0]), index: absolute(facts[2]), objects: absolute(facts[3]), hooks: absolute(facts[4]), head: facts[5],
		settings: settingsOf(ctx, root),
	}, nil
}

// closeReaders ends their processes. A later read starts one again.
func (r *repo) closeReaders() {
	r.ownReader.Close()
	r.reader.Close()
}

func (r *repo) close() {
	r.closeReaders()
	if r.throwaway != nil {
		_ = os.RemoveAll(r.throwaway.dir)
	}
}

// partial reports whether the user's repository is a partial clone, which may
// lack the files and trees of commits that it has.
func (r *repo) partial() bool {
	packs, _ := os.ReadDir(filepath.Join(r.objects, "pack")) // No packs, no partial clone.
	return slices.ContainsFunc(packs, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".promisor" })
}

// Modes of tree entries that are not files.
const (
	absent    patch.Mode = 0
	submodule            = gitobject.Submodule
)

// rawChange is one record of the raw output of git's diff commands.
type rawChange struct {
	name             string
	oldMode, newMode patch.Mode
	newID            string
}

// parseRaw reads the fields of "--raw -z --no-renames".
func parseRaw(fields []string) []rawChange {
	var changes []rawChange
	for record := range slices.Chunk(fields, 2) {
		if about := strings.Fields(strings.TrimPrefix(record[0], ":")); len(record) == 2 && len(about) == 5 {
			changes = append(changes, rawChange{record[1], parseMode(about[0]), parseMode(about[1]), about[3]})
		}
	}
	return changes
}

func parseMode(octal string) patch.Mode {
	mode, _ := strconv.ParseUint(octal, 8, 32) // git wrote it
	return patch.Mode(mode)
}

// maxNameBytes is how much of a command line names may take, on any system.
const maxNameBytes = 16 << 10

// pathspecs returns names as the last arguments of a command that lists files.
// For too many it returns none, and the command lists every file.
func pathspecs(names []string) []string {
	if len(strings.Join(names, " ")) > maxNameBytes {
		return nil
	}
	return append([]string{"--"}, names...)
}
