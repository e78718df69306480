package verb

import (
	"cmp"
	"context"

	"ledger-mcp/internal/repopolicy"
	"ledger-mcp/internal/session"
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
	files.Root = cmp.Or(c.enteredRoot(), files.Root)
	return files, err
}

// Target is [session.Session.Target] from the call's work tree.
func (c *Call) Target(ctx context.Context, onto string) (*session.Target, error) {
	return c.Session.Target(ctx, repopolicy.Clone{Dir: c.enteredRoot()}, onto)
}

// TargetIn is [Call.Target] for a caller that has the call's repository open.
func (c *Call) TargetIn(ctx context.Context, trees *worktree.Trees, onto string) (*session.Target, error) {
	return c.Session.Target(ctx, repopolicy.Clone{Dir: c.enteredRoot(), Objects: trees.Objects()}, onto)
}

// PeekTarget is [session.Session.PeekTarget] from the call's work tree.
func (c *Call) PeekTarget(ctx context.Context) (*session.Target, error) {
	return c.Session.PeekTarget(ctx, c.enteredRoot())
}

// enteredRoot returns the root of the work tree to which the client has moved, or "".
func (c *Call) enteredRoot() string {
	if c.entered == nil {
		return ""
	}
	return c.entered.Root
}

// RefuseLocked returns a refusal that names the holder if another live agent has
// locked one of the files. A path is from the top of the work tree with slashes, or
// absolute in any of the project's. It writes no event, and never fails otherwise.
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
