package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ledger-mcp/internal/git"
	"ledger-mcp/internal/tree"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
	"ledger-mcp/kernel/paths"
)

// maxGuardDepth reaches .claude/skills/NAME/SKILL.md.
const maxGuardDepth = 4

// guards holds the files and folders, by folded name, that need a person in
// this project although their names do not say so.
type guards struct {
	root  string
	files *tree.Tree
	what  map[string]string
	seen  map[string]bool // folders searched for links
	hooks string          // git's folder of hooks, if that is among the project's files
}

// guards returns what the work tree guards, as far as that bears on the changes. Hooks is git's folder of those, or "".
func (w Project) guards(files *tree.Tree, hooks string, changes []patch.Change) (*guards, error) {
	root, err := realPath(w.Root)
	if err != nil {
		return nil, err
	}
	g := &guards{root: root, files: files, what: map[string]string{}, seen: map[string]bool{}}
	g.add(w.Store, "this program's own data")
	g.add(w.Home, "this program's own data")
	if hooks != "" {
		g.addHooks(hooks)
	}
	for _, dir := range foldersAbove(changes) {
		g.addLinks(dir, 0)
	}
	return g, nil
}

// foldersAbove returns every folder that leads to a changed file, the root included.
func foldersAbove(changes []patch.Change) []string {
	above := map[string]bool{}
	for _, c := range changes {
		for dir := c.Name; dir != "."; {
			dir = path.Dir(dir)
			above[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(above))
}

// list returns the changes that need a person, each with its reason.
func (g *guards) list(changes []patch.Change) (list []string) {
	for _, c := range changes {
		what := c.Guarded()
		for name := paths.Fold(c.Name); what == "" && name != "."; name = path.Dir(name) {
			what = g.what[name]
		}
		if what != "" {
			list = append(list, fmt.Sprintf("%s (%s)", patch.Label(c.Name), what))
		}
	}
	return list
}

// add guards the place that name leads to, which need not exist yet.
func (g *guards) add(name, what string) {
	if name != "" {
		g.addPlace(resolveExisting(name), what)
	}
}

func (g *guards) addPlace(name, what string) {
	if rel, err := filepath.Rel(g.root, name); err == nil && filepath.IsLocal(rel) {
		g.what[paths.Fold(filepath.ToSlash(rel))] = what
	}
}

// addLink guards what a link leads to. That need not exist yet, and may be a link itself.
func (g *guards) addLink(name, what string) {
	for range maxLinkHops {
		target, err := os.Readlink(name)
		if err != nil {
			return
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(resolveExisting(filepath.Dir(name)), target)
		}
		name = filepath.Join(resolveExisting(filepath.Dir(target)), filepath.Base(target))
		g.addPlace(name, what)
	}
}

// resolveExisting follows the links in as much of a path as exists.
func resolveExisting(name string) string {
	resolved, err := realPath(name)
	if dir := filepath.Dir(name); err != nil && dir != name {
		return filepath.Join(resolveExisting(dir), filepath.Base(name))
	}
	return cmp.Or(resolved, name)
}

// hooksFolder returns the folder that git takes hooks from, or "" if git does not work at root and so runs none.
func hooksFolder(ctx context.Context, root string) (string, error) {
	dir, err := git.Line(ctx, root, "rev-parse", "--git-path", "hooks")
	if fault.Is(err, git.Missing) || git.ExitCode(err) > 0 {
		return "", nil
	}
	return dir, err
}

// addHooks guards the folder that git takes hooks from, and what links there lead to.
func (g *guards) addHooks(dir string) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(g.root, dir)
	}
	g.add(dir, "hooks")
	if rel, err := filepath.Rel(g.root, dir); err == nil && paths.Check(filepath.ToSlash(rel)) == nil {
		g.hooks = filepath.ToSlash(rel)
	}
	entries, _ := os.ReadDir(dir) // The folder is optional.
	for _, e := range entries {
		if e.Type()&fs.ModeSymlink != 0 {
			g.addLink(filepath.Join(dir, e.Name()), "hooks")
		}
	}
}

// addLinks guards what the guarded links in dir lead to: a CLAUDE.md may be a
// link to docs/rules.md.
func (g *guards) addLinks(dir string, depth int) {
	if g.seen[dir] || depth == maxGuardDepth {
		return
	}
	g.seen[dir] = true
	entries, _ := g.files.ReadDir(dir) // The patch may be about to make the folder.
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		switch {
		case e.Type()&fs.ModeSymlink != 0 && patch.Guarded(name) != "":
			g.addLink(filepath.Join(g.root, name), g.throughLink(name))
		case e.IsDir() && mayHoldGuarded(name):
			g.addLinks(name, depth+1)
		}
	}
}

func mayHoldGuarded(dir string) bool {
	return slices.Contains([]string{".github", ".vscode"}, strings.ToLower(path.Base(dir))) || patch.Guarded(dir) != ""
}

// throughLink says why what a link leads to is guarded, or returns "".
func (g *guards) throughLink(name string) string {
	switch {
	case patch.Guarded(name) != "":
		return fmt.Sprintf("%s, through the link %s", patch.Guarded(name), patch.Label(name))
	case name == g.hooks || path.Dir(name) == g.hooks:
		return "hooks"
	}
	return ""
}
