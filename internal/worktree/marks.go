package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/kernel/fault"
)

// marks returns git's entries for each of the names, in the index and in HEAD.
// A file's mark changes when someone stages or commits it, whatever its content,
// and is empty if git does not know the file. That of a removed file also changes
// when git checks it out again, after which its absence is no longer our doing.
func (w Project) marks(ctx context.Context, names []string, removed map[string]bool) (map[string]string, error) {
	repositories := map[string][]string{}
	owners := map[string]string{}
	for _, name := range names {
		if top := w.repositoryOf(path.Dir(name), owners); top == "." {
			repositories[top] = append(repositories[top], name)
		} else if top != "" {
			repositories[top] = append(repositories[top], name[len(top)+1:])
		}
	}
	marks := map[string]string{}
	for top, names := range repositories {
		entries, err := gitEntries(ctx, filepath.Join(w.Root, top), names)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			entry, name := entries[name], path.Join(top, name)
			marks[name] = entry.versions
			if removed[name] {
				marks[name] += entry.checkedOut
			}
		}
	}
	return marks, nil
}

// marksIfGitWorks lets a landing go ahead where git is missing or refuses the
// repository. A later recovery then leaves every file that git turns out to know.
func (w Project) marksIfGitWorks(ctx context.Context, names []string, removed map[string]bool) (map[string]string, error) {
	marks, err := w.marks(ctx, names, removed)
	if fault.Is(err, git.Missing) || git.ExitCode(err) > 0 {
		return nil, nil
	}
	return marks, err
}

// repositoryOf returns the top of the innermost repository that holds dir, which
// may be a submodule, or "" if there is none. It keeps its answers in known.
func (w Project) repositoryOf(dir string, known map[string]string) string {
	top, ok := known[dir]
	switch {
	case ok:
	case w.isRepository(dir):
		top = dir
	case dir != ".":
		top = w.repositoryOf(path.Dir(dir), known)
	}
	known[dir] = top
	return top
}

func (w Project) isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(w.Root, dir, ".git"))
	return err == nil
}

// gitEntry is what git knows of a file.
type gitEntry struct {
	versions   string // its modes and objects in the index and in HEAD
	checkedOut string // the date that the index has for the file in the work tree
}

// gitEntries returns the entries of the repository at dir for at least the names.
func gitEntries(ctx context.Context, dir string, names []string) (map[string]gitEntry, error) {
	var index, head []byte
	cmd := git.Local(dir)
	err := together(
		func() (err error) {
			index, err = cmd.Run(ctx, append([]string{"ls-files", "-z", "--stage", "--debug"}, pathspecs(names)...)...)
			return err
		},
		func() (err error) {
			head, err = cmd.Run(ctx, append([]string{"ls-tree", "-z", "-r", "HEAD"}, pathspecs(names)...)...)
			if git.ExitCode(err) > 0 {
				if _, err := cmd.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD"); git.ExitCode(err) == 1 {
					return nil // There is no commit yet.
				}
			}
			return err
		},
	)
	// Each record is "VERSION<tab>NAME". In the index's, indented lines follow, the date first.
	entries, last := map[string]gitEntry{}, ""
	for record := range strings.SplitSeq(string(index)+string(head), "\x00") {
		if strings.HasPrefix(record, " ") {
			date, _, _ := strings.Cut(record, "\n")
			entries[last] = gitEntry{entries[last].versions, date}
		}
		for strings.HasPrefix(record, " ") {
			_, record, _ = strings.Cut(record, "\n")
		}
		if version, name, ok := strings.Cut(record, "\t"); ok {
			entries[name], last = gitEntry{entries[name].versions + version + ";", entries[name].checkedOut}, name
		}
	}
	return entries, err
}
