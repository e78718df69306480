package worktree

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/gitobject"
	"ledger-mcp/kernel/patch"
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
		index, head, err := indexAndHead(ctx, filepath.Join(w.Root, top), names)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			whole := path.Join(top, name)
			marks[whole] = markOf(index[name], head[name], removed[whole])
		}
	}
	return marks, nil
}

func markOf(index indexEntry, head storedFile, removed bool) string {
	mark := index.versions
	if head.id != "" {
		mark += fmt.Sprintf("%o %s;", head.mode, head.id)
	}
	if removed {
		mark += index.checkedOut
	}
	return mark
}

// knownMarks is [Project.marks] for writes to a work tree whose HEAD is the commit head, or unborn for "",
// and whose index has been read. It runs no git, and is nil if a file lies in a repository inside this one.
func (t *Trees) knownMarks(ctx context.Context, writes []tree.Change, index map[string]indexEntry, head string) (map[string]string, error) {
	var names []string
	owners := map[string]string{}
	for _, w := range writes {
		if t.project.repositoryOf(path.Dir(w.Name), owners) != "." {
			return nil, nil
		}
		names = append(names, w.Name)
	}
	folders, err := t.repo.foldersAbove(ctx, head, names)
	committed := map[string]storedFile{}
	for dir, entries := range folders {
		for _, e := range entries {
			if e.Mode != gitobject.Folder {
				committed[path.Join(dir, e.Name)] = storedFile{e.Mode, e.ID}
			}
		}
	}
	marks := map[string]string{}
	for _, w := range writes {
		marks[w.Name] = markOf(index[w.Name], committed[w.Name], w.New == nil)
	}
	return marks, err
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

// indexAndHead returns the entries of the repository at dir for at least the names.
func indexAndHead(ctx context.Context, dir string, names []string) (index map[string]indexEntry, head map[string]storedFile, err error) {
	var files []git.File
	cmd := git.Local(dir).WithEnv(noReplacing) // as [Trees.knownMarks] reads it
	err = together(
		func() (err error) {
			index, err = indexEntries(ctx, dir, names)
			return err
		},
		func() (err error) {
			files, err = cmd.List(ctx, append([]string{"-r", "HEAD"}, pathspecs(names)...)...)
			if git.ExitCode(err) > 0 {
				if _, err := cmd.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD"); git.ExitCode(err) == 1 {
					return nil // There is no commit yet.
				}
			}
			return err
		},
	)
	head = map[string]storedFile{}
	for _, f := range files {
		head[f.Path] = storedFile{patch.Mode(f.Mode), f.Object}
	}
	return index, head, err
}
