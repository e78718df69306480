package git

import (
	"context"
	"path/filepath"
	"strings"
)

// A Worktree is one of a repository's work trees, as git has it on record.
type Worktree struct {
	Root   string
	Head   string // its commit
	Branch string // the whole name of its branch; "" if HEAD is detached
	// Lost is set if Root is gone, because the work tree was deleted or moved without git's knowledge.
	Lost bool
}

// Worktrees lists the repository's work trees, the main one first. If that one's
// git folder lies elsewhere, as a submodule's does, its Root is the git folder.
func (c Command) Worktrees(ctx context.Context) ([]Worktree, error) {
	out, err := c.Line(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, err
	}
	var trees []Worktree
	for record := range strings.SplitSeq(strings.TrimPrefix(out, "worktree "), "\n\nworktree ") {
		root, about, _ := strings.Cut(record, "\nHEAD ") // A path may hold a newline.
		tree := Worktree{Root: filepath.Clean(root)}
		for line := range strings.SplitSeq("HEAD "+about, "\n") {
			switch name, value, _ := strings.Cut(line, " "); name {
			case "HEAD":
				tree.Head = value
			case "branch":
				tree.Branch = value
			case "prunable":
				tree.Lost = true
			}
		}
		trees = append(trees, tree)
	}
	return trees, nil
}
