// Package workspace finds the project that a process works in, and the
// person's home, without creating a file. It also keeps the home's list of the
// projects that it has used, and knows each of them again after a move.
package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
)

// NoProject is the code of a verb that needs a project and has none.
const NoProject = "no-project"

// Project is a folder that agents work in. All paths are absolute.
type Project struct {
	Root     string `json:"root"`     // top of the work tree
	Store    string `json:"store"`    // holds the journal and the ledger; may not exist yet
	Name     string `json:"name"`     // the same in every worktree of a repository
	Worktree string `json:"worktree"` // git's name for a linked worktree, which a move keeps; else empty
	Git      bool   `json:"git"`      // whether Root is a git work tree
	GitDir   string `json:"-"`        // git's folder that all worktrees share, if it is one

	ownGitDir string // of a linked worktree
}

// Find returns the project at root, or if root is empty the git work tree that
// holds the working directory. A root inside a work tree means that work tree.
// A store that is not empty replaces the project's own.
func Find(root, store string) (*Project, error) {
	dir, err := realDir(root)
	if err != nil {
		return nil, fault.New(NoProject, "the project folder %q cannot be used: %v", root, err).
			WithHint("Give --root an existing folder.")
	}
	project, err := enclosingWorkTree(dir)
	switch {
	case err != nil:
		return nil, err
	case project == nil && root == "":
		return nil, fault.New(NoProject, "%s is not in a git work tree", dir).
			WithHint("Run in a repository, or start ledger-mcp with --root DIR.")
	case project == nil:
		project = &Project{Root: dir, Store: filepath.Join(dir, tree.PrivateFolder), Name: filepath.Base(dir)}
	}
	if store != "" {
		project.Store, err = filepath.Abs(store)
	} else if project.Git {
		project.Store, err = storeOf(filepath.Dir(project.Store))
	}
	if err != nil {
		return nil, err
	}
	return project, nil
}

// Present refuses a project that has been deleted or moved since it was found,
// so that a process that outlives it does not make its folders again.
func (p *Project) Present() error {
	if exists(p.Store) || exists(filepath.Join(p.Root, ".git")) || !p.Git && exists(p.Root) {
		return nil
	}
	return fault.New(NoProject, "the project at %s has been deleted or moved", p.Root).WithHint("Start ledger-mcp again where it is now.")
}

// GitBranch returns the branch that is checked out in the work tree. It is "" on a detached
// HEAD, and in a repository that keeps its refs in a reftable. It starts no process.
func (p *Project) GitBranch() string {
	head, _ := os.ReadFile(filepath.Join(cmp.Or(p.ownGitDir, filepath.Join(p.Root, ".git")), "HEAD"))
	branch, attached := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	if !attached || branch == ".invalid" {
		return ""
	}
	return branch
}

// TooBroad reports whether dir is the user's home or a file system's root,
// which are projects only if --root says so.
func TooBroad(dir string) bool {
	dir, err := realDir(dir)
	if err != nil {
		return false
	}
	home, _ := os.UserHomeDir()
	home, _ = filepath.EvalSymlinks(home)
	return dir == home || dir == filepath.Dir(dir)
}

// Home returns the folder of the person's key and settings: dir, or by default ~/.ledger-mcp.
func Home(dir string) (string, error) {
	if dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fault.New(fault.IO, "no home folder: %v", err).WithHint("Start ledger-mcp with --home DIR.")
	}
	return filepath.Join(home, tree.PrivateFolder), nil
}

func realDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return dir, nil
}

// enclosingWorkTree returns nil if no work tree holds start.
func enclosingWorkTree(start string) (*Project, error) {
	for dir := start; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, ".git")); err == nil && !TooBroad(dir) {
			return workTree(dir, info.IsDir())
		}
		if dir == filepath.Dir(dir) {
			return nil, nil
		}
	}
}

// workTree follows the files that gitrepository-layout(5) describes.
func workTree(root string, ownRepository bool) (*Project, error) {
	project := &Project{Root: root, Name: filepath.Base(root), Git: true}
	gitDir := filepath.Join(root, ".git")
	if !ownRepository {
		var err error
		if gitDir, err = follow(gitDir, "gitdir: "); err != nil {
			return nil, fault.New(NoProject, "%s/.git does not lead to a repository: %v", root, err).
				WithHint("Run `git worktree repair`, or start ledger-mcp with --root DIR.")
		}
	}
	if common, err := follow(filepath.Join(gitDir, "commondir"), ""); err == nil {
		project.ownGitDir = gitDir
		gitDir, project.Worktree = common, filepath.Base(gitDir)
		project.Name = repositoryName(common)
	}
	project.GitDir, project.Store = gitDir, filepath.Join(gitDir, gitStore)
	return project, nil
}

// repositoryName names the project of a git folder that worktrees share. One that
// is hidden in the project's folder, as .git or .bare, takes that folder's name.
func repositoryName(gitDir string) string {
	parent := filepath.Dir(gitDir)
	if linked, _ := follow(filepath.Join(parent, ".git"), "gitdir: "); linked == gitDir || filepath.Base(gitDir) == ".bare" {
		return filepath.Base(parent)
	}
	return filepath.Base(strings.TrimSuffix(gitDir, ".git"))
}

// follow returns the folder that a file names after prefix.
func follow(file, prefix string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	target := strings.TrimPrefix(strings.TrimRight(string(content), "\r\n"), prefix)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return realDir(target)
}
