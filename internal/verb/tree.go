package verb

import (
	"context"

	"ledger-mcp/internal/workspace"
	"ledger-mcp/internal/worktree"
)

// Enter has the call act on the work tree that holds dir, if that belongs to the
// project's repository. The agent and the store stay those of the process.
func (c *Call) Enter(dir string) {
	if project, err := c.WorkTreeAt(dir); err == nil {
		c.entered, c.Dir = project, project.Root
	}
}

// Project returns the project, whose root is that of the work tree on which the call acts.
func (c *Call) Project() (*workspace.Project, error) {
	if c.entered != nil {
		return c.entered, c.entered.Present()
	}
	return c.Session.Project()
}

// WorkTree returns the call's work tree as a place to land patches.
func (c *Call) WorkTree() (worktree.Project, error) {
	files, err := c.Session.WorkTree()
	if c.entered != nil {
		files.Root = c.entered.Root
	}
	return files, err
}

// RefuseLocked returns a refusal that names the holder if another live agent has
// locked one of the files. A path is from the top of the work tree with slashes, or
// absolute in any of the project's. It writes nothing, and never fails otherwise.
func (c *Call) RefuseLocked(ctx context.Context, files []string) error {
	for _, f := range c.Table {
		if f.Locked == nil {
			continue
		}
		if err := f.Locked(ctx, c, files); err != nil {
			return err
		}
	}
	return nil
}

// treeName returns the work tree's root for the result of a tool that uses it, or else "".
func (c *Call) treeName() string {
	if !c.namesTree {
		return ""
	}
	project, err := c.Project()
	if err != nil {
		return ""
	}
	return project.Root
}
