// Package worktree takes diffs from a project's git repository, merges them, and writes them to its files.
// Git works in a throwaway repository. Only [Trees.Commit] and [Trees.Advance] write to the project's own.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/frame"
	"ledger-mcp/kernel/patch"
)

// The sources of a [Selection] that are not ranges.
const (
	fromFiles = "worktree"
	fromIndex = "staged"
)

// Selection says which changes to capture.
type Selection struct {
	// Source is one of:
	//
	//	worktree     from HEAD to the files, staged or not
	//	staged       from HEAD to the index
	//	A..B, A...B  the work that B has and A lacks; either defaults to HEAD
	//	A^!          from A's first parent to A
	Source string
	// Files, if any, are the files and folders to keep. With the source
	// worktree, an untracked file that is named here goes in too.
	Files []string
	// NewFiles are untracked files to add to whatever else is captured.
	NewFiles []string
	// NewFolders lets a folder in NewFiles stand for its untracked files. It is for a caller that shows the notes, which name them.
	NewFolders bool
	// Since, if set, is the commit that takes HEAD's place with the source worktree or staged.
	Since string
}

// Captured is a diff taken from git.
type Captured struct {
	Diff    string    // UTF-8, with names from the project's root
	Base    string    // the commit that it starts from; "" before the first commit
	LeftOut []LeftOut // the changes that it lacks
	Notes   []string
}

// Capture returns the selected changes in the work tree at root. Having no
// changes is a refusal, and so is a name that stands for nothing.
func Capture(ctx context.Context, root string, selected Selection) (Captured, error) {
	c := capture{Selection: selected, added: map[string]bool{}}
	var err error
	if c.Files, err = cleanNames(root, "files", c.Files); err != nil {
		return Captured{}, err
	}
	if c.NewFiles, err = cleanNames(root, "new_files", c.NewFiles); err != nil {
		return Captured{}, err
	}
	if c.repo, err = openRepo(ctx, root); err != nil {
		return Captured{}, err
	}
	defer c.close()
	if c.scratch, err = c.openScratch(); err != nil {
		return Captured{}, err
	}
	base, to, err := c.ends(ctx)
	if err != nil {
		return Captured{}, err
	}
	diff, err := c.diff(ctx, base, to)
	if err != nil {
		return Captured{}, err
	}
	if diff == "" {
		return Captured{}, c.noChanges()
	}
	return Captured{Diff: diff, Base: base, LeftOut: c.leftOut(), Notes: c.notes}, nil
}

// capture is one call of [Capture].
type capture struct {
	*repo
	scratch *scratch
	Selection
	added   map[string]bool // the files that went in by name
	status  []statusEntry   // what is not committed, if the diff ends at HEAD or after it
	dropped []LeftOut       // the changes between the two ends that the diff lacks
	notes   []string
}

func (c *capture) noChanges() error {
	sentences := append([]string{fmt.Sprintf("git_diff %q finds no changes.", c.Source)}, c.notes...)
	var left []string
	for _, l := range c.leftOut() {
		left = append(left, l.String())
	}
	if len(left) > 0 {
		sentences = append(sentences, "Left out: "+frame.Summary(left)+".")
	}
	return fault.New(patch.Empty, "%s", strings.Join(sentences, " ")).
		WithHint("Name untracked files in new_files. For work that is committed, give a range such as HEAD~1..HEAD.")
}

// ends returns the commit that the diff starts from, and the commit or tree at which it ends.
func (c *capture) ends(ctx context.Context) (base, to string, err error) {
	if c.Source == fromFiles || c.Source == fromIndex {
		return c.uncommittedEnds(ctx)
	}
	if base, to, err = c.rangeEnds(ctx); err == nil && to == c.head {
		err = c.readStatus(ctx)
	}
	return base, to, err
}

// uncommittedEnds returns HEAD, and a tree that holds the index or the files.
func (c *capture) uncommittedEnds(ctx context.Context) (base, to string, err error) {
	err = together(
		func() error { return c.readStatus(ctx) },
		func() (err error) {
			to, err = c.writeTree(ctx)
			return err
		},
	)
	if i := slices.IndexFunc(c.status, func(e statusEntry) bool { return e.unmerged }); i >= 0 {
		return "", "", fault.Invalid("Resolve each conflict and `git add` the file, then propose again.",
			"git_diff: %q has an unresolved merge conflict", c.status[i].name)
	}
	return cmp.Or(c.Since, c.head), to, err
}

// writeTree stages the selected files in our copy of the index, and returns its tree.
func (c *capture) writeTree(ctx context.Context) (string, error) {
	if err := c.expandFolders(ctx); err != nil {
		return "", err
	}
	named, err := c.namedFiles()
	if err != nil {
		return "", err
	}
	if err := copyIfThere(c.index, filepath.Join(c.scratch.dir, "index")); err != nil {
		return "", err
	}
	if c.Source == fromFiles {
		if _, err := c.scratch.inProject().Line(ctx, "add", "--update", "--sparse"); err != nil {
			return "", err
		}
	}
	if len(named) > 0 {
		if _, err := c.scratch.inProject().WithInput(strings.Join(named, "\x00")+"\x00").Run(ctx, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	return c.scratch.inProject().Line(ctx, "write-tree")
}

// expandFolders replaces each folder in NewFiles with the files below it that git neither tracks
// nor ignores. The root is not one: it would sweep in every stray file of the project.
func (c *capture) expandFolders(ctx context.Context) error {
	untracked := sync.OnceValues(func() ([]string, error) { return Untracked(ctx, c.root) })
	var named, found []string
	for _, name := range c.NewFiles {
		if info, err := os.Lstat(filepath.Join(c.root, name)); err != nil || !info.IsDir() || name == "." || !c.NewFolders {
			named = append(named, name)
			continue
		}
		all, err := untracked()
		if err != nil {
			return err
		}
		below := slices.DeleteFunc(slices.Clone(all), func(file string) bool {
			return !strings.HasPrefix(file, name+"/") || strings.HasSuffix(file, "/") // another repository
		})
		if len(below) == 0 {
			return fault.Invalid("Leave it out. A file that git ignores goes in only by its own name.", "new_files: git sees no untracked file in the folder %q", name)
		}
		found = append(found, below...)
	}
	if found = slices.Compact(slices.Sorted(slices.Values(found))); len(found) > 0 {
		c.notes = append(c.notes, fmt.Sprintf("New files taken from folders (%d): %s.", len(found), frame.Summary(labels(found))))
	}
	c.NewFiles = slices.Concat(named, found)
	return nil
}

// namedFiles returns the files that go in whether or not git tracks them. A
// folder that is left here adds none, so that nothing is sent unseen.
func (c *capture) namedFiles() ([]string, error) {
	names := c.NewFiles
	if c.Source == fromFiles {
		names = slices.Concat(c.NewFiles, c.Files)
	}
	var named []string
	for i, name := range names {
		info, err := os.Lstat(filepath.Join(c.root, name))
		switch {
		case errors.Is(err, fs.ErrPermission):
			return nil, err
		case err == nil && !info.IsDir():
			named, c.added[name] = append(named, name), true
		case i >= len(c.NewFiles): // One of Files, which may be a folder or deleted.
		case err == nil:
			return nil, fault.Invalid("Name each file in it that should go in.", "new_files: %q is a folder", name)
		default:
			return nil, fault.New(fault.NotFound, "new_files: there is no file %q", name).
				WithHint("Name each from the project's root, with forward slashes and no wildcards.")
		}
	}
	return named, nil
}

// together runs jobs at the same time, and returns the error of the first listed that fails.
func together(jobs ...func() error) error {
	errs := make([]error, len(jobs))
	var wg sync.WaitGroup
	for i, job := range jobs {
		wg.Go(func() { errs[i] = job() })
	}
	wg.Wait()
	return cmp.Or(errs...)
}
