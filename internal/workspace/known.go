package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/digest"
)

const projectsDir = "projects"

// ID names the project, by where it is now, among those of one home.
func (p *Project) ID() string { return pathKey(p.Store) }

func pathKey(path string) string { return digest.Hex(path)[:16] }

const projectFile = "project.json"

// Remember adds the project to those that home has used, and ties it to its folder
// there. A linked worktree does not displace a checkout that is already recorded.
func (p *Project) Remember(home string) error {
	dir, err := p.Claim(home)
	if err != nil {
		return err
	}
	var known Project
	recorded := *p
	recorded.ownGitDir = ""
	found, _ := tree.LoadJSON(dir, projectFile, &known)
	if found && (known == recorded || p.Worktree != "" && known.Store == p.Store && exists(known.Root)) {
		return nil
	}
	return tree.SaveJSON(dir, projectFile, p)
}

// Known returns the projects that home has used and that still have a store.
func Known(home string) ([]*Project, error) {
	entries, err := os.ReadDir(filepath.Join(home, projectsDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var projects []*Project
	for _, entry := range entries {
		project := new(Project)
		dir := filepath.Join(home, projectsDir, entry.Name())
		if found, _ := tree.LoadJSON(dir, projectFile, project); found && exists(project.Store) && project.Dir(home) == dir {
			projects = append(projects, project)
		}
	}
	return projects, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
