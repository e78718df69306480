package worktree

import (
	"os"
	"path"
	"path/filepath"

	"ledger-mcp/internal/git"
)

// A scratch is a throwaway repository, which takes all that git writes while it diffs and merges. It has its own
// index, borrows the user's objects, and has no remote, and no settings or attributes that could shape a diff or a merge.
type scratch struct {
	dir  string
	root string // the user's work tree
}

// openScratch returns the throwaway repository, which it makes on first need. It may lack the last merge.
func (r *repo) openScratch() (*scratch, error) {
	if r.throwaway != nil {
		return r.throwaway, nil
	}
	dir, err := os.MkdirTemp("", "ledger-mcp-diff-")
	if err != nil {
		return nil, err
	}
	// This is all that makes a repository, and "git init" would cost a process.
	err = writeFiles(dir, map[string]string{
		"HEAD":                    "ref: refs/heads/ours\n",
		"config":                  r.config(),
		"objects/info/alternates": r.objects + "\n",
		"refs/":                   "",
	})
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	r.throwaway = &scratch{dir, r.root}
	return r.throwaway, nil
}

// readScratch has the reader read the throwaway repository from now on, and returns that.
func (r *repo) readScratch() (*scratch, error) {
	s, err := r.openScratch()
	if err == nil && r.reader == r.ownReader {
		r.reader = s.git().Reader()
	}
	return s, err
}

// config returns all the settings of a repository that borrows the user's objects.
func (r *repo) config() string {
	return "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = " + string(r.format) + "\n"
}

// write is [writeFiles] in s.
func (s *scratch) write(files map[string]string) error { return writeFiles(s.dir, files) }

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

// git runs git in s alone.
func (s *scratch) git() git.Command {
	none := filepath.Join(s.dir, "none")
	return git.Command{Dir: s.dir, Config: []string{"core.fsync=none", "core.logAllRefUpdates=false"}, Env: []string{
		"GIT_DIR=" + s.dir, "GIT_INDEX_FILE=" + none, "HOME=" + none, "XDG_CONFIG_HOME=" + none,
		"GIT_CONFIG_GLOBAL=" + none, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_ATTR_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1",
	}}
}

// inProject runs git on the user's files and refs, with our index and objects, and
// without their hooks or the settings that would write to their repository or hide a failure.
func (s *scratch) inProject() git.Command {
	return git.Command{
		Dir:    s.root,
		Env:    []string{"GIT_INDEX_FILE=" + filepath.Join(s.dir, "index"), "GIT_OBJECT_DIRECTORY=" + filepath.Join(s.dir, "objects"), "GIT_LITERAL_PATHSPECS=1"},
		Config: []string{"core.fsync=none", "core.splitIndex=false", "core.safecrlf=false", "add.ignoreErrors=false"},
	}.WithoutHooks()
}
