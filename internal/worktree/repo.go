package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

// repo is the user's repository with a throwaway one beside it, which takes
// all that git writes. The throwaway has its own index, borrows the user's
// objects, and has no remote, and no settings or attributes that could shape a
// diff or a merge.
type repo struct {
	root    string
	head    string // the current commit; "" before the first
	format  string // of object ids: sha1 or sha256
	index   string // the user's
	objects string // the user's
	scratch string
	// keepOurs makes a merge keep our lines where the proposal conflicts with them.
	keepOurs bool
}

// openRepo opens the repository whose top is root. Where there is none, the
// refusal is [fault.InvalidArgument].
func openRepo(ctx context.Context, root string) (*repo, error) {
	out, err := git.Line(ctx, root, "rev-parse", "--show-object-format", "--show-prefix", "--git-path", "index", "--git-path", "objects", "--quiet", "--verify", "HEAD")
	if git.ExitCode(err) == 1 { // There is no commit yet.
		out, err = out+"\n", nil
	}
	facts := strings.Split(out, "\n")
	switch {
	case git.ExitCode(err) > 0:
		return nil, fault.Invalid("Give diff or diff_file instead.", "git_diff needs a git work tree at %s: %v", root, err)
	case err != nil:
		return nil, err
	case len(facts) != 5 || facts[1] != "":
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
	r := &repo{root: root, format: facts[0], index: absolute(facts[2]), objects: absolute(facts[3]), head: facts[4]}
	if r.scratch, err = os.MkdirTemp("", "ledger-mcp-diff-"); err != nil {
		return nil, err
	}
	// This is all that makes a repository, and "git init" would cost a process.
	err = r.writeScratch(map[string]string{
		"HEAD":                    "ref: refs/heads/ours\n",
		"config":                  r.config(),
		"objects/info/alternates": r.objects + "\n",
		"refs/":                   "",
	})
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// config returns all the settings of a repository that borrows the user's objects.
func (r *repo) config() string {
	return "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = " + r.format + "\n"
}

// writeScratch is [writeFiles] in the throwaway repository.
func (r *repo) writeScratch(files map[string]string) error { return writeFiles(r.scratch, files) }

// writeFiles makes files below root, or a folder where a name ends in a slash.
func writeFiles(root string, files map[string]string) error {
	for name, content := range files {
		dir, file := path.Split(name)
		err := os.MkdirAll(filepath.Join(root, dir), 0o700)
		if err == nil && file != "" {
			err = os.WriteFile(filepath.Join(root, name), []byte(content), 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *repo) close() { _ = os.RemoveAll(r.scratch) }

// partial reports whether the user's repository is a partial clone, which may
// lack the files and trees of commits that it has.
func (r *repo) partial() bool {
	packs, _ := os.ReadDir(filepath.Join(r.objects, "pack")) // No packs, no partial clone.
	return slices.ContainsFunc(packs, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".promisor" })
}

// inScratch runs git in the throwaway repository alone.
func (r *repo) inScratch() git.Command {
	none := filepath.Join(r.scratch, "none")
	return git.Command{Dir: r.scratch, Config: []string{"core.fsync=none", "core.logAllRefUpdates=false"}, Env: []string{
		"GIT_DIR=" + r.scratch, "GIT_INDEX_FILE=" + none, "HOME=" + none, "XDG_CONFIG_HOME=" + none,
		"GIT_CONFIG_GLOBAL=" + none, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_ATTR_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1",
	}}
}

// inProject runs git on the user's files and refs, with our index and objects, and
// without their hooks or the settings that would write to their repository or hide a failure.
func (r *repo) inProject() git.Command {
	return git.Command{
		Dir: r.root,
		Env: []string{"GIT_INDEX_FILE=" + filepath.Join(r.scratch, "index"), "GIT_OBJECT_DIRECTORY=" + filepath.Join(r.scratch, "objects"), "GIT_LITERAL_PATHSPECS=1"},
		Config: []string{
			"core.hooksPath=" + os.DevNull, "core.fsmonitor=", "core.fsync=none",
			"core.splitIndex=false", "core.safecrlf=false", "add.ignoreErrors=false",
		},
	}
}

// copyIndex starts our index from the user's.
func (r *repo) copyIndex() error { return copyIfThere(r.index, filepath.Join(r.scratch, "index")) }

// Modes of tree entries that are not files.
const (
	absent    patch.Mode = 0
	submodule patch.Mode = 0o160000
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
